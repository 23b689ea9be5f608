"""Text pasted from a serial monitor, in which each value comes with its name."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from lufe_edge.data.read.cells import is_word
from lufe_edge.data.read.decorations import bare
from lufe_edge.data.read.header import Row, SheetLayout
from lufe_edge.data.read.options import ReadOptions
from lufe_edge.data.read.printed import Reading, ReadingFinder, parse
from lufe_edge.data.read.rows import laid_out
from lufe_edge.data.read.sheet import Sheet, no_rows
from lufe_edge.data.read.text import Text
from lufe_edge.data.words import counted, quoted

log = logging.getLogger(__name__)


def names_in(line: str) -> tuple[str, ...]:
    reading = parse(bare(line).strip(), labelled=True)
    return reading.names if reading and any(reading.names) else ()


def is_paste(text: Text) -> bool:
    """Details above a table have names too, but each of those comes only once."""
    lines = [line for line in map(bare, text.first_lines()) if re.search(r"\d", line)]
    named = Counter(map(names_in, (line for line in lines if ":" in line or "=" in line)))
    del named[()]
    repeated = sum(count for count in named.values() if count > 1 or len(lines) == 1)
    return 2 * repeated > len(lines) - (named.total() - repeated)


def read_paste(text: Text, options: ReadOptions) -> Sheet:
    layout, rows = paste_rows(text.lines(), text.source, options)
    return laid_out(filter(None, rows), layout, text.source, options)


def paste_rows(
    lines: Iterable[str], source: str, options: ReadOptions
) -> tuple[SheetLayout, Iterator[Row | None]]:
    """The rows come as the lines do: a blank one for each gap, and None when a line is used up."""
    finder = ReadingFinder(labelled=True)
    markers = "|".join(map(re.escape, options.missing))
    gap = re.compile(rf"([:=] *)(?:{markers})(?=[,;|\s]|$)")

    def as_rows(readings: Iterator[Reading | None]) -> Iterator[Row]:
        return (Row(r.line, list(r.values)) if r else Row(1, []) for r in readings)

    def arriving() -> Iterator[Row | None]:
        for line in lines:
            yield from as_rows(finder.feed(gap.sub(r"\1nan", line) if markers else line))
            yield None
        yield from as_rows(finder.finish())
        if finder.skipped:
            log.warning(
                f"Skipped {counted(finder.skipped, 'line')} of {source} with no whole reading"
                + (finder.last_skipped and f", such as {quoted(finder.last_skipped)}")
            )

    rows = arriving()
    first = next((row for row in rows if row and row.cells), None)
    if first is None:
        raise no_rows(source)
    names = _all_named(finder.names, first.cells)
    return SheetLayout(Row(0, names), [], len(names)), chain([first], rows)


def _all_named(names: Sequence[str], values: Sequence[str]) -> list[str]:
    """In "Accel: 1, 2, 3", the second value is Accel 2."""
    named, last, count = [], "", 0
    for name, value in zip(names, values, strict=True):
        last, count = (name, 1) if name else (last, count + 1)
        named.append(name or (f"{last} {count}" if last and not is_word(value) else ""))
    return named

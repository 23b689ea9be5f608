"""CSV, TSV and their kin; and pastes from a serial monitor, where each value has its name."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read.cells import is_word, looks_numeric
from lufe_edge.data.read.clean import clean_rows
from lufe_edge.data.read.content import Text
from lufe_edge.data.read.layout import Row, SheetLayout
from lufe_edge.data.read.limits import no_rows
from lufe_edge.data.read.printed import Reading, ReadingFinder, bare, parse
from lufe_edge.data.read.rows import laid_out, to_sheet
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import counted, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_SEPARATORS = "\t;|,"  # a comma loses ties, since it may be a decimal mark
_COMMENT_MARK = re.compile(r"^# (?=[^\W\d])")  # numpy.savetxt puts it before the header
_INFLUX_NOTE = re.compile(r"^#(group|datatype|default),[^\r\n]*", re.MULTILINE)
_CHARACTERS_JUDGED = 500  # of each line
_END_MARK = re.compile(r"(?:[,;|]|(?<=[\d ])[#*$!])[ \t]*$")


def read_delimited(text: Text, options: ReadOptions) -> Sheet:
    if _INFLUX_NOTE.match(text.content):  # true and false in them would pass for a row of data
        text = replace(text, content=_INFLUX_NOTE.sub("", text.content))
    sample = text.first_lines
    separator = choose_separator(sample)
    rows = split(text.lines(), sample, separator, text.source)
    is_plain = (
        separator != " " and not _is_padded(sample, separator) and not _end_marks(sample, separator)
    )
    short_cut = partial(clean_rows, text, separator=separator) if is_plain else None
    return to_sheet(
        rows, text.source, options, at_most=text.n_lines, separator=separator, short_cut=short_cut
    )


def choose_separator(sample: Sequence[str]) -> str:
    """The one that sets the most digits free as numbers; failing that, the commonest."""
    lines = [bare(line)[:_CHARACTERS_JUDGED].strip("\r\n") for line in sample]
    present = set(f"{_SEPARATORS} ").intersection("".join(lines))
    if len(present) == 1 and " " not in present:
        return present.pop()

    def merit(separator: str) -> tuple[int, int]:
        cut = [line for line in lines if separator in line.strip(" ")]
        cells = (
            cell.strip(' "')
            for line in cut
            for cell in next(csv.reader([line], delimiter=separator))
        )
        numbers = "".join(cell for cell in cells if cell[-1:].isdigit() and looks_numeric(cell))
        return sum(map(str.isdigit, numbers)), sum(line.count(separator) for line in cut)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    most = max(digits for digits, _ in merits.values())
    # Spaces also stand within dates and titles, and before units, so they must win clearly.
    if merit(" ")[0] > 3 * most and not _has_unspaced_header(lines):
        return " "
    return max(merits, key=lambda separator: merits[separator][0 if most else 1])


def _has_unspaced_header(lines: Sequence[str]) -> bool:
    first, last = lines[0].strip(), lines[-1]
    return " " not in first and any(first.count(s) == last.count(s) > 0 for s in _SEPARATORS)


def split(
    lines: Iterable[str], sample: Sequence[str], separator: str, source: str
) -> Iterator[Row]:
    lines = (
        bare(line if index else _COMMENT_MARK.sub("", line)) for index, line in enumerate(lines)
    )
    if _has_row_names(sample, separator):
        lines = (separator + line if line == sample[0] else line for line in lines)
    if marks := _end_marks(sample, separator):
        lines = (line.rstrip(f"{marks} \r\n") + "\n" for line in lines)
    if separator == " ":
        lines = (line.strip() for line in lines)
    padded = separator == " " or _is_padded(sample, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallowed_rows(cells, separator):
                raise csv.Error("a quote is not closed")
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise LufeError(
            f"Cannot read row {line} of {source}: {error}", "Check the quotes in that row"
        ) from error


def _is_padded(sample: Sequence[str], separator: str) -> bool:
    return any(f'{separator} "' in line for line in sample)


def _has_row_names(sample: Sequence[str], separator: str) -> bool:
    """R numbers the rows in quotes, and gives that column no place in the header."""
    numbered = all(re.match(rf'"\d+"{re.escape(separator)}', line) for line in sample[1:])
    if not numbered or len(sample) < 2 or not sample[0].startswith('"'):
        return False
    header, row = (re.sub(r'"[^"]*"', "", line).count(separator) for line in sample[:2])
    return row == header + 1


def _end_marks(sample: Sequence[str], separator: str) -> str:
    """What most lines end with, as some loggers end each with a semicolon."""
    body = [line[-20:].rstrip("\r\n") for line in sample if line.strip()]
    body = body[len(body) // 2 :]
    found = [mark[0][0] for line in body if (mark := _END_MARK.search(line))]
    found = [mark for mark in found if mark != separator]
    return "".join(set(found)) if 2 * len(found) > len(body) else ""


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    enough = max(len(cells) - 1, 1)
    return any(line.count(separator) >= enough for cell in cells for line in cell.splitlines()[1:])


# Text pasted from a serial monitor, in which each value comes with its name.


def names_in(line: str) -> tuple[str, ...]:
    reading = parse(bare(line).strip(), labelled=True)
    return reading.names if reading and any(reading.names) else ()


def is_paste(text: Text) -> bool:
    """Details above a table have names too, but each of those comes only once."""
    if not any(":" in line or "=" in line for line in text.first_lines):
        return False
    lines = [line for line in map(bare, text.first_lines) if re.search(r"\d", line)]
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

"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from lufe_edge.data.header import Row
from lufe_edge.data.rows import SAMPLE_ROWS, to_sheet
from lufe_edge.data.sheet import Sheet
from lufe_edge.data.text import Text
from lufe_edge.errors import LufeError

_SEPARATORS = "\t;|,"  # a comma comes last, since it may be a decimal mark
_MONITOR_CLOCK = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ?")  # the Arduino IDE's "Show timestamp"
_COMMENT_MARK = re.compile(r"^# (?=[^\W\d])")  # numpy.savetxt puts it before the header
_QUOTED = re.compile(r'"[^"]*"')


def read_delimited(text: Text, known: Collection[str]) -> Sheet:
    sample = list(islice(filter(str.strip, text.lines()), SAMPLE_ROWS))
    separator = choose_separator(sample)
    rows = split(text.lines(), sample, separator, text.source)
    return to_sheet(rows, text.source, known, at_most=text.n_lines, separator=separator)


def choose_separator(sample: Sequence[str]) -> str:
    """The one that cuts the most lines into equally many cells."""
    lines = [_QUOTED.sub("q", _MONITOR_CLOCK.sub("", line[:20_000])) for line in sample]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    if 2 * sum(best in line for line in lines) >= len(lines) or agreement(best) > 2:
        return best
    return " " if 2 * sum(" " in line.strip() for line in lines) > len(lines) else best


def split(
    lines: Iterable[str], sample: Sequence[str], separator: str, source: str
) -> Iterator[Row]:
    lines = (
        _MONITOR_CLOCK.sub("", line if index else _COMMENT_MARK.sub("", line), 1)
        for index, line in enumerate(lines)
    )
    if separator == " ":
        lines = (line.strip() for line in lines)
    padded = separator == " " or any(f'{separator} "' in line for line in sample)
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


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    enough = max(len(cells) - 1, 1)
    return any(line.count(separator) >= enough for cell in cells for line in cell.splitlines()[1:])

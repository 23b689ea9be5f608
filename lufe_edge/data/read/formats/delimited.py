"""CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from lufe_edge.data.read.cells import looks_numeric
from lufe_edge.data.read.decorations import bare
from lufe_edge.data.read.formats.clean import clean_rows
from lufe_edge.data.read.header import Row
from lufe_edge.data.read.options import ReadOptions
from lufe_edge.data.read.rows import to_sheet
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.read.text import Text
from lufe_edge.errors import LufeError

_SEPARATORS = "\t;|,"  # a comma loses ties, since it may be a decimal mark
_COMMENT_MARK = re.compile(r"^# (?=[^\W\d])")  # numpy.savetxt puts it before the header
_INFLUX_NOTE = re.compile(r"^#(group|datatype|default),[^\r\n]*", re.MULTILINE)
_CHARACTERS_JUDGED = 500  # of each line
_END_MARK = re.compile(r"(?:[,;|]|(?<=[\d ])[#*$!])[ \t]*$")


def read_delimited(text: Text, options: ReadOptions) -> Sheet:
    if _INFLUX_NOTE.match(text.content):  # true and false in them would pass for a row of data
        text = replace(text, content=_INFLUX_NOTE.sub("", text.content))
    sample = text.first_lines()
    separator = choose_separator(sample)
    rows = split(text.lines(), sample, separator, text.source)
    is_plain = (
        separator != " " and not _is_padded(sample, separator) and not _end_marks(sample, separator)
    )
    short_cut = partial(clean_rows, text.content, separator=separator) if is_plain else None
    return to_sheet(
        rows, text.source, options, at_most=text.n_lines, separator=separator, short_cut=short_cut
    )


def choose_separator(sample: Sequence[str]) -> str:
    """The one that sets the most digits free as numbers; failing that, the commonest."""
    lines = [bare(line)[:_CHARACTERS_JUDGED].strip("\r\n") for line in sample]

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

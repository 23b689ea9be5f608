"""How a table lies in its first rows: its titles, its header, its units and its width."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import are_plain_numbers, is_word, looks_numeric, number
from lufe_edge.data.read.limits import no_rows
from lufe_edge.data.words import LABEL_NAMES, counted, fold
from lufe_edge.errors import LufeError

_COLUMNS_JUDGED = 100  # from each end of a row: enough to tell names from numbers


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Without the empty cells at its end."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    @property
    def has_number(self) -> bool:
        return any(map(looks_numeric, self.cells))


@dataclass(frozen=True)
class SheetLayout:
    header: Row | None
    preamble: list[Row]  # everything above the data, the header included if it is there
    width: int

    @property
    def units(self) -> tuple[str, ...]:
        """The row between the header and the data, if there is one."""
        if self.header not in self.preamble:
            return ()
        below = self.preamble[self.preamble.index(self.header) + 1 :]
        return tuple(below[-1].cells) if below else ()


def find_layout(sample: Sequence[Row], source: str, known: Collection[str]) -> SheetLayout:
    """How the table lies in its first rows, none of them blank.

    `known` holds folded names that the caller expects, which give away a header of numbers.
    """
    if not sample:
        raise no_rows(source)
    limits.COLUMNS.check(max(row.width for row in sample), source)
    body = sample[len(sample) // 2 :]
    body = [row for row in body if row.has_number] or body
    width = commonest(row.width for row in body)
    judged = [place for place in range(width) if min(place, width - place) < _COLUMNS_JUDGED]
    numeric = [place for place in judged if _mostly_numbers([row.cell(place) for row in body])]

    def numbers_in(row: Row) -> int:
        return sum(looks_numeric(row.cell(place)) for place in numeric)

    def is_reading(row: Row) -> bool:
        return row.width >= width and 2 * numbers_in(row) > len(numeric)

    words = {(place, row.cell(place)) for place in set(judged) - set(numeric) for row in body}

    def is_names(row: Row) -> bool:
        """Not a first reading with a word in it, which would share its label with later ones."""
        labelled = any(
            cell.strip() and (place, cell) in words for place, cell in enumerate(row.cells)
        )
        named = sum(is_word(row.cell(place)) for place in numeric)
        wide = 2 * named >= len(numeric) and 2 * row.width > width
        return wide and not (labelled and numbers_in(row))

    first = next((index for index, row in enumerate(sample) if is_reading(row)), 0)
    if not numeric or _is_header_of_numbers(sample[first], sample[first + 1 :], numeric, known):
        header, top = sample[first], first + 1
    elif named := [row for row in sample[:first] if is_names(row)]:
        length = max(len(row.cells) for row in body)  # a title may run on past the table
        header = max(named, key=lambda row: (row.width <= length, _merit(row, known)))
        top = sample.index(header) + 1
        while top < first and _is_units(sample[top], numeric):
            top += 1
    else:
        layout = _without_header(sample, first, body, source)
        return replace(layout, header=_late_header(sample[first:], layout.width))
    # A column may lack its name, and a row its last values, but not the separators before them.
    width = max(header.width, min(width, len(header.cells)))
    return SheetLayout(header, list(sample[:top]), width)


def commonest(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _mostly_numbers(cells: list[str]) -> bool:
    if are_plain_numbers(cells) and looks_numeric(cells[0]):
        return True
    return sum(n * (looks_numeric(c) or -is_word(c)) for c, n in Counter(cells).items()) > 0


def _merit(row: Row, known: Collection[str]) -> tuple[int, int]:
    """Names differ from each other, where units and group headings repeat."""
    names = {fold(cell) for cell in row.cells if cell.strip() and not looks_numeric(cell)}
    return len(names), sum(name in known or name in LABEL_NAMES for name in names)


def _is_units(row: Row, numeric: list[int]) -> bool:
    return not row.has_number and any(is_word(row.cell(place)) for place in numeric)


def _is_header_of_numbers(
    row: Row, below: Sequence[Row], numeric: list[int], known: Collection[str]
) -> bool:
    """Columns named 0, 1, 2 or by wavelength, perhaps with a label's name beside them."""
    names = [fold(cell) for cell in row.cells[: row.width]]
    below = [other for other in below if other.cells != row.cells]
    for place, name in enumerate(names):
        expected = name in LABEL_NAMES or (name in known and is_word(name))
        if expected and all(fold(other.cell(place)) != name for other in below):
            return True
    if len(names) > 3 and names == [str(place) for place in range(len(names))]:
        return True
    last = len(names) - 1
    if not below or not is_word(names[last]):
        return False
    if last in numeric:
        return all(looks_numeric(other.cell(last)) for other in below if other.width > last)
    lone = all(fold(other.cell(last)) != names[last] for other in below)
    return lone and _ascends(row) and not _ascends(below[0])


def _ascends(row: Row) -> bool:
    values = [value for value in map(number, row.cells[: row.width]) if value is not None]
    return len(values) >= 8 and all(left < right for left, right in pairwise(values))


def _late_header(rows: Sequence[Row], width: int) -> Row | None:
    """A log that was opened in mid-run has no names until the board resets."""
    for row, below in pairwise(rows):
        names = row.cells[: row.width]
        distinct = len(names) == width > 1 and all(map(is_word, names)) and len(set(names)) == width
        if distinct and below.has_number:
            return row
    return None


def _without_header(
    sample: Sequence[Row], first: int, body: Sequence[Row], source: str
) -> SheetLayout:
    length = commonest(len(row.cells) for row in body)
    width = max(row.width for row in body if len(row.cells) == length)
    # Rows with empty cells are still data.
    while first and len(sample[first - 1].cells) >= width and sample[first - 1].has_number:
        first -= 1
    above = sample[first - 1]
    # One word above two columns may be a title, or the name of one column with decimal commas.
    if first and (above.width > 1 or width == 2) and not above.has_number:
        raise LufeError(
            f"Row {above.line} of {source} has {counted(above.width, 'name')}, but the rows "
            f"below it have {counted(width, 'value')}",
            "Give each column one name; with decimal commas, separate the columns by semicolons",
        )
    return SheetLayout(None, list(sample[:first]), width)

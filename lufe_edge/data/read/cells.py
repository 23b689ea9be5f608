"""What counts as a number, an empty cell and a word."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Floats, Ints

TEXT = np.dtypes.StringDType()
Column = NDArray[Any]
"""Cells as they were written, or numbers from a format that knows its types."""

Mark = Literal[".", ","]

_NAMED_VALUES = {"true": 1.0, "false": 0.0} | dict.fromkeys(
    ["", "na", "n/a", "#n/a", "<na>", "null", "none", "?"], math.nan
)
_CELLS_JUDGED = 1000  # of each column
_SWAP_MARKS = str.maketrans(",.", ".,")
_DECIMAL_COMMA = re.compile(r"[-+\u2212]?\d*,\d+([eE][-+]?\d+)?")
_HEXADECIMAL = re.compile(r"(0x)?[\da-f]+", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[,.]\d{3}")
_HUNDREDS_AS_PROOF = 5  # different ones, since -999 may stand for a gap
# As people write numbers, which is more ways than can be read safely: (5), 5-, 1 234,5.
_NUMBER_LIKE = re.compile(r"[-+\u2212(]?(\d{1,3}([,.'\s]\d{3})+|\d+)([.,]\d+)?[-)]?")


def number(cell: str, mark: Mark = ".") -> float | None:
    """The cell's value: NaN if it is empty, None if it is a word."""
    plain = cell if mark == "." else cell.translate(_SWAP_MARKS)
    if "_" not in plain:  # Python would read the identifier 3_14 as 314
        try:
            return float(plain.replace("\u2212", "-"))
        except ValueError:
            pass
    return _NAMED_VALUES.get(cell.strip().lower())


def reading(cell: str, mark: Mark, gaps: Sequence[str]) -> float | None:
    """The same, with NaN for a cell that is among `gaps`."""
    value = number(cell, mark)
    if not gaps:
        return value
    marked = cell.strip().lower() in (gap.strip().lower() for gap in gaps)
    return math.nan if marked or (value is not None and value in marked_values(gaps)) else value


def looks_numeric(cell: str) -> bool:
    """Whether the cell was meant as a number, in any notation."""
    if (value := number(cell)) is not None:
        return not math.isnan(value)
    return number(cell, ",") is not None or bool(_NUMBER_LIKE.fullmatch(cell.strip()))


def are_plain_numbers(written: Collection[str]) -> bool:
    """Whether there are cells, and Python reads each. Far quicker than asking of each in turn."""
    try:
        return bool(list(map(float, written))) and "_" not in "".join(written)
    except ValueError:
        return False


def is_word(cell: str) -> bool:
    return number(cell) is None and not looks_numeric(cell)


def numbers(column: Column, mark: Mark, gaps: Sequence[str] = ()) -> tuple[Floats, Bools]:
    """A column's values, and which of its cells are words. Cells among `gaps` count as empty."""
    if not gaps:
        return _numbers(column, mark)
    if column.dtype == TEXT:
        folded = np.strings.lower(np.strings.strip(column))
        marked = np.any([folded == gap.strip().lower() for gap in gaps], axis=0)
        column = np.where(marked, "nan", column)
    values, words = _numbers(column, mark)
    stored = column.dtype if column.dtype.kind == "f" else np.float64
    values[np.isin(values, marked_values(gaps).astype(stored))] = np.nan
    return values, words


def marked_values(gaps: Sequence[str]) -> Floats:
    """The markers that are numbers, so that -200 stands for -200.0 too."""
    values = (number(gap, "," if "," in gap else ".") for gap in gaps)
    return np.array([value for value in values if value is not None], np.float64)


def look_hexadecimal(written: Collection[str]) -> bool:
    """Whether these different cells are all hexadecimal, and more than a word or two say so."""
    filled = [cell.strip() for cell in written if cell.strip()]
    if not all(map(_HEXADECIMAL.fullmatch, filled)):
        return False
    words = [cell for cell in filled if is_word(cell)]
    one_width = len(filled) > 2 and len(set(map(len, filled))) == 1 and len(filled[0]) % 2 == 0
    coded = any(re.search(r"\d", word) for word in words)
    return coded and (one_width or len(words) > 2 or "x" in words[0].lower())


def _numbers(column: Column, mark: Mark) -> tuple[Floats, Bools]:
    no_words = np.zeros(len(column), dtype=bool)
    if column.dtype != TEXT:
        return column.astype(np.float64), no_words
    if mark == "." and not holds(column, "_").any():
        with suppress(ValueError):
            values = column.astype(np.float64)
            return values, grouped_thousands(lambda: column, values, mark)
    read = [number(cell, mark) for cell in column.tolist()]
    values, words = np.array(read, dtype=np.float64), np.array([v is None for v in read], bool)
    return values, words | grouped_thousands(lambda: column, values, mark)


def grouped_thousands(text: Callable[[], Column], values: Floats, mark: Mark) -> Bools:
    """Marks 1.250 among 980 and 875: no program writes decimals like that, only thousands."""
    unmarked = np.zeros(len(values), dtype=bool)
    if not 100 <= largest(values) < 1000:
        return unmarked
    size = np.abs(values)
    hundreds = (size >= 100) & (size == np.round(size))
    if hundreds.sum() < _HUNDREDS_AS_PROOF:
        return unmarked
    column = text()
    marked = holds(column, mark)
    if len(np.unique(values[hundreds & ~marked])) < _HUNDREDS_AS_PROOF:
        return unmarked
    written = map(str.strip, column[marked])
    return marked if all(map(_THOUSANDS.fullmatch, written)) else unmarked


def largest(values: Floats) -> float:
    """By size, and past any gaps."""
    ends = (each.reduce(values, axis=None, initial=0) for each in (np.fmin, np.fmax))
    return float(max(map(abs, ends)))


def holds(column: Column, character: str) -> Bools:
    return np.asarray(np.strings.find(column, character) >= 0)


def decimal_mark(columns: Sequence[Column], separator: str | None) -> Mark | None:
    """The mark that the cells settle on. With None, 1,234 could be either and is not read."""

    def holding(character: str) -> list[str]:
        written = (column for column in columns if column.dtype == TEXT)
        found = (column[holds(column, character)][:_CELLS_JUDGED] for column in written)
        return [cell.strip() for column in found for cell in column.tolist()]

    commas = list(filter(_DECIMAL_COMMA.fullmatch, holding(",")))
    if not commas:
        return None
    points = sum(number(cell) is not None for cell in holding("."))
    if points > len(commas):
        return "."
    sure = separator == ";" or not all(map(_THOUSANDS.fullmatch, commas))
    return "," if sure else None


def texts(column: Column) -> list[str]:
    """A column as it would be written in a CSV file."""
    written = column.astype(TEXT, copy=False)
    if column.dtype.kind == "f":
        written[np.isnan(column)] = ""
    return cast(list[str], written.tolist())


class Numbered(NamedTuple):
    numbers: Ints  # of each row, counted from 0 in the order that they appear
    names: tuple[str, ...]  # by number


def numbered(column: Column, spelt: Callable[[str], str] = str.strip) -> Numbered:
    """Cells that are `spelt` alike share a number."""
    written = texts(column)
    names: dict[str, int] = {}
    places = {cell: names.setdefault(spelt(cell), len(names)) for cell in dict.fromkeys(written)}
    return Numbered(np.fromiter(map(places.__getitem__, written), np.int64), tuple(names))


def first_filled(column: Column) -> str:
    parts = (column[start : start + 100] for start in range(0, len(column), 100))
    return next((cell.strip() for part in parts for cell in texts(part) if cell.strip()), "")

"""A short cut through delimited text in which every line below the header is a whole row.

pandas parses the numbers, and a column's text is cut from the file only if it is asked for.
Anything unusual is left to the reader of single rows, which alone has errors of its own.
"""

import io
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data.read.cells import TEXT, Column, ParsedColumns, holds, number
from lufe_edge.data.read.printed import bare
from lufe_edge.data.read.rows import SheetLayout

_LONGEST_CELL = 100  # bytes; a column is cut out at the width of its longest
# Up to here, pandas divides one exact number by another, and so rounds as Python's `float` does.
_EXACT_DIGITS = 15
_FEWEST_ROWS = 1000  # that repay a call of pandas
_FEWEST_CELLS = 1_000_000  # that repay importing it
_ROWS_JUDGED = 5
_BYTES_AT_ONCE = 1 << 18  # so that the work stays in the processor's cache
_LINE_END = ord("\n")


@dataclass(frozen=True)
class _Columns(ParsedColumns):
    data: Column  # the bytes, with room after them for the longest cell
    ends: Column  # rows x columns: where each cell ends in `data`
    lengths: Column  # the same shape, in bytes
    numbers: dict[int, Floats] = field(default_factory=dict)
    _texts: dict[int, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.ends.shape[1])

    def parsed(self, place: int) -> Floats | None:
        return self.numbers.get(place)

    def text(self, place: int) -> Column:
        if place not in self._texts:
            self._texts[place] = self.cut(slice(None), place)
        return self._texts[place]

    def rows(self, rows: Ints) -> Self:
        numbers = {place: values[rows] for place, values in self.numbers.items()}
        ends, lengths = self.ends[rows], self.lengths[rows]
        return replace(self, ends=ends, lengths=lengths, numbers=numbers, _texts={})

    def cut(self, rows: Ints | slice, places: Ints | int) -> Column:
        lengths = self.lengths[rows, places]
        width = max(int(lengths.max(initial=0)), 1)
        cells = sliding_window_view(self.data, width)[self.ends[rows, places] - lengths]
        cells *= np.arange(width, dtype=np.uint8) < lengths[:, None]
        written = cells.view(f"S{width}").ravel()
        is_ascii = cells.max(initial=0) < 128
        return np.asarray(written if is_ascii else np.strings.decode(written)).astype(TEXT)


def clean_rows(
    content: str, layout: SheetLayout, separator: str
) -> tuple[ParsedColumns, Ints, Ints] | None:
    """The columns below the preamble, and each row's line and block. None unless they are clean."""
    top = layout.preamble[-1].line if layout.preamble else 0
    data = _below(top, content)
    unusual = b'"' if separator == "," else b'",'
    if data is None or any(mark in data for mark in unusual):
        return None
    if not (found := _split(data, separator, layout.width)):
        return None
    columns, is_plain, is_filled = found
    places = list(_numeric(columns))
    if not _tell_rows_from_names(places, layout, columns):
        return None
    starts_with_number = 0 in places and columns.lengths[:, 0].all()
    if not starts_with_number and any(bare(line) is not line for line in data.decode().split("\n")):
        return None
    try:
        values = _numbers(data, separator, columns, places, is_plain)
    except ValueError:
        return None
    columns.numbers.update(zip(places, values, strict=True))
    return (
        columns,
        np.flatnonzero(is_filled) + top + 1,
        np.cumsum(~is_filled, dtype=np.int64)[is_filled],
    )


def _below(top: int, content: str) -> bytes | None:
    """What follows so many lines, with plain line ends and room for a cell after the last."""
    data, start = content.encode(), 0
    if b"\r" in data and b"\r" in (data := data.replace(b"\r\n", b"\n")):
        return None
    for _ in range(top):
        start = data.find(b"\n", start) + 1 or len(data)
    if b"\0" in data or data.startswith((b"#", BOM_UTF8), start):
        return None
    return b"".join([memoryview(data)[start:], b"\n", bytes(_LONGEST_CELL)])


def _split(data: bytes, separator: str, width: int) -> tuple[_Columns, Bools, Bools] | None:
    """The cells; which are only digits, with a sign and a point; and which lines are not empty."""
    codes, size = np.frombuffer(data, np.uint8), len(data) - _LONGEST_CELL
    parts, start = [], 0
    while start < size:
        stop = data.index(b"\n", min(start + _BYTES_AT_ONCE, size - 1)) + 1
        part = codes[start:stop]
        marks = np.flatnonzero(part - ord("-") > ord("9") - ord("-"))  # which wraps round below 0
        marked = part[marks]
        is_end = (marked == ord(separator)) | (marked == _LINE_END)
        ends, ends_line, others = (
            marks[is_end],
            marked[is_end] == _LINE_END,
            np.flatnonzero(~is_end),
        )
        lengths = np.diff(ends, prepend=-1) - 1
        is_plain = lengths <= _EXACT_DIGITS
        is_plain[others - np.arange(len(others))] = False
        line_ends = np.flatnonzero(ends_line)
        counts = np.diff(line_ends, prepend=-1)
        is_filled = (counts > 1) | (lengths[line_ends] > 0)
        if (counts[is_filled] != width).any() or lengths.max() > _LONGEST_CELL:
            return None
        cells = (ends + start).astype(np.uint32), lengths.astype(np.uint8), is_plain
        kept = slice(None) if is_filled.all() else is_filled.repeat(counts)
        parts.append((*(each[kept].reshape(-1, width) for each in cells), is_filled))
        start = stop
    ends, lengths, is_plain, is_filled = map(np.concatenate, zip(*parts, strict=True))
    return (_Columns(codes, ends, lengths), is_plain, is_filled) if len(ends) else None


def _numeric(columns: _Columns) -> Iterator[int]:
    """The columns that seem to hold only numbers and empty cells."""
    n_rows, width = columns.ends.shape
    rows = np.linspace(0, n_rows - 1, _ROWS_JUDGED).astype(np.int64)
    sample = columns.cut(np.tile(rows, width), np.arange(width).repeat(len(rows)))
    for place, cells in enumerate(sample.reshape(width, -1).tolist()):
        with suppress(ValueError):
            if [float(cell.replace("_", "?")) for cell in cells if cell]:
                yield place


def _tell_rows_from_names(places: list[int], layout: SheetLayout, columns: _Columns) -> bool:
    """Whether a line with numbers in these places cannot be blank, the header or a title."""
    header = layout.header
    if header and (header.width != layout.width or header not in layout.preamble):
        return False
    return any(
        all(not row.cell(place) or number(row.cell(place)) is None for row in layout.preamble)
        and columns.lengths[:, place].all()
        for place in places
        if place or layout.width == 1  # the first name may follow half a reading
    )


def _numbers(
    data: bytes, separator: str, columns: _Columns, places: list[int], is_plain: Bools
) -> Floats:
    """A row for each of these columns, with the bits that `float` gives. ValueError for a word."""
    n_rows, doubtful = len(is_plain), columns.lengths > 0
    if n_rows >= _FEWEST_ROWS and ("pandas" in sys.modules or is_plain.size >= _FEWEST_CELLS):
        values = _by_pandas(data, separator, places, n_rows)
        doubtful &= ~is_plain
    else:
        values = np.full((len(places), n_rows), np.nan)
    doubtful = doubtful[:, places]
    step = _BYTES_AT_ONCE // len(places) + 1
    for start in range(0, n_rows, step):
        rows, among = np.divmod(np.flatnonzero(doubtful[start : start + step]), len(places))
        written = columns.cut(rows + start, np.array(places)[among])
        if holds(written, "_").any():
            raise ValueError("Python would read the identifier 3_14 as 314")
        values[among, rows + start] = written.astype(np.float64)
    return values


def _by_pandas(data: bytes, separator: str, places: list[int], n_rows: int) -> Floats:
    import pandas as pd

    frame = pd.read_csv(
        io.BytesIO(data),
        sep=separator,
        header=None,
        usecols=places,
        nrows=n_rows,
        dtype=np.float64,
    )
    if len(frame) != n_rows:
        raise ValueError("pandas took a line of spaces for a blank one")
    return np.array([column.to_numpy() for _, column in frame.items()])

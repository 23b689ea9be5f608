"""A short cut through delimited text in which every line below the header is a whole row.

pandas parses the numbers, and a column's text is cut from the file only if it is asked for.
Anything unusual is left to the reader of single rows, which alone has errors of its own.
"""

import io
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from packaging.version import Version

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data.read.cells import TEXT, Column, Numbered, are_plain_numbers, holds, number
from lufe_edge.data.read.content import Text, count_of, pieces
from lufe_edge.data.read.layout import SheetLayout
from lufe_edge.data.read.printed import bare

_WIDEST = 100  # bytes; a column is cut out at the width of its longest cell, up to this
_FEWEST_ROWS = 1000  # that repay a call of pandas
_FEWEST_CELLS = 1_000_000  # that repay importing it
_ROWS_JUDGED = 5
_MOST_SPELT = 2


def _places_of(marks: bytes, data: bytes) -> Ints:
    found, start = [np.array([-1], np.int32)], 0
    for piece in pieces(data):
        is_mark = (
            piece == marks[0] if len(marks) == 1 else (piece == marks[0]) | (piece == marks[1])
        )
        found.append(np.flatnonzero(is_mark).astype(np.int32) + start)
        start += len(piece)
    return np.concatenate(found)


@dataclass(frozen=True)
class _Body:
    data: bytes  # with no blank line, and room at its end for the widest cell
    separator: str
    n_rows: int
    width: int

    @cached_property
    def ends(self) -> Ints:
        """Where each cell ends, row after row, with -1 before the first."""
        return _places_of(f"{self.separator}\n".encode(), self.data)

    def has_whole_rows(self) -> bool:
        last = np.frombuffer(self.data, np.uint8)[self.ends[self.width :: self.width]]
        return len(last) >= self.n_rows and bool((last == ord("\n")).all())

    def cut(self, cells: Ints) -> Column:
        starts, ends = self.ends[cells] + 1, self.ends[cells + 1]
        if (width := int((ends - starts).max(initial=1))) > _WIDEST:
            return np.array([self.data[a:b].decode() for a, b in np.c_[starts, ends]], TEXT)
        codes = sliding_window_view(np.frombuffer(self.data, np.uint8), width)[starts]
        codes *= np.arange(width) < (ends - starts)[:, None]
        written = codes.view(f"S{width}").ravel()
        is_ascii = codes.max(initial=0) < 128
        return np.asarray(written if is_ascii else np.strings.decode(written)).astype(TEXT)


@dataclass(frozen=True)
class CleanColumns(Sequence[Column]):
    """Columns of text, of which some are known already as numbers, or as a few different cells."""

    body: _Body
    taken: Ints  # the body's rows that these are
    numbers: dict[int, Floats] = field(default_factory=dict)
    numbered: dict[int, Numbered] = field(default_factory=dict)
    _texts: dict[int, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.body.width

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place := range(len(self))[place], range):
            return [self[each] for each in place]
        if place not in self._texts:
            self._texts[place] = self.body.cut(self.taken * len(self) + place)
        return self._texts[place]

    def rows(self, rows: Ints) -> Self:
        numbers = {place: values[rows] for place, values in self.numbers.items()}
        return replace(self, taken=self.taken[rows], numbers=numbers, numbered={}, _texts={})


def clean_rows(
    text: Text, layout: SheetLayout, separator: str
) -> tuple[CleanColumns, Ints, Ints] | None:
    """The columns below the preamble, and each row's line and block. None unless they are clean."""
    top, width = layout.preamble[-1].line if layout.preamble else 0, layout.width
    data = _below(top, text.content)
    if data is None or b'"' in data or (separator != "," and b"," in data):
        return None
    n_separators = count_of(ord(separator), data)
    lines = np.arange(
        text.n_lines + (not text.content.endswith("\n")) - top
    )  # as most files have no blank line
    if width == 1 or n_separators != len(lines) * (width - 1):
        lines = np.flatnonzero(np.diff(_places_of(b"\n", data)) > 1)
    if not len(lines) or n_separators != len(lines) * (width - 1):
        return None
    if lines[-1] >= len(lines):
        data = re.sub(b"\n\n+", b"\n", data).lstrip(b"\n")
    try:
        columns = _parsed(_Body(data, separator, len(lines), width))
    except ValueError:
        return None
    filled = {place for place, values in columns.numbers.items() if not np.isnan(values).any()}
    if not _tell_rows_from_names(filled, layout):
        return None
    if 0 not in filled and any(bare(line) is not line for line in data.decode().split("\n")):
        return None
    return columns, lines + top + 1, lines - np.arange(len(lines))


def _below(top: int, content: str) -> bytes | None:
    """What follows so many lines, with plain line ends and room for a cell after the last."""
    data, start = content.encode(), 0
    if b"\r" in data and b"\r" in (data := data.replace(b"\r\n", b"\n")):
        return None
    for _ in range(top):
        start = data.find(b"\n", start) + 1 or len(data)
    if b"\0" in data or data.startswith((b"#", BOM_UTF8), start):
        return None
    return b"".join([memoryview(data)[start:], b"\n", bytes(_WIDEST)])


def _tell_rows_from_names(places: set[int], layout: SheetLayout) -> bool:
    """Whether a line with numbers in these places cannot be blank, the header or a title."""
    header = layout.header
    if header and (header.width != layout.width or header not in layout.preamble):
        return False
    return any(
        all(not row.cell(place) or number(row.cell(place)) is None for row in layout.preamble)
        for place in places
        if place or layout.width == 1  # the first name may follow half a reading
    )


def _parsed(body: _Body) -> CleanColumns:
    """With the bits that `float` gives. ValueError for a ragged row, or a word among numbers."""
    top = islice(io.BytesIO(body.data), min(_ROWS_JUDGED, body.n_rows))
    sample = list(zip(*(line[:-1].decode().split(body.separator) for line in top), strict=True))
    if len(sample) != body.width:
        raise ValueError("a ragged row")
    places = [p for p, cells in enumerate(sample) if are_plain_numbers(list(filter(None, cells)))]
    columns = CleanColumns(body, np.arange(body.n_rows))
    is_large = body.n_rows * body.width >= _FEWEST_CELLS
    if body.n_rows >= _FEWEST_ROWS and (is_large or "pandas" in sys.modules):
        # A few columns of a digit or two may be labels or groups, whose spelling is asked for.
        digits = {place for place in places if max(map(len, sample[place])) <= 2}
        spelt = digits if len(digits) <= _MOST_SPELT else set()
        _parse_by_pandas(columns, places, spelt | ({body.width - 1} - set(places)))
        return columns
    if not body.has_whole_rows():
        raise ValueError("a ragged row")
    written = body.cut(np.add.outer(np.array(places, np.int64), columns.taken * body.width).ravel())
    if b"_" in body.data and holds(written, "_").any():
        raise ValueError("Python would read the identifier 3_14 as 314")
    written[written == ""] = "nan"
    values = written.astype(np.float64).reshape(-1, body.n_rows)
    columns.numbers.update(zip(places, values, strict=True))
    return columns


def _parse_by_pandas(columns: CleanColumns, places: list[int], spelt: set[int]) -> None:
    import pandas as pd

    body, last = columns.body, len(columns) - 1
    types: Any = dict.fromkeys(places, np.float64) | dict.fromkeys(spelt, object)
    # Before 3.1, pandas may round the last bit wrongly unless it is asked not to.
    is_old = Version(pd.__version__) < Version("3.1")
    exactly: Any = {"float_precision": "round_trip"} if is_old else {}
    frame = pd.read_csv(
        io.BytesIO(body.data),
        sep=body.separator,
        header=None,
        usecols=list(types),
        nrows=body.n_rows,
        dtype=types,
        na_values=["", "nan", "NaN"],
        keep_default_na=False,
        skip_blank_lines=False,
        **exactly,
    )
    # The separators add up, so if a row is too long, another lacks its last cell.
    if frame[last].hasnans and not body.has_whole_rows():
        raise ValueError("a ragged row")
    for place in types:
        if place not in spelt:
            columns.numbers[place] = frame[place].to_numpy()
            continue
        codes, names = pd.factorize(frame[place])
        if codes.min() >= 0:  # else pandas has lost the spelling of a gap
            columns.numbered[place] = Numbered(codes, tuple(names))
            if are_plain_numbers(names := names.tolist()):
                columns.numbers[place] = np.array(list(map(float, names)))[codes]

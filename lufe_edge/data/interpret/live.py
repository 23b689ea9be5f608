"""Rows as they arrive."""

import codecs
import io
import os
import stat
import sys
from collections import deque
from collections.abc import Iterator
from itertools import chain

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data.interpret.matching import Places, Wanted, locate, read_inputs
from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Mark, decimal_mark, is_word, number
from lufe_edge.data.read.formats.delimited import choose_separator, split
from lufe_edge.data.read.header import Layout, Row, find_layout
from lufe_edge.data.read.rows import SAMPLE_ROWS, RowFilter
from lufe_edge.data.read.sheet import Sheet, no_rows, not_a_number, typed_sheet
from lufe_edge.data.read.sources import STANDARD_INPUT, Source, is_standard_input
from lufe_edge.data.words import fold
from lufe_edge.errors import LufeError
from lufe_edge.model import Model

Batch = tuple[Floats, Bools]


def iter_inputs(source: Source, model: Model) -> Iterator[Batch]:
    """The rows of `read_inputs` in batches, each with its marks from `Table.starts`.

    From a pipe or a terminal, a batch is whatever has arrived: no row waits for a later one.
    """
    if is_standard_input(source) and _input_is_live():
        return _arriving(_Lines(sys.stdin.fileno()), Wanted.by(model))
    table = read_inputs(source, model)
    return iter([(table.dense(), table.starts())])


def _input_is_live() -> bool:
    """`seekable` will not do: Windows says that a pipe is."""
    try:
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except io.UnsupportedOperation:  # replaced by a stream in memory
        return False


class _Lines(Iterator[str]):
    """A pipe's lines. Those in `waiting` can be had without blocking."""

    def __init__(self, descriptor: int) -> None:
        self.waiting: deque[str] = deque()
        self._descriptor = descriptor
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
        self._unfinished = ""
        self._ended = False

    def __next__(self) -> str:
        while not self.waiting:
            if self._ended:
                raise StopIteration
            data = os.read(self._descriptor, 1 << 16)
            self._ended = not data
            text = self._unfinished + self._decoder.decode(data, final=self._ended)
            *lines, self._unfinished = (text + "\n" * self._ended).split("\n")
            limits.LINE.check(len(self._unfinished), STANDARD_INPUT)
            self.waiting += (f"{line}\n" for line in lines)
        return self.waiting.popleft()


class _Inputs:
    """Picks the model's inputs out of one row after another."""

    def __init__(self, wanted: Wanted, layout: Layout, separator: str) -> None:
        self._wanted, self._layout, self._separator = wanted, layout, separator
        self._places: Places | None = None
        self._mark: Mark | None = None
        self._roles: list[str] | None = None
        self._block = 0
        self._spacing = 1  # blank lines after every row, as a terminal makes of a board's CR LF

    def of(self, row: Row, block: int) -> tuple[list[float], bool]:
        places = self._places = self._places or locate(_as_sheet(row, self._layout), self._wanted)
        cells = [row.cells[place] for place in places.inputs]
        if self._mark is None and any("." in cell for cell in cells):
            self._mark = "."
        self._mark = self._mark or decimal_mark([np.array(cells, dtype=TEXT)], self._separator)
        values = []
        for name, cell in zip(self._wanted.inputs, cells, strict=True):
            if (value := number(cell, self._mark or ".")) is None:
                raise not_a_number(cell, name, f"row {row.line} of {STANDARD_INPUT}")
            values.append(value)
        return values, self._starts_anew(row, block, places)

    def _starts_anew(self, row: Row, block: int, places: Places) -> bool:
        roles = places.label, places.group, places.recording
        before, blanks = self._roles, block - self._block
        self._roles = [row.cells[place].strip() for place in roles if place is not None]
        self._block = block
        if before is not None:
            self._spacing = min(self._spacing, blanks)
        return self._roles != before or (places.recording is None and blanks > self._spacing)


def _arriving(lines: _Lines, wanted: Wanted) -> Iterator[Batch]:
    head, separator, layout = _opening(lines, wanted)
    row_filter, inputs = RowFilter(layout, STANDARD_INPUT), _Inputs(wanted, layout, separator)
    held: list[tuple[list[float], bool]] = []

    def release() -> Iterator[Batch]:
        if held:
            values, starts = zip(*held, strict=True)
            held.clear()
            yield np.array(values), np.array(starts)

    try:
        for row in split(chain(head, lines), head, separator, STANDARD_INPUT):
            if data := row_filter.data_in(row):
                held.append(inputs.of(data, row_filter.block))
            if not lines.waiting:
                yield from release()
    except LufeError:
        yield from release()  # the rows before a bad one still get their answers
        raise
    row_filter.finish()


def _opening(lines: Iterator[str], wanted: Wanted) -> tuple[list[str], str, Layout]:
    """Reads as far as the first row of data, and no further."""
    inputs = set(map(fold, wanted.inputs))
    head: list[str] = []
    header: Row | None = None
    separator = ","
    for line in lines:
        head.append(line)
        if header is None:
            separator = choose_separator([line])
        cells = next(split([line], head, separator, STANDARD_INPUT), Row(0, [])).cells
        row = Row(len(head), cells)
        if inputs <= set(map(fold, cells)):
            header = row
        elif _is_reading(row, len(inputs), header is not None) or len(head) > SAMPLE_ROWS:
            break
    else:
        raise no_rows(STANDARD_INPUT)
    rows = [row for row in split(head, head, separator, STANDARD_INPUT) if row.width]
    if header is not None:
        width = max(header.width, min(row.width, len(header.cells)))
        return head, separator, Layout(header, rows[:-1], width)
    return head, separator, find_layout(rows, STANDARD_INPUT, set(map(fold, wanted.names)))


def _is_reading(row: Row, n_inputs: int, below_header: bool) -> bool:
    if below_header:
        return row.has_number or (row.width > 0 and not any(map(is_word, row.cells)))
    words = sum(map(is_word, row.cells))
    values = sum(bool(cell.strip()) for cell in row.cells) - words
    return values >= max(n_inputs, words) or 2 * values > len(row.cells)


def _as_sheet(row: Row, layout: Layout) -> Sheet:
    header = layout.header.cells[: layout.width] if layout.header else None
    return typed_sheet(STANDARD_INPUT, header, list(np.array([row.cells], dtype=TEXT).T))

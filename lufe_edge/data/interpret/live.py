"""Rows as they arrive."""

import codecs
import io
import os
import stat
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data.interpret.matching import (
    Places,
    Wanted,
    locate,
    read_inputs,
    with_samples_as_rows,
)
from lufe_edge.data.interpret.sources import STANDARD_INPUT, Source, is_standard_input
from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import (
    TEXT,
    Mark,
    decimal_mark,
    holds,
    is_word,
    reading,
)
from lufe_edge.data.read.formats.delimited import choose_separator, split
from lufe_edge.data.read.formats.paste import names_in, paste_rows
from lufe_edge.data.read.header import Row, SheetLayout, find_layout
from lufe_edge.data.read.options import PLAIN, ReadOptions
from lufe_edge.data.read.rows import SAMPLE_ROWS, RowFilter, report_bad_rows
from lufe_edge.data.read.sheet import Sheet, no_rows, not_a_number, typed_sheet
from lufe_edge.data.words import fold
from lufe_edge.errors import LufeError
from lufe_edge.model import Model

Batch = tuple[Floats, Bools]


def iter_inputs(source: Source, model: Model, options: ReadOptions = PLAIN) -> Iterator[Batch]:
    """The rows of `read_inputs` in batches, each with its marks from `Table.starts`.

    From a pipe or a terminal, a batch is whatever has arrived: no row waits for a later one.
    """
    if is_standard_input(source) and _input_is_live():
        return _arriving(_Lines(sys.stdin.fileno()), Wanted.by(model, options))
    table = read_inputs(source, model, options=options)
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


class _InputPicker:
    """Picks the model's inputs out of one row after another."""

    def __init__(self, wanted: Wanted, layout: SheetLayout, separator: str) -> None:
        self._wanted, self._layout, self._separator = wanted, layout, separator
        self._places: Places | None = None
        self._mark: Mark | None = None
        self._roles: list[str] | None = None
        self._block = 0
        self._spacing = 1  # blank lines after every row, as a terminal makes of a board's CR LF

    def of(self, row: Row, block: int) -> Batch | None:
        """The row's samples: one, or a whole window. None if it is bad, and to be skipped."""
        options = self._wanted.options
        if options.channels is None and self._places:
            cells = np.array([[row.cells[place] for place in self._places.inputs]], dtype=TEXT)
        else:
            sheet = replace(_as_sheet(row, self._layout), gap_markers=options.missing)
            sheet = with_samples_as_rows(sheet, self._wanted)
            self._places = self._places or locate(sheet, self._wanted)
            cells = np.column_stack([sheet.columns[place] for place in self._places.inputs])
        if self._mark is None and holds(cells, ".").any():
            self._mark = "."
        self._mark = self._mark or decimal_mark([cells.ravel()], self._separator)
        written = cells.ravel().tolist()
        values = [reading(cell, self._mark or ".", options.missing) for cell in written]
        if None in values:
            place = values.index(None)
            where = f"row {row.line} of {STANDARD_INPUT}"
            if not (options.skip_bad_rows and is_word(written[place])):
                raise not_a_number(
                    written[place], self._wanted.inputs[place % cells.shape[1]], where
                )
            report_bad_rows(1, where, " ".join(row.cells))
            return None
        starts = np.arange(len(cells)) == 0
        starts[0] = len(cells) > 1 or self._starts_anew(row, block, self._places)
        return np.array(values).reshape(cells.shape), starts

    def _starts_anew(self, row: Row, block: int, places: Places) -> bool:
        roles = places.label, places.group, places.recording
        before, blanks = self._roles, block - self._block
        self._roles = [row.cells[place].strip() for place in roles if place is not None]
        self._block = block
        if before is not None:
            self._spacing = min(self._spacing, blanks)
        return self._roles != before or (places.recording is None and blanks > self._spacing)


def _arriving(lines: _Lines, wanted: Wanted) -> Iterator[Batch]:
    layout, separator, rows = _opening(lines, wanted)
    row_filter = RowFilter(layout, STANDARD_INPUT, wanted.options.skip_bad_rows)
    inputs = _InputPicker(wanted, layout, separator)
    held: list[Batch] = []

    def release() -> Iterator[Batch]:
        if held:
            values, starts = zip(*held, strict=True)
            held.clear()
            yield np.concatenate(values), np.concatenate(starts)

    try:
        for row in rows:
            data = row and row_filter.data_in(row)
            if data and (batch := inputs.of(data, row_filter.block)):
                held.append(batch)
            if not lines.waiting:
                yield from release()
    except LufeError:
        yield from release()  # the rows before a bad one still get their answers
        raise
    yield from release()
    row_filter.finish()


def _opening(lines: Iterator[str], wanted: Wanted) -> tuple[SheetLayout, str, Iterator[Row | None]]:
    """Reads as far as the first row of data, and no further."""
    inputs = set(map(fold, wanted.inputs))
    head: list[str] = []
    header: Row | None = None
    separator = ","
    for line in lines:
        head.append(line)
        if header is None and _names_an_input(line, inputs):
            layout, pasted = paste_rows(chain(head, lines), STANDARD_INPUT, wanted.options)
            return layout, separator, pasted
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
        header = next(row for row in rows if row.line == header.line)  # as the data shows it to be
        width = max(header.width, min(row.width, len(header.cells)))
        layout = SheetLayout(header, rows[:-1], width)
    else:
        layout = find_layout(rows, STANDARD_INPUT, set(map(fold, wanted.names)))
    return layout, separator, split(chain(head, lines), head, separator, STANDARD_INPUT)


def _names_an_input(line: str, inputs: set[str]) -> bool:
    """As in ax:0.12, or x = 0.12 below a heading that makes it Gyro x."""
    names = set(map(fold, names_in(line)))
    return any(name in names or name.rpartition(" ")[2] in names for name in inputs)


def _is_reading(row: Row, n_inputs: int, below_header: bool) -> bool:
    if below_header:
        return row.has_number or (row.width > 0 and not any(map(is_word, row.cells)))
    words = sum(map(is_word, row.cells))
    values = sum(bool(cell.strip()) for cell in row.cells) - words
    return values >= max(n_inputs, words) or 2 * values > len(row.cells)


def _as_sheet(row: Row, layout: SheetLayout) -> Sheet:
    header = layout.header.cells[: layout.width] if layout.header else None
    return typed_sheet(STANDARD_INPUT, header, list(np.array([row.cells], dtype=TEXT).T))

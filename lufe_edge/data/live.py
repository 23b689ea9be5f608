"""Rows as they arrive."""

import codecs
import io
import logging
import os
import stat
import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data.matching import (
    Places,
    Wanted,
    locate,
    read_inputs,
    with_clock,
    with_samples_as_rows,
)
from lufe_edge.data.options import PLAIN, ReadOptions
from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Mark, decimal_mark, holds, is_word, reading
from lufe_edge.data.read.delimited import choose_separator, names_in, paste_rows, split
from lufe_edge.data.read.layout import Row, SheetLayout, find_layout
from lufe_edge.data.read.limits import no_rows
from lufe_edge.data.read.rows import SAMPLE_ROWS, RowFilter, report_bad_rows
from lufe_edge.data.read.sheet import Sheet, not_a_number, typed_sheet
from lufe_edge.data.resampling import Resampler, factors_for_model
from lufe_edge.data.sources import STANDARD_INPUT, Source, is_standard_input
from lufe_edge.data.table import Table
from lufe_edge.data.timing import runs_of, same_rate
from lufe_edge.data.units import require_units_of, stated_in
from lufe_edge.data.words import fold
from lufe_edge.errors import LufeError
from lufe_edge.model import Model, Signal

log = logging.getLogger(__name__)


Batch = tuple[Floats, Bools]

_SURE = 0.02  # the share by which an uneven clock may still be off, once its rate is settled
_MOST_WATCHED, _MOST_WITHOUT_CLOCK = 1000, 100  # rows of a recording


def iter_inputs(source: Source, model: Model, options: ReadOptions = PLAIN) -> Iterator[Batch]:
    """The rows of `read_inputs` in batches, each with its marks from `Table.starts`.

    From a pipe or a terminal, a batch is whatever has arrived: no row waits for a later one,
    unless its clock has yet to show whether it must be resampled, or it is being resampled.
    """
    if is_standard_input(source) and _input_is_live():
        return _arriving(_Lines(sys.stdin.fileno()), Wanted.by(model, options), model)
    table = read_inputs(source, model, options=options, for_device=True)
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
            sheet = replace(_as_sheet([row], self._layout), gap_markers=options.missing)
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

    def clock_of(self, rows: list[Row]) -> Table:
        """A table of no columns, with the times of these rows if they have any."""
        assert self._places is not None
        taken = {*self._places.inputs, self._places.label}
        sheet = with_clock(_as_sheet(rows, self._layout), self._wanted, taken)
        values = np.empty((len(rows), 0))
        return Table(STANDARD_INPUT, (), values, times=sheet.times, clock=sheet.clock)

    def _starts_anew(self, row: Row, block: int, places: Places) -> bool:
        roles = places.label, places.group, places.recording
        before, blanks = self._roles, block - self._block
        self._roles = [row.cells[place].strip() for place in roles if place is not None]
        self._block = block
        if before is not None:
            self._spacing = min(self._spacing, blanks)
        return self._roles != before or (places.recording is None and blanks > self._spacing)


class _Pacer:
    """Holds the rows that have arrived, and gives them out at the model's rate.

    A recording's first window waits for its clock to be read, since it gets no answer before then.
    """

    def __init__(self, model: Model, clock_of: Callable[[list[Row]], Table]) -> None:
        self._rate, self._clock_of = model.front.sample_rate, clock_of
        self._window = model.front.window if isinstance(model.front, Signal) else 1
        self._none = np.empty((0, len(model.inputs)))
        self._held: list[Floats] = []
        self._ready: list[Batch] = []
        self._watched: list[Row] | None = None  # the recording's rows, until its rate is settled
        self._resampler: Resampler | None = None
        self._is_first = True
        self._has_told = False

    def add(self, row: Row, batch: Batch) -> None:
        values, starts = batch
        if starts[0]:
            self._advance(has_ended=True)
            self._watched = [] if self._rate and len(values) == 1 else None
            self._resampler, self._is_first = None, True
        self._held.append(values)
        if self._watched is not None and len(self._watched) < _MOST_WATCHED:
            self._watched.append(row)

    def release(self, *, has_ended: bool) -> Iterator[Batch]:
        self._advance(has_ended)
        if self._ready:
            values, starts = zip(*self._ready, strict=True)
            self._ready.clear()
            yield np.concatenate(values), np.concatenate(starts)

    def _advance(self, has_ended: bool) -> None:
        if self._watched and self._must_wait(self._watched, has_ended):
            return
        values, self._held = np.vstack([self._none, *self._held]), []
        if self._resampler is not None:
            values = self._resampler.more(values, has_ended=has_ended)
        if len(values):
            self._ready.append((values, (np.arange(len(values)) == 0) & self._is_first))
            self._is_first = False

    def _must_wait(self, rows: list[Row], has_ended: bool) -> bool:
        """Settles the rate, once the clock shows it."""
        assert self._rate is not None
        is_last_look = has_ended or len(rows) >= _MOST_WATCHED
        if len(rows) < self._window and not is_last_look:
            return True
        table = self._clock_of(rows)
        if table.times is None or (rate := runs_of(table)[0].rate) is None:
            if is_last_look or (table.times is None and len(rows) >= _MOST_WITHOUT_CLOCK):
                self._watched = None
            return False
        steps = np.diff(table.times[np.isfinite(table.times)])
        is_sure = is_last_look or np.ptp(steps) < _SURE * steps.sum()
        # A pause lowers the one rate, and bursts may raise the other.
        agrees = any(same_rate(each, self._rate) for each in (rate, table.rate or rate))
        if not is_sure:
            return not agrees
        if not agrees and (factor := self._factor(table, self._rate)):
            self._resampler = Resampler(factor, self._none.shape[1])
        self._watched = None
        return False

    def _factor(self, table: Table, rate: float) -> Fraction | None:
        factors, notices = factors_for_model(rate, table)
        if notices and not self._has_told:
            log.log(*notices[0])
            self._has_told = True
        return factors.get(0)


def _arriving(lines: _Lines, wanted: Wanted, model: Model) -> Iterator[Batch]:
    layout, separator, rows = _opening(lines, wanted)
    if layout.header and layout.units:
        require_units_of(model, stated_in(layout.header.cells, layout.units, STANDARD_INPUT))
    row_filter = RowFilter(layout, STANDARD_INPUT, wanted.options.skip_bad_rows)
    inputs = _InputPicker(wanted, layout, separator)
    pacer = _Pacer(model, inputs.clock_of)
    try:
        for row in rows:
            data = row and row_filter.data_in(row)
            if data and (batch := inputs.of(data, row_filter.block)):
                pacer.add(data, batch)
            if not lines.waiting:
                yield from pacer.release(has_ended=False)
    except LufeError:
        yield from pacer.release(has_ended=True)  # the rows before a bad one still get answers
        raise
    yield from pacer.release(has_ended=True)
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


def _as_sheet(rows: list[Row], layout: SheetLayout) -> Sheet:
    header = layout.header.cells[: layout.width] if layout.header else None
    columns = zip(*(row.cells for row in rows), strict=False)
    return typed_sheet(STANDARD_INPUT, header, [np.array(each, dtype=TEXT) for each in columns])

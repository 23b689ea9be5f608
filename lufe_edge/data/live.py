"""Rows one at a time, as they arrive."""

import io
import sys
from collections.abc import Iterator
from itertools import chain

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data import limits
from lufe_edge.data.cells import TEXT, Mark, decimal_mark, is_word, looks_numeric, number
from lufe_edge.data.delimited import choose_separator, split
from lufe_edge.data.header import Layout, Row, find_layout
from lufe_edge.data.matching import Places, Wanted, locate, read_inputs
from lufe_edge.data.rows import SAMPLE_ROWS, data_rows
from lufe_edge.data.sheet import Sheet, no_rows, not_a_number, typed_sheet
from lufe_edge.data.sources import STANDARD_INPUT, Source, is_standard_input
from lufe_edge.data.words import fold
from lufe_edge.model import Model


def iter_inputs(source: Source, model: Model) -> Iterator[tuple[Floats, bool]]:
    """The rows of `read_inputs`, each with its mark from `Table.starts`.

    From a pipe or a terminal, each line is yielded before the next is waited for.
    """
    if is_standard_input(source) and not sys.stdin.buffer.seekable():
        return _arriving(_lines(), Wanted.by(model))
    table = read_inputs(source, model)
    return zip(table.dense(), table.starts().tolist(), strict=True)


def _lines() -> Iterator[str]:
    stream = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace", newline="")
    try:
        while line := stream.readline(limits.LINE.most + 1):
            limits.LINE.check(len(line), STANDARD_INPUT)
            yield line
    finally:
        stream.detach()


def _arriving(lines: Iterator[str], wanted: Wanted) -> Iterator[tuple[Floats, bool]]:
    head, separator, layout = _opening(lines, wanted)
    rows = split(chain(head, lines), head, separator, STANDARD_INPUT)
    places: Places | None = None
    mark: Mark | None = None
    before = None
    for row, block in data_rows(rows, layout, STANDARD_INPUT):
        if places is None:
            sheet = _as_sheet(row, layout)
            places = locate(sheet, wanted)
        cells = [row.cells[place] for place in places.inputs]
        mark = mark or decimal_mark([np.array(cells, dtype=TEXT)], separator)
        values = [number(cell, mark or ".") for cell in cells]
        if None in values:
            index = values.index(None)
            where = f"row {row.line} of {STANDARD_INPUT}"
            raise not_a_number(cells[index], wanted.inputs[index], where)
        roles = places.label, places.group, places.recording
        now = [row.cells[place].strip() for place in roles if place is not None]
        now.append(str(block if places.recording is None else 0))
        yield np.array(values, dtype=np.float64), now != before
        before = now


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
        elif _is_reading(row, len(inputs)) or len(head) > SAMPLE_ROWS:
            break
    else:
        raise no_rows(STANDARD_INPUT)
    rows = [row for row in split(head, head, separator, STANDARD_INPUT) if row.width]
    if header is not None:
        width = max(header.width, min(row.width, len(header.cells)))
        preamble = [header if other.line == header.line else other for other in rows[:-1]]
        return head, separator, Layout(header, preamble, width)
    return head, separator, find_layout(rows, STANDARD_INPUT, set(map(fold, wanted.names)))


def _is_reading(row: Row, n_inputs: int) -> bool:
    values = [cell for cell in row.cells if not is_word(cell)]
    return any(map(looks_numeric, row.cells)) and (
        len(values) >= n_inputs or 2 * len(values) > len(row.cells)
    )


def _as_sheet(row: Row, layout: Layout) -> Sheet:
    header = layout.header.cells[: layout.width] if layout.header else None
    return typed_sheet(STANDARD_INPUT, header, list(np.array([row.cells], dtype=TEXT).T))

"""Sheets with the same columns, one below another."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Strings
from lufe_edge.data.read import units
from lufe_edge.data.read.cells import TEXT, Column, holds, looks_numeric, number, texts
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import counted, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_LABELS_APART = (
    ". If one holds the other's labels, save both in one file: as its last column, or as X and y "
    "in an .npz"
)


def stacked(sheets: Sequence[Sheet], labels: Strings | None, source: str) -> Sheet:
    """`labels` has one for each row, and is used unless the format holds labels of its own."""
    first = next((sheet for sheet in sheets if sheet.header), sheets[0])
    stated = units.merged(sheet.stated_units for sheet in sheets)
    sheets = [with_points(_aligned(sheet, first)) for sheet in sheets]
    lengths = [len(sheet) for sheet in sheets]
    first_blocks = np.cumsum([0] + [sheet.blocks[-1] + 1 for sheet in sheets[:-1]])
    if len(own := [sheet.labels for sheet in sheets if sheet.labels is not None]) == len(sheets):
        labels = np.concatenate(own)
    times = [sheet.times for sheet in sheets if sheet.times is not None]
    return Sheet(
        source,
        first.header,
        [_end_to_end(parts) for parts in zip(*(sheet.columns for sheet in sheets), strict=True)],
        np.concatenate([sheet.lines for sheet in sheets]),
        np.concatenate([sheet.blocks for sheet in sheets]) + np.repeat(first_blocks, lengths),
        files=np.repeat(np.array([sheet.source for sheet in sheets], dtype=object), lengths),
        labels=labels,
        units=first.units,
        units_of_parts=stated,
        wav_bits=max(sheet.wav_bits or 0 for sheet in sheets) or None,
        times=np.concatenate(times) if len(times) == len(sheets) else None,
        clock=first.clock if len(times) == len(sheets) else None,
        window=min(sheet.window or 0 for sheet in sheets) or None,
    )


def _aligned(sheet: Sheet, first: Sheet) -> Sheet:
    """With its columns in the order of the folder's first file."""
    if sheet.names == first.names:
        return sheet
    if sheet.header is None and len(sheet.names) == len(first.names):
        log.info(f"{sheet.source} has no header, so it takes that of {first.source}")
        return sheet
    if sheet.header is None:
        may_be_labels = 1 in (len(sheet.names), len(first.names))
        raise LufeError(
            f"{sheet.source} has {counted(len(sheet.names), 'value')} on each line, and "
            f"{first.source} has {len(first.names):,}",
            "Give every file in the folder the same columns, or move the odd one away"
            + (_LABELS_APART if may_be_labels else ""),
        )
    found = [sheet.find(name) for name in first.names]
    places = [place for place in found if place is not None]
    if len(places) == len(first.names) == len(sheet.names):
        return replace(sheet, columns=[sheet.columns[place] for place in places])
    has, lacks = (first, sheet) if None in found else (sheet, first)
    name = next(name for name in has.names if lacks.find(name) is None)
    raise LufeError(
        f"{has.source} has a column {quoted(name)}, and {lacks.source} has not",
        "Give every file in the folder the same header, or move the odd one away",
    )


def with_points(sheet: Sheet) -> Sheet:
    """Files may differ in their decimal marks."""
    if sheet.mark == ".":
        return sheet
    for place, column in enumerate(sheet.columns):
        points = holds(column, ".")
        points[points] = [number(cell) is not None for cell in column[points].tolist()]
        if points.any():
            raise sheet.stray_word(place, points)
    columns = [
        np.strings.replace(column, ",", ".") if any(map(looks_numeric, column)) else column
        for column in sheet.columns
    ]
    return replace(sheet, columns=columns, mark=".")


def _end_to_end(parts: tuple[Column, ...]) -> Column:
    if any(part.dtype == TEXT for part in parts):
        parts = tuple(p if p.dtype == TEXT else np.array(texts(p), dtype=TEXT) for p in parts)
    return np.concatenate(parts)

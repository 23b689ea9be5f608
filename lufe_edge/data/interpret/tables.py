"""Putting a table together, for training and for a trained model alike."""

from typing import Any

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data.interpret.columns.roles import numbered, recordings_in
from lufe_edge.data.read.cells import Column
from lufe_edge.data.read.formats.frames import to_column
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.read.units import require_one_unit
from lufe_edge.data.table import Table
from lufe_edge.data.words import counted
from lufe_edge.errors import LufeError


def table_of(
    sheet: Sheet, columns: dict[str, Floats], group: int | None, recording: int | None
) -> Table:
    """These values, with all that the sheet knows of its rows but their labels."""
    require_one_unit(sheet.stated_units, [*columns, sheet.clock.column if sheet.clock else None])
    groups = None if group is None else numbered(sheet.columns[group])
    recordings = recordings_in(sheet, recording)
    return Table(
        sheet.source,
        tuple(columns),
        np.column_stack(list(columns.values())) if columns else np.empty((len(sheet), 0)),
        groups=groups.numbers if groups else None,
        group_names=groups.names if groups else (),
        group_column=None if group is None else sheet.names[group],
        recordings=recordings.numbers,
        recording_names=recordings.names,
        recording_column=None if recording is None else sheet.names[recording],
        times=sheet.times,
        clock=sheet.clock,
        row_numbers=sheet.lines,
        files=sheet.files,
        gap_markers=sheet.gap_markers,
        wav_bits=sheet.wav_bits,
        units=sheet.stated_units,
        window=sheet.window,
        has_test_half=sheet.has_test_half,
    )


def per_row(values: Any, role: str, n_rows: int) -> Column:
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise LufeError(
            f"{role} has the shape {np.shape(values)}, but the data has {counted(n_rows, 'row')}",
            "Give one value for each row",
        )
    return to_column(values if np.ndim(values) == 1 else np.ravel(values))

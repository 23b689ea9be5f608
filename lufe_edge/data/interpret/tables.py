"""Putting a table together, for training and for a trained model alike."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from lufe_edge.arrays import Floats, Strings
from lufe_edge.data.interpret.columns.roles import Numbered, numbered, recordings_in
from lufe_edge.data.read.cells import TEXT, Column
from lufe_edge.data.read.formats.frames import to_column
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.read.units import require_one_unit
from lufe_edge.data.table import Table
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


def table_of(
    sheet: Sheet, columns: dict[str, Floats], group: int | None, recording: int | None
) -> Table:
    """These values, with all that the sheet knows of its rows but their labels."""
    require_one_unit(sheet.stated_units, [*columns, sheet.clock.column if sheet.clock else None])
    groups = people_in(sheet) if group is None else numbered(sheet.columns[group])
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


def people_in(sheet: Sheet) -> Numbered | None:
    """The groups that a folder's paths or its file of labels give."""
    if not sheet.naming.groups or sheet.files is None:
        return None
    files = numbered(sheet.files)
    people = numbered(np.array([sheet.naming.groups[f] for f in dict.fromkeys(sheet.files)], TEXT))
    return Numbered(people.numbers[files.numbers], people.names)


def with_people_settled(sheet: Sheet, classes: Strings | None, has_other_groups: bool) -> Sheet:
    """People who were only recognised are no groups if holding one out would take a class away."""
    if (people := people_in(sheet)) is None:
        return sheet
    labels = [""] * len(sheet) if classes is None else classes.tolist()
    recur = len(set(zip(labels, people.numbers.tolist(), strict=True))) > len(set(labels))
    if has_other_groups or not (recur or sheet.naming.groups_are_asked):
        return replace(sheet, naming=replace(sheet.naming, groups={}))
    log.info(f"Groups are the people in {sheet.source}: {listed(people.names, 3)}")
    return sheet


def per_row(values: Any, role: str, n_rows: int) -> Column:
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise LufeError(
            f"{role} has the shape {np.shape(values)}, but the data has {counted(n_rows, 'row')}",
            "Give one value for each row",
        )
    return to_column(values if np.ndim(values) == 1 else np.ravel(values))

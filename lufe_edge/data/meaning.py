"""Training data: which column is the label, and which are features."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from lufe_edge.arrays import Ints, Strings
from lufe_edge.data import features
from lufe_edge.data.cells import Column
from lufe_edge.data.frames import to_column
from lufe_edge.data.labels import learnable, numbered, spell
from lufe_edge.data.sheet import Sheet
from lufe_edge.data.sources import Source, open_source
from lufe_edge.data.svmlight import compact
from lufe_edge.data.table import Table
from lufe_edge.data.words import LABEL_NAMES, counted, fold, listed, nearest_first, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

Globs = str | Iterable[str]


def read_table(
    source: Source,
    *,
    label: str | None = None,
    group: str | None = None,
    ignore: Globs = (),
    privileged: Globs = (),
    recording: str | None = None,
) -> Table:
    """Data to train on. `label`, `group` and `recording` name columns."""
    opened = open_source(source, [label, group, recording])
    return _interpret(opened, label, group, recording, ignore, privileged)


def from_arrays(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    recordings: Any = None,
    ignore: Globs = (),
    privileged: Globs = (),
) -> Table:
    """Data to train on. `y`, `groups` and `recordings` each name a column or hold one."""
    roles = {"y": y, "groups": groups, "recordings": recordings}
    names = [value if isinstance(value, str) else None for value in roles.values()]
    opened = open_source(X, names)
    given = {
        role: _per_row(value, role, len(opened))
        for role, value in roles.items()
        if value is not None and not isinstance(value, str)
    }
    if "y" in given:
        opened = replace(opened, labels=spell(given["y"]))
    numbers = {role: numbered(column) for role, column in given.items() if role != "y"}
    label, group, recording = names
    return _interpret(opened, label, group, recording, ignore, privileged, **numbers)


def _per_row(values: Any, role: str, n_rows: int) -> Column:
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise LufeError(
            f"{role} has the shape {np.shape(values)}, but the data has {counted(n_rows, 'row')}",
            "Give one value for each row",
        )
    return to_column(values if np.ndim(values) == 1 else np.ravel(values))


def _interpret(
    opened: Sheet | Table,
    label: str | None,
    group: str | None,
    recording: str | None,
    ignore: Globs,
    privileged: Globs,
    **per_row: Ints,
) -> Table:
    ignored = _matching(ignore, opened, "--ignore")
    marked = _matching(privileged, opened, "--privileged") - ignored
    if isinstance(opened, Sheet):
        table = _from_sheet(opened, label, group, recording, ignored, marked, per_row)
    elif label or group or recording:
        raise LufeError(
            f"{opened.source} has no named columns", "Leave out --label, --group and --recording"
        )
    else:
        table = _from_sparse(_with(opened, per_row), ignored, marked)
    if not set(table.names) - table.privileged:
        raise LufeError(
            f"{table.source} has no numeric column that varies and could be a device's input",
            "Check its separator and its numbers, and what --ignore and --privileged match",
        )
    return table


def _with(table: Table, per_row: dict[str, Any]) -> Table:
    return replace(table, **per_row)


def _matching(globs: Globs, opened: Sheet | Table, flag: str) -> frozenset[str]:
    """A whole name wins over its reading as a pattern, so that `A_X [mg]` means itself."""
    matched: set[str] = set()
    for glob in [globs] if isinstance(globs, str) else globs:
        pattern = fold(glob)
        found = [name for name in opened.names if fold(name) == pattern] or [
            name
            for name in opened.names
            if fnmatchcase(fold(name), pattern)
            or fnmatchcase(fold(name), pattern.replace("[", "[[]"))
        ]
        if not found:
            raise LufeError(
                f"{flag} {quoted(glob)} matches no column of {opened.source}",
                f"Choose among {listed(nearest_first(glob, opened.names))}",
            )
        matched.update([glob] if glob in found else found)
    return frozenset(matched)


def _from_sheet(
    sheet: Sheet,
    label: str | None,
    group: str | None,
    recording: str | None,
    ignored: frozenset[str],
    privileged: frozenset[str],
    per_row: dict[str, Ints],
) -> Table:
    group_at = None if group is None else sheet.require(group, "groups")
    recording_at = None if recording is None else sheet.require(recording, "recordings")
    free = [
        place
        for place, name in enumerate(sheet.names)
        if place not in (group_at, recording_at) and name not in ignored
    ]
    label_at = _label_place(sheet, label, [p for p in free if sheet.names[p] not in privileged])
    if label_at is not None and label_at == group_at:
        raise LufeError(
            f"Column {quoted(sheet.names[label_at])} cannot be both the label and the group",
            "Give --group the column of subjects, devices or batches",
        )
    labels, origin = _labels(sheet, label_at)
    rows = learnable(labels, origin, sheet.where)
    sheet, labels = sheet.take(rows), labels[rows]

    measured = features.measurements(sheet, (place for place in free if place != label_at))
    names = [sheet.names[place] for place in measured]
    for name in names:
        sheet.find(name)  # refuses a name that two columns share
    columns = list(measured.values())
    kept = features.informative(names, columns, last=privileged)
    values = stacked([columns[index] for index in kept], len(sheet))
    kept_names = tuple(names[index] for index in kept)
    _report(kept_names, values, labels, privileged)

    def name_at(place: int | None) -> str | None:
        return None if place is None else sheet.names[place]

    table = Table(
        sheet.source,
        kept_names,
        values,
        labels,
        groups=None if group_at is None else _groups(sheet, group_at),
        recordings=recordings(sheet, recording_at),
        privileged=privileged.intersection(kept_names),
        label_column=name_at(label_at),
        recording_column=name_at(recording_at),
        group_column=name_at(group_at),
        full_width=tuple(name for name in names if name not in privileged.difference(kept_names)),
    )
    return _with(table, {role: numbers[rows] for role, numbers in per_row.items()})


def stacked(columns: Sequence[Column], n_rows: int) -> Column:
    return np.column_stack(columns) if columns else np.empty((n_rows, 0))


def recordings(sheet: Sheet, place: int | None) -> Ints:
    if place is None:
        return np.unique(sheet.blocks, return_inverse=True)[1]
    numbers = numbered(sheet.columns[place])
    if sheet.files is None:
        return numbers
    # Each file of a folder may count its recordings from 1.
    return np.unique(numbered(sheet.files) * len(sheet) + numbers, return_inverse=True)[1]


def _groups(sheet: Sheet, place: int) -> Ints:
    if (empty := spell(sheet.columns[place]) == "").any():
        raise LufeError(
            f"Column {quoted(sheet.names[place])} is empty in {sheet.where(int(empty.argmax()))}",
            "Give every row its group",
        )
    return numbered(sheet.columns[place])


def _label_place(sheet: Sheet, label: str | None, free: list[int]) -> int | None:
    if label is not None:
        return sheet.require(label, "labels")
    if sheet.labels is not None and sheet.files is None:
        return None
    place = next((place for name in LABEL_NAMES if (place := sheet.find(name)) in free), None)
    if place is not None:
        log.info(f"Labels come from the column {quoted(sheet.names[place])}")
    elif sheet.labels is not None:
        log.info(f"Labels come from the names in {sheet.source}: {listed(np.unique(sheet.labels))}")
    elif free:
        place = free[-1]
        log.info(
            f"Labels come from the last column, {quoted(sheet.names[place])}; --label names another"
        )
    else:
        raise LufeError(
            f"{sheet.source} has no column left for the labels", "Name one with --label"
        )
    if sheet.header is None:
        log.info(f"{sheet.source} has no header, so its columns are {listed(sheet.names, 3)}")
    return place


def _labels(sheet: Sheet, place: int | None) -> tuple[Strings, str]:
    if place is None:
        assert sheet.labels is not None
        return spell(sheet.labels), sheet.source
    origin = f"Column {quoted(sheet.names[place])} of {sheet.source}"
    return spell(sheet.columns[place], sheet.mark), origin


def _report(names: Sequence[str], values: Column, labels: Strings, hidden: frozenset[str]) -> None:
    if gaps := int(np.isnan(values).sum()):
        columns = counted(int(np.isnan(values).any(axis=0).sum()), "column")
        log.info(f"{counted(gaps, 'empty cell')} in {columns} will be filled, as on the device")
    inputs = [index for index, name in enumerate(names) if name not in hidden]
    features.warn_of_giveaways(
        [names[index] for index in inputs], values[:, inputs] if hidden else values, labels
    )


def _from_sparse(table: Table, ignored: frozenset[str], privileged: frozenset[str]) -> Table:
    if table.labels is None:
        raise LufeError(f"{table.source} has no labels", "Give them as y")
    table = table.take(learnable(table.labels, table.source, table.where))
    kept = [index for index, name in enumerate(table.names) if name not in ignored]
    values = table.values[:, kept]
    if (abs(values.data) > features.LARGEST).any():
        raise LufeError(
            f"{table.source} holds a value that is too large to learn from",
            "Remove infinities and values beyond 3.4e38",
        )
    names = tuple(table.names[index] for index in kept)
    return compact(replace(table, names=names, values=values, privileged=privileged))

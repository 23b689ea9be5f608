"""Training data: which column is the label, and which are features."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data.interpret import features
from lufe_edge.data.interpret.labels import learnable, numbered, spell
from lufe_edge.data.read.cells import Column, texts
from lufe_edge.data.read.formats.frames import to_column
from lufe_edge.data.read.formats.svmlight import compact
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.read.sources import Source, open_source
from lufe_edge.data.table import Table
from lufe_edge.data.words import LABEL_NAMES, counted, fold, listed, nearest_first, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

Globs = str | Iterable[str]


@dataclass(frozen=True)
class _Roles:
    label: str | None
    group: str | None
    recording: str | None
    ignored: frozenset[str]
    privileged: frozenset[str]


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
    return from_arrays(
        source, label, groups=group, recordings=recording, ignore=ignore, privileged=privileged
    )


def from_arrays(
    X: Source,
    y: Any = None,
    *,
    groups: Any = None,
    recordings: Any = None,
    ignore: Globs = (),
    privileged: Globs = (),
) -> Table:
    """Data to train on. `y`, `groups` and `recordings` each name a column or hold one."""
    arguments = {"y": y, "groups": groups, "recordings": recordings}
    label, group, recording = (v if isinstance(v, str) else None for v in arguments.values())
    opened = open_source(X, [label, group, recording])
    given = {
        role: per_row(value, role, len(opened))
        for role, value in arguments.items()
        if value is not None and not isinstance(value, str)
    }
    if "y" in given:
        opened = replace(opened, labels=spell(given.pop("y")))
    ignored = _matching(ignore, opened, "--ignore")
    marked = _matching(privileged, opened, "--privileged") - ignored
    roles = _Roles(label, group, recording, ignored, marked)
    table, rows = (
        _from_sheet(opened, roles) if isinstance(opened, Sheet) else _from_sparse(opened, roles)
    )
    if not set(table.names) - table.privileged:
        raise LufeError(
            f"{table.source} has no numeric column that varies and could be a device's input",
            "Check its separator and its numbers, and what --ignore and --privileged match",
        )
    numbers: dict[str, Any] = {role: numbered(column[rows]) for role, column in given.items()}
    return replace(table, **numbers)


def per_row(values: Any, role: str, n_rows: int) -> Column:
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise LufeError(
            f"{role} has the shape {np.shape(values)}, but the data has {counted(n_rows, 'row')}",
            "Give one value for each row",
        )
    return to_column(values if np.ndim(values) == 1 else np.ravel(values))


def _matching(globs: Globs, opened: Sheet | Table, flag: str) -> frozenset[str]:
    matched: set[str] = set()
    for glob in [globs] if isinstance(globs, str) else map(str, globs):
        if not (found := _matches(glob, opened.names)):
            raise LufeError(
                f"{flag} {quoted(glob)} matches no column of {opened.source}",
                f"Choose among {listed(nearest_first(glob, opened.names))}",
            )
        matched.update(found)
    return frozenset(matched)


def _matches(glob: str, names: Sequence[str]) -> list[str]:
    """The most literal reading wins: `* [mg]` means a unit, and `lab*` spares the label."""
    if glob in names:
        return [glob]
    pattern, folded = fold(glob), {name: fold(name) for name in names}
    others = [name for name in names if folded[name] not in LABEL_NAMES]
    return (
        [name for name in names if folded[name] == pattern]
        or [name for name in others if fnmatchcase(folded[name], pattern.replace("[", "[[]"))]
        or [name for name in others if fnmatchcase(folded[name], pattern)]
    )


def _from_sheet(sheet: Sheet, roles: _Roles) -> tuple[Table, Bools]:
    """The table, and which of the sheet's rows it holds."""
    group = None if roles.group is None else sheet.require(roles.group, "groups")
    recording = None if roles.recording is None else sheet.require(roles.recording, "recordings")
    free = [
        place
        for place, name in enumerate(sheet.names)
        if place not in (group, recording) and name not in roles.ignored
    ]
    inputs = [place for place in free if sheet.names[place] not in roles.privileged]
    label = _label_place(sheet, roles.label, inputs)
    if label is not None and label == group:
        raise LufeError(
            f"Column {quoted(sheet.names[label])} cannot be both the label and the group",
            "Give --group the column of subjects, devices or batches",
        )
    labels, origin = _labels(sheet, label)
    rows = learnable(labels, origin, sheet.where)
    sheet = sheet.take(rows)

    measured = features.measurements(sheet, (place for place in free if place != label))
    kept = features.informative(measured, expendable=roles.privileged)
    table = Table(
        sheet.source,
        tuple(kept),
        stacked([measured[name] for name in kept], len(sheet)),
        labels[rows],
        groups=None if group is None else _groups(sheet, group),
        recordings=recording_numbers(sheet, recording),
        privileged=roles.privileged.intersection(kept),
        label_column=None if label is None else sheet.names[label],
        recording_column=None if recording is None else sheet.names[recording],
        group_column=None if group is None else sheet.names[group],
        full_width=tuple(name for name in measured if name not in roles.privileged),
        stretches=np.cumsum(~rows, dtype=np.int64)[rows],
    )
    features.report_gaps(table)
    features.warn_of_giveaways(table)
    return table, rows


def stacked(columns: Sequence[Floats], n_rows: int) -> Floats:
    return np.column_stack(columns) if columns else np.empty((n_rows, 0))


def recording_numbers(sheet: Sheet, place: int | None) -> Ints:
    if place is None:
        return np.unique(sheet.blocks, return_inverse=True)[1]
    numbers = numbered(sheet.columns[place])
    if sheet.files is None:
        return numbers
    # Each file of a folder may count its recordings from 1.
    return np.unique(numbered(sheet.files) * len(sheet) + numbers, return_inverse=True)[1]


def _groups(sheet: Sheet, place: int) -> Ints:
    if (empty := np.array([not cell.strip() for cell in texts(sheet.columns[place])])).any():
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
    elif len(sheet.columns) == 1:
        raise LufeError(
            f"{sheet.source} has only one column, {quoted(sheet.names[0])}",
            "Give it a column of labels too. If a spreadsheet has put each whole row in one "
            "cell, split them with Text to Columns",
        )
    elif free:
        place = next((p for p in reversed(free) if features.may_be_labels(sheet, p)), free[-1])
        which = "the last column," if place == free[-1] else "the column"
        log.info(f"Labels come from {which} {quoted(sheet.names[place])}; --label names another")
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


def _from_sparse(table: Table, roles: _Roles) -> tuple[Table, Bools]:
    if roles.label or roles.group or roles.recording:
        raise LufeError(
            f"{table.source} has no named columns", "Leave out --label, --group and --recording"
        )
    if table.labels is None:
        raise LufeError(f"{table.source} has no labels", "Give them as y")
    rows = learnable(table.labels, table.source, table.where)
    table = table.keeping(rows)
    kept = [index for index, name in enumerate(table.names) if name not in roles.ignored]
    values = table.values[:, kept]
    if (abs(values.data) > features.LARGEST).any():
        raise LufeError(
            f"{table.source} holds a value that is too large to learn from",
            "Remove infinities and values beyond 3.4e38",
        )
    names = tuple(table.names[index] for index in kept)
    return compact(replace(table, names=names, values=values, privileged=roles.privileged)), rows

"""Training data: which column is the label, and which are features."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lufe_edge.arrays import Bools, Strings
from lufe_edge.data import leaks
from lufe_edge.data.clock import timed
from lufe_edge.data.columns import (
    LARGEST,
    Globs,
    asked_to_keep,
    columns_matching,
    flag_to_use,
    informative,
    likely_group,
    likely_recording,
    measurements,
    readable_rows,
    report_gaps,
    require_groups,
)
from lufe_edge.data.labelling import CLASSES, Classes, Labelling, States
from lufe_edge.data.labels import named_classes, renamed, spell
from lufe_edge.data.options import PLAIN, ReadOptions
from lufe_edge.data.read.cells import numbered
from lufe_edge.data.read.corpora import compact
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.sources import (
    Source,
    channel_names,
    check_label_is_last,
    open_source,
    per_row,
    table_of,
    unfolded,
    with_people_settled,
)
from lufe_edge.data.table import Table
from lufe_edge.data.words import LABEL_NAMES, fold, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Asked:
    label: str | None
    group: str | None
    recording: str | None
    given: frozenset[str]  # "groups" and "recordings", where they come from outside the columns
    labelling: Labelling
    ignored: frozenset[str] = frozenset()
    privileged: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()


def read_table(
    source: Source,
    *,
    label: str | None = None,
    group: str | None = None,
    ignore: Globs = (),
    privileged: Globs = (),
    recording: str | None = None,
    labelling: Labelling = CLASSES,
    options: ReadOptions = PLAIN,
) -> Table:
    """Data to train on. `label`, `group` and `recording` name columns."""
    return from_arrays(
        source,
        label,
        groups=group,
        recordings=recording,
        ignore=ignore,
        privileged=privileged,
        labelling=labelling,
        options=options,
    )


def from_arrays(
    X: Source,
    y: Any = None,
    *,
    groups: Any = None,
    recordings: Any = None,
    ignore: Globs = (),
    privileged: Globs = (),
    labelling: Labelling = CLASSES,
    options: ReadOptions = PLAIN,
) -> Table:
    """Data to train on. `y`, `groups` and `recordings` each name a column or hold one."""
    arguments = {"y": y, "groups": groups, "recordings": recordings}
    label, group, recording = (v if isinstance(v, str) else None for v in arguments.values())
    options = replace(
        options,
        label_column=label or options.label_column,
        group_column=group or options.group_column,
    )
    opened = open_source(X, options.expecting([label, group, recording]))
    given = {
        role: per_row(value, role, len(opened))
        for role, value in arguments.items()
        if value is not None and not isinstance(value, str)
    }
    if "y" in given:
        opened = replace(opened, labels=spell(given.pop("y")))
        if isinstance(opened, Sheet):
            opened = replace(opened, naming=replace(opened.naming, doubt=None))
    roles = _Asked(label, group, recording, frozenset(given), labelling)
    if options.channels is not None:
        opened, roles = _with_samples_as_rows(opened, roles, options.channels, ignore)
        given = {role: np.repeat(column, opened.window or 1) for role, column in given.items()}
    else:
        roles = replace(
            roles, ignored=columns_matching(ignore, opened.names, opened.source, "--ignore")
        )
    if isinstance(opened, Sheet):
        kept = asked_to_keep(opened, options.keep, roles.ignored)
        roles = replace(roles, kept=kept, ignored=roles.ignored - kept)
    marked = columns_matching(privileged, opened.names, opened.source, "--privileged")
    roles = replace(roles, privileged=marked - roles.ignored)
    if isinstance(opened, Sheet):
        table, rows = _from_sheet(opened, roles, options)
    else:
        table, rows = _from_sparse(opened, roles, options)
    if not set(table.names) - table.privileged:
        raise LufeError(
            f"{table.source} has no numeric column that varies and could be a device's input",
            "Check its separator and its numbers, and what --ignore and --privileged match. If a "
            "reading was left out, name it with --keep",
        )
    if "groups" in given:
        numbers, names = numbered(given["groups"][rows])
        table = replace(table, groups=numbers, group_names=names)
    if "recordings" in given:
        numbers, names = numbered(given["recordings"][rows])
        table = replace(table, recordings=numbers, recording_names=names)
    as_read = replace(
        table.as_read,
        line_channels=options.channels,
        path_pattern=None if table.files is None else options.pattern,
        renames=tuple(options.renames.items()),
    )
    return replace(table, as_read=as_read)


def _with_samples_as_rows(
    opened: Sheet | Table, roles: _Asked, channels: int, ignore: Globs
) -> tuple[Sheet, _Asked]:
    """--ignore may name a column of the lines, or one of the channels that they become."""
    if isinstance(opened, Table):
        raise LufeError(f"{opened.source} is sparse, and holds no windows", "Drop --channels")
    names = (*opened.names, *channel_names(min(channels, len(opened.names))))
    ignored = columns_matching(ignore, names, opened.source, "--ignore")
    named = [opened.require(name, "rows' sets") for name in (roles.group, roles.recording) if name]
    named += [p for p, name in enumerate(opened.names) if name in ignored or flag_to_use(name)]
    label = _label_place(opened, roles, sorted(set(range(len(opened.names))) - set(named)))
    if label is not None:
        if roles.label is None:
            check_label_is_last(opened, label, channels)
        _say_where_labels_are(opened, roles, label)
        roles, named = replace(roles, label=opened.names[label]), [*named, label]
    return unfolded(opened, channels, set(named)), replace(roles, ignored=ignored)


def _from_sheet(sheet: Sheet, roles: _Asked, options: ReadOptions) -> tuple[Table, Bools]:
    """The table, and which of the sheet's rows it holds."""
    listed_label, listed_group = (
        name if name and fold(name) in sheet.naming.columns and sheet.find(name) is None else None
        for name in (options.label_column, options.group_column)
    )
    if listed_label:
        sheet = replace(sheet, naming=replace(sheet.naming, is_asked=True))
        roles = replace(roles, label=None)
    if listed_group and sheet.naming.groups:
        sheet = replace(sheet, naming=replace(sheet.naming, groups_are_asked=True))
        roles = replace(roles, group=None)
    elif listed_group:
        raise LufeError(
            f"{sheet.naming.origin} gives some files no {quoted(listed_group)}",
            "Give every file its group",
        )
    group = None if roles.group is None else sheet.require(roles.group, "groups")
    recording = None if roles.recording is None else sheet.require(roles.recording, "recordings")
    free = [
        place
        for place, name in enumerate(sheet.names)
        if place not in (group, recording) and name not in roles.ignored
    ]
    # Their part is settled, so they are not guessed to be labels, groups or recordings.
    settled = roles.privileged | roles.kept
    inputs = [place for place in free if sheet.names[place] not in settled]
    label = _label_place(sheet, roles, inputs)
    if label is None and sheet.naming.doubt:
        raise sheet.naming.doubt
    _say_where_labels_are(sheet, roles, label)
    if label is None and sheet.naming.is_asked:  # a column of other labels is still no feature
        free = [place for place in free if fold(sheet.names[place]) not in LABEL_NAMES]
    if label is not None and label == group:
        raise LufeError(
            f"Column {quoted(sheet.names[label])} cannot be both the label and the group",
            "Give --group the column of subjects, devices or batches",
        )
    readable = np.ones(len(sheet), bool)
    if options.skip_bad_rows:
        readable = readable_rows(sheet, (place for place in free if place != label))
        sheet = sheet.take(readable)
    labels, origin = _labels(sheet, label, roles.labelling)
    labels, rows = _usable(labels, origin, sheet, roles.labelling, options)
    labels = labels if labels is None or rows.all() else labels[rows]
    sheet = sheet.take(rows)

    inputs = [place for place in inputs if place != label]
    classes = labels if roles.labelling.names_sets else None
    if group is not None:
        require_groups(sheet, group)
    elif "groups" not in roles.given and not sheet.naming.groups_are_asked:
        group = sheet.find(options.group_column) if options.group_column else None
        if group not in inputs:
            group = likely_group(sheet, inputs, classes)
    sheet = with_people_settled(sheet, classes, group is not None or "groups" in roles.given)
    is_guessed = bool(sheet.naming.groups) and not sheet.naming.groups_are_asked
    if recording is None and "recordings" not in roles.given:
        recording = likely_recording(sheet, inputs)
    free = [place for place in free if place not in (label, group, recording)]
    measured = measurements(sheet, free, roles.kept)
    sheet = timed(sheet, (place for place in free if sheet.names[place] not in measured))
    is_detector = isinstance(roles.labelling, States)
    kept = informative(
        measured, roles.privileged, classes, roles.kept, watches_constants=is_detector
    )
    table = replace(
        table_of(sheet, {name: measured[name] for name in kept}, group, recording),
        privileged=roles.privileged.intersection(kept),
        stretches=np.cumsum(~rows, dtype=np.int64)[rows],
    ).with_roles(
        label=listed_label if label is None else sheet.names[label],
        group=listed_group if group is None else sheet.names[group],
        group_guessed=is_guessed or (group is not None and roles.group is None),
        kept=roles.kept.intersection(kept),
        full_width=tuple(name for name in measured if name not in roles.privileged),
    )
    if labels is not None:
        table = roles.labelling.attach(table, labels)
    table = leaks.without_leaks(table, measured, is_detector=is_detector)
    report_gaps(map(measured.__getitem__, table.names))
    readable[readable] = rows
    return table, readable


def _label_place(sheet: Sheet, roles: _Asked, free: list[int]) -> int | None:
    if roles.label is not None:
        return sheet.require(roles.label, "labels")
    if sheet.labels is not None and (sheet.files is None or sheet.naming.is_asked):
        return None
    place = next((place for name in LABEL_NAMES if (place := sheet.find(name)) in free), None)
    if place is not None:
        return place
    if sheet.labels is not None:
        return named_classes(sheet, free)
    return roles.labelling.default_column(sheet, free)


def _say_where_labels_are(sheet: Sheet, roles: _Asked, place: int | None) -> None:
    is_in_format = sheet.labels is not None and sheet.files is None and not sheet.naming.origin
    if roles.label is not None or is_in_format:
        return
    if place is not None:
        name, is_last = sheet.names[place], place == len(sheet.names) - 1
        if fold(name) in LABEL_NAMES:
            log.info(f"Labels come from the column {quoted(name)}")
        else:
            which = "the last column," if is_last else "the column"
            log.info(f"Labels come from {which} {quoted(name)}; --label names another")
    elif sheet.labels is not None:
        names = sorted(set(sheet.labels.tolist()) - {""})
        origin = sheet.naming.origin or f"the names in {sheet.source}"
        log.info(f"Labels come from {origin}: {listed(names)}")
    if sheet.header is None and len(sheet.names) > 1:
        log.info(f"{sheet.source} has no header, so its columns are {listed(sheet.names, 3)}")


def _usable(
    labels: Strings | None,
    origin: str,
    data: Sheet | Table,
    labelling: Labelling,
    options: ReadOptions,
) -> tuple[Strings | None, Bools]:
    """The labels as renamed, and the rows to train on."""
    if labels is not None:
        labels = renamed(labels, options.renames, required=[old for old, _ in options.rename])
    if isinstance(labelling, Classes):
        labelling = replace(labelling, apart=options.kept_apart)
    rows = labelling.usable(labels, origin, data.where)
    return labels, np.ones(len(data), bool) if rows is None else rows


def _labels(sheet: Sheet, place: int | None, labelling: Labelling) -> tuple[Strings | None, str]:
    if place is None:
        origin = sheet.naming.origin and f"The column of labels in {sheet.naming.origin}"
        return None if sheet.labels is None else spell(sheet.labels), origin or sheet.source
    origin = f"Column {quoted(sheet.names[place])} of {sheet.source}"
    return labelling.written(sheet, place), origin


def _from_sparse(table: Table, roles: _Asked, options: ReadOptions) -> tuple[Table, Bools]:
    if roles.label or roles.group or roles.recording:
        raise LufeError(
            f"{table.source} has no named columns", "Leave out --label, --group and --recording"
        )
    labels, rows = _usable(table.labels, table.source, table, roles.labelling, options)
    table = replace(table, labels=labels).keeping(rows)
    if table.labels is not None:
        table = roles.labelling.attach(replace(table, labels=None), table.labels)
    kept = [index for index, name in enumerate(table.names) if name not in roles.ignored]
    values = table.values[:, kept]
    if (abs(values.data) > LARGEST).any():
        raise LufeError(
            f"{table.source} holds a value that is too large to learn from",
            "Remove infinities and values beyond 3.4e38",
        )
    names = tuple(table.names[index] for index in kept)
    return compact(replace(table, names=names, values=values, privileged=roles.privileged)), rows

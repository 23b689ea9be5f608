"""What was understood of the data, for the user to check before the search starts."""

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from lufe_edge.data import Table
from lufe_edge.data.timing import hertz
from lufe_edge.data.words import counted, listed, quoted
from lufe_edge.training.options import Options
from lufe_edge.training.sources.choice import holds_samples

_MOST_CLASSES = 12
_PEOPLE = ("subject", "participant", "user", "person", "patient", "speaker", "wearer")


def describe_data(table: Table, options: Options) -> RenderableType:
    if table.as_read.sound_rate:
        return Text(_sounds(table))
    is_signal = holds_samples(table, options, options.like)
    summary = Text(_summary(table, options.rate or table.rate, is_signal))
    if not options.verbose:
        return summary
    lines: list[RenderableType] = [summary, _by_class(table, is_signal)]
    lines.append(f"{'Channels' if is_signal else 'Features'}: {listed(table.names, 8)}")
    if table.clock and table.clock.column:
        doubt = "" if table.clock.stated else ", since nothing names its unit"
        lines.append(
            f"The clock is {quoted(table.clock.column)}, read as {table.clock.unit}{doubt}"
        )
    return Group(*lines)


def groups_counted(count: int, column: str | None) -> str:
    if any(word in (column or "").lower() for word in _PEOPLE):
        return "1 person" if count == 1 else f"{count:,} people"
    return counted(count, "group")


def _summary(table: Table, rate: float | None, is_signal: bool) -> str:
    rows = counted(len(table), "sample" if is_signal else "row")
    if is_signal and table.recordings is not None:
        rows = counted(len(np.unique(table.recordings)), "recording")
    if table.labels is not None:
        classes = np.unique(table.labels).tolist()
        rows += f" of {counted(len(classes), 'class')} ({listed(classes, 4)})"
    if table.groups is not None:
        rows += f" from {groups_counted(len(np.unique(table.groups)), table.roles.group)}"
    columns = counted(len(table.names), "channel" if is_signal else "feature")
    return f"Read {rows}, with {columns}{f' at {hertz(rate)}' if is_signal and rate else ''}."


def _sounds(table: Table) -> str:
    words = counted(len(np.unique(np.asarray(table.recordings))), "recording")
    if table.labels is not None:
        classes = [*filter(None, np.unique(table.labels).tolist())]
        words += f" of {counted(len(classes), 'class')} ({listed(classes, 4)})"
    if table.groups is not None:
        words += f" from {groups_counted(len(np.unique(table.groups)), 'speaker')}"
    return f"Read {words}, at {table.as_read.sound_rate:,} Hz."


def _by_class(table: Table, is_signal: bool) -> Grid:
    grid = Grid(box=None, pad_edge=False)
    grid.add_column("Class" if table.labels is not None else "Data", overflow="fold")
    for heading in "Samples" if is_signal else "Rows", "Recordings", "Rate":
        grid.add_column(heading, justify="right")
    labels = np.full(len(table), "all") if table.labels is None else table.labels
    classes = np.unique(labels).tolist()
    for label in classes[:_MOST_CLASSES]:
        rows = table.keeping(labels == label)
        recordings = 1 if rows.recordings is None else len(np.unique(rows.recordings))
        rate = "-" if rows.rate is None else f"{rows.rate:,.5g} Hz"
        grid.add_row(label, f"{len(rows):,}", f"{recordings:,}", rate)
    if len(classes) > _MOST_CLASSES:
        grid.add_row(f"and {len(classes) - _MOST_CLASSES} more")
    return grid

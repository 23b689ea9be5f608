"""What was understood of the data, for the user to check before the search starts."""

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table as Grid

from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed, quoted

_MOST_CLASSES = 12


def describe_data(table: Table, *, is_signal: bool) -> RenderableType:
    noun = "channel" if is_signal else "feature"
    lines: list[RenderableType] = [_by_class(table, is_signal)]
    lines.append(f"{counted(len(table.names), noun)}: {listed(table.names, 8)}")
    if table.clock and table.clock.column:
        doubt = "" if table.clock.stated else ", since nothing names its unit"
        lines.append(
            f"The clock is {quoted(table.clock.column)}, read as {table.clock.unit}{doubt}"
        )
    return Group(*lines)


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

"""What the user should know about a column's values."""

import logging
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.columns import how_to_keep
from lufe_edge.data.words import argument, counted, listed, quoted
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.wild import wild_rows
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.training.scaling import HUGE, TINY

log = logging.getLogger(__name__)

_MOST_ROWS, _MOST_CELLS = 2000, 2_000_000  # that are looked at
_FEWEST_STEPS = 4  # of a 32-bit float, across a column's usual range
_NAMED = 3  # values of a column, and columns


def unfit_for_floats(table: Table) -> list[str]:
    """The columns that the device's 32-bit floats cannot carry. Says why, and what to do."""
    rows = sample_rows(len(table), min(_MOST_ROWS, max(100, _MOST_CELLS // len(table.names))))
    values = table.take(rows).dense()
    ordered = np.sort(np.where(np.isfinite(values), values, np.nan), axis=0)
    last = np.count_nonzero(~np.isnan(ordered), axis=0) - 1
    places = (np.array([[0.1], [0.5], [0.9]]) * last).round().astype(np.int64)
    low, middle, high = np.take_along_axis(ordered, places, axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    is_lost = (size < TINY) | (np.abs(middle) > HUGE)
    is_lost |= high / 2 - low / 2 < size * np.finfo(np.float32).eps * _FEWEST_STEPS / 4
    lost = [
        column
        for column in np.flatnonzero(is_lost & (low < high))
        if table.names[column] not in table.privileged
        and table.names[column] not in table.roles.kept
    ]
    for column in lost[:_NAMED]:
        why, remedy = _loss(low[column], middle[column], high[column])
        cause = f"The column {quoted(table.names[column])} does not survive a 32-bit float: {why}"
        if len(lost) + len(table.privileged) == len(table.names):
            raise LufeError(cause, remedy)
        log.warning(f"{cause}, so it is left out. {remedy}. {how_to_keep([table.names[column]])}")
    if others := [table.names[column] for column in lost[_NAMED:]]:
        log.warning(f"The same goes for {listed(others)}. {how_to_keep(others)}")
    return [table.names[column] for column in lost]


def without(table: Table, names: Collection[str]) -> Table:
    """A full-width row still has them."""
    if not names:
        return table
    kept = [column for column, name in enumerate(table.names) if name not in names]
    return replace(
        table,
        names=tuple(table.names[column] for column in kept),
        values=table.values[:, kept],
        roles=replace(table.roles, full_width=table.roles.full_width or table.names),
    )


def warn_of_wild_values(table: Table, inputs: tuple[str, ...], strata: Ints) -> None:
    """Names them, in the target and in the columns that a model reads."""
    if table.targets is not None and len(rows := _wild_rows(table.targets, strata)):
        log.warning(
            f"The target has {_far_values(table, table.targets, rows)}. They are not learnt from, "
            "but they do count in the figures. If they are error codes, give them to --missing"
        )
    found = {
        name: _wild_rows(_column(table, name), strata) for name in inputs if name in table.names
    }
    names = [name for name, rows in found.items() if len(rows)]
    for name in names[:_NAMED]:
        far = _far_values(table, _column(table, name), found[name])
        log.warning(
            f"The column {quoted(name)} has {far}. "
            "If they are error codes, give them to --missing, and have your sketch pass NAN"
        )
    if others := names[_NAMED:]:
        log.warning(f"There are such values in {listed(others)} too")


def warn_of_unread_alarms(table: Table, inputs: tuple[str, ...]) -> None:
    if unread := [name for name in table.still if name not in inputs]:
        log.warning(
            f"The model has no room for {listed(unread)}, so it will miss a change there. Raise "
            f"-k or the limits, or leave out settings, as with --ignore {argument(table.still[0])}"
        )


def _far_values(table: Table, values: Floats, rows: Ints) -> str:
    places = ", ".join(f"{values[row]:g} in {table.where(row)}" for row in rows[:_NAMED])
    more = " and others" if len(rows) > _NAMED else ""
    return f"{counted(len(rows), 'value')} far from all the rest: {places}{more}"


def _column(table: Table, name: str) -> Floats:
    return table.dense(np.array([table.names.index(name)]))[:, 0]


def _wild_rows(values: Floats, strata: Ints) -> Ints:
    rows = np.flatnonzero(np.isfinite(values))
    if not len(rows):
        return rows
    known = values[rows].clip(-HUGE, HUGE)
    return rows[wild_rows(known[:, None], strata[rows])]


def _loss(low: float, middle: float, high: float) -> tuple[str, str]:
    if max(abs(low), abs(high)) >= TINY and abs(middle) <= HUGE:
        return (
            f"its values lie near {middle:.7g} but differ by only about {high - low:.2g}",
            f"Subtract {middle:.7g} from it, in the data and in your sketch",
        )
    return (
        f"values such as {max(low, high, key=abs):.2g} are too "
        f"{'large' if abs(middle) > HUGE else 'small'} for the device",
        "Change its unit, in the data and in your sketch",
    )

"""Columns that tell the label without measuring anything, found by their values."""

import logging
from dataclasses import replace
from itertools import compress

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data.standardising import standardised
from lufe_edge.data.table import Table
from lufe_edge.data.words import ENOUGH_TO_JUDGE, listed

log = logging.getLogger(__name__)

_FEWEST_SESSIONS = 4
_SHORTEST_SESSION = 3
_EVEN_STEPS = 0.9  # of a clock's steps lie within a quarter of the usual one
_MOST_COLUMNS = 256  # that are tried together
_MOST_ROWS = 5000
_FEW_VALUES = 8
_ROWS_TO_A_CODE = 5
_SPELT = 0.97  # of each class's rows
_EXACT = 1e-4  # of a sum's variance lies within the classes
_UNIX_TIME = 1e9  # seconds, passed in 2001


def without_identifiers(table: Table) -> Table:
    """Leaves out clocks, counters and session numbers, whatever their names, with a notice."""
    if (table.labels is None and table.targets is None) or len(table) < ENOUGH_TO_JUDGE:
        return table
    left_out: dict[str, list[str]] = {}
    for name, column in zip(table.names, table.values.T, strict=True):
        if name not in table.privileged and (why := _identifies(column, table.labels)):
            left_out.setdefault(why, []).append(name)
    gone = {name for names in left_out.values() for name in names}
    if not gone or gone | table.privileged == set(table.names):
        return table
    for why, names in left_out.items():
        argument = f" {listed(names[:1])}" * why.endswith("--group")
        log.info(f"Left out {listed(names)} ({why}{argument})")
    kept = [name not in gone for name in table.names]
    return replace(table, names=tuple(compress(table.names, kept)), values=table.values[:, kept])


def warn_of_giveaways(table: Table) -> None:
    """What tells the classes apart without fail is more often the label again than a sensor."""
    if len(table) < ENOUGH_TO_JUDGE or not table.names:
        return
    classes = None if table.labels is None else np.unique(table.labels, return_inverse=True)[1]
    names = np.array(table.names)
    free = np.array([name not in table.privileged for name in table.names])
    if classes is not None and (alone := free & _classes_apart(table.values, classes)).any():
        _warn(names[alone], "alone gives the label away")
        free &= ~alone
    faults = np.array([_suspect(column, classes) for column in table.values.T])
    for fault in dict.fromkeys(faults[free & (faults != "")].tolist()):
        _warn(names[free & (faults == fault)], fault)
    free &= faults == ""
    if table.targets is not None and free.any():
        _warn_of_sum(names[free][_adding_up_to(table.targets, table.values[:, free])], "target")
    if classes is None or not free.any():
        return
    rows = np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS]
    values = np.nan_to_num(table.values[rows][:, free])
    together = names[free][_in_code(values, classes[rows]) or _in_a_sum(values, classes[rows])]
    if len(together) == 1:
        _warn(together, "marks a class")
    else:
        _warn_of_sum(together, "label")


def _warn_of_sum(names: Strings, what: str) -> None:
    if len(names) == 1:
        _warn(names, f"alone gives the {what} away")
    elif len(names):
        log.warning(
            f"Together, {listed(names.tolist())} give the {what} away. If the device will not "
            "measure them, leave them out with --ignore"
        )


def _warn(names: Strings, fault: str) -> None:
    log.warning(
        f"{'Each of ' * (len(names) > 1)}{listed(names.tolist())} {fault}. If the device will not "
        "measure it, leave it out with --ignore"
    )


def _identifies(column: Floats, labels: Strings | None) -> str | None:
    """Only what is surely no reading, since nothing brings a column back."""
    steps = np.diff(column)
    is_count = (column == np.round(column)).all() or column.min() > _UNIX_TIME
    if is_count and (steps > 0).all() and _are_even(steps):
        return "it rises in even steps, like a clock or a counter"
    if labels is None or not _could_number_sessions(column):
        return None
    moves, label_changes = steps[steps != 0], labels[1:] != labels[:-1]
    one_stretch_each = len(moves) + 1 == len(np.unique(column))
    in_step = steps[label_changes].all() and len(moves) >= len(np.unique(labels))
    if one_stretch_each and in_step and (label_changes.sum() >= 3 or (moves == 1).all()):
        return "it looks like a session's number; to keep each session whole, add --group"
    return None


def _are_even(steps: Floats) -> bool:
    usual = np.median(steps)
    return bool(usual and np.mean(abs(steps - usual) <= abs(usual) / 4) >= _EVEN_STEPS)


def _could_number_sessions(column: Floats) -> bool:
    if not (column == np.round(column)).all():
        return False
    return _FEWEST_SESSIONS <= len(np.unique(column)) <= len(column) / _SHORTEST_SESSION


def _classes_apart(values: Floats, classes: Ints) -> Bools:
    """The columns in which no two classes overlap."""
    parts = (values[classes == each] for each in range(classes.max() + 1))
    extremes = [(np.fmin.reduce(rows), np.fmax.reduce(rows)) for rows in parts]
    lows, highs = np.sort(extremes, axis=0).swapaxes(0, 1)
    return np.asarray((highs[:-1] < lows[1:]).all(axis=0))


def _suspect(column: Floats, classes: Ints | None) -> str:
    """What an identifier does, though a sensor might too; empty if nothing."""
    steps = np.diff(column)
    one_way = (steps >= 0).all() or (steps <= 0).all()
    if _are_even(steps) or (one_way and np.count_nonzero(steps) >= _FEWEST_SESSIONS - 1):
        return "runs one way, like a clock or a counter"
    if classes is None or not _could_number_sessions(column):
        return ""
    by_value = np.argsort(column, kind="stable")
    class_changes = np.diff(classes[by_value]) != 0
    if np.diff(column[by_value])[class_changes].all() and class_changes.sum() > classes.max() + 1:
        return "has each of its values in one class only, like an identifier for --group"
    return ""


def _in_code(values: Floats, classes: Ints) -> list[int]:
    """Columns of a few values each, whose combinations each mean one class."""
    few = np.flatnonzero((np.diff(np.sort(values, axis=0), axis=0) != 0).sum(axis=0) < _FEW_VALUES)
    digits = {
        place: np.unique(values[:, place], return_inverse=True)[1]
        for place in few[:_MOST_COLUMNS].tolist()
    }

    def codes(places: list[int]) -> Ints:
        code = np.zeros(len(values), np.int64)
        for place in places:
            code = np.unique(code * _FEW_VALUES + digits[place], return_inverse=True)[1]
        return code

    def shares_spelt(places: list[int]) -> Floats:
        """Of each class, the rows whose code is commoner in it than in any other class."""
        code, sizes = codes(places), np.bincount(classes).clip(min=1)
        shares = np.zeros((code.max() + 1, len(sizes)))
        np.add.at(shares, (code, classes), 1 / sizes[classes])
        return np.asarray(np.bincount(classes, shares.argmax(axis=1)[code] == classes) / sizes)

    # A column that is only one class's mark is as much a leak as those that are needed.
    told = {place: shares_spelt([place]).mean() for place in digits}
    marks = [place for place in digits if _is_mark(digits[place], classes)]
    needed = sorted(digits, key=lambda place: -told[place])[: 2 * _FEW_VALUES]
    if shares_spelt(needed).min() < _SPELT:
        return marks
    for place in reversed(needed.copy()):
        if shares_spelt(fewer := [each for each in needed if each != place]).min() >= _SPELT:
            needed = fewer
    is_code = codes(needed).max() < len(values) / _ROWS_TO_A_CODE
    return sorted({*marks, *(needed if is_code else ())})


def _is_mark(digits: Ints, classes: Ints) -> bool:
    """Whether each class keeps to one value, and not all to the same."""
    counts = np.zeros((classes.max() + 1, _FEW_VALUES))
    np.add.at(counts, (classes, digits), 1)
    steady = (counts.max(axis=1) >= _SPELT * counts.sum(axis=1)).all()
    return bool(steady and np.ptp(counts.argmax(axis=1)))


def _in_a_sum(values: Floats, classes: Ints) -> list[int]:
    """Columns of which a weighted sum differs between the classes, and never within one."""
    if not 1 < values.shape[1] <= min(_MOST_COLUMNS, len(values) / 3):
        return []
    basis, sizes, directions = np.linalg.svd(standardised(values), full_matrices=False)
    rank = int((sizes > 1e-6 * sizes[0]).sum())
    members = classes[:, None] == np.unique(classes)
    members = members / np.sqrt(members.sum(axis=0))
    sums, between, _ = np.linalg.svd(basis[:, :rank].T @ members, full_matrices=False)
    weights = abs((directions[:rank].T / sizes[:rank]) @ sums[:, between**2 > 1 - _EXACT])
    return list(np.flatnonzero((weights > 0.05 * weights.max(axis=0)).any(axis=1)).tolist())


def _adding_up_to(targets: Floats, values: Floats) -> list[int]:
    """The columns of which the target is an exact weighted sum, such as itself in another unit."""
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_ROWS]
    both = np.column_stack([np.nan_to_num(values[rows], posinf=0, neginf=0), targets[rows]])
    both -= both.mean(axis=0)
    both /= np.where(both.any(axis=0), both.std(axis=0), 1)
    likely = np.argsort(-np.abs(both[:, -1] @ both[:, :-1]))[: min(_MOST_COLUMNS, len(rows) // 4)]
    weights = np.linalg.lstsq(both[:, likely], both[:, -1])[0]
    if (both[:, likely] @ weights - both[:, -1]).var() > _EXACT**2:
        return []
    return sorted(likely[weights**2 > _EXACT].tolist())

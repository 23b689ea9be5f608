"""Columns that tell the label without measuring anything, found by their values."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data.columns import how_to_keep
from lufe_edge.data.standardising import standardised
from lufe_edge.data.table import Table
from lufe_edge.data.words import ENOUGH_TO_JUDGE, argument, listed, words_in

log = logging.getLogger(__name__)

_FEWEST_SESSIONS = 4
_SHORTEST_SESSION = 3
_EVEN_STEPS = 0.9  # of a clock's steps lie within a quarter of the usual one
_MOST_COLUMNS = 256  # that are tried together
_COLUMNS_AT_ONCE = 8
_MOST_ROWS = 5000
_FEW_VALUES = 8
_ROWS_TO_A_CODE = 5
_SPELT = 0.97  # of each class's rows
_TOLD = 0.9  # of the rows that have a class's value lie in the classes that keep to it
_MOST_DECIMALS = 6
_LABEL_WORDS = {"label", "class", "target", "truth", "anomaly", "fault", "faulty"}
_EXACT = 1e-4  # of a sum's variance lies within the classes
_UNIX_TIME = 1e9  # seconds, passed in 2001
_SESSION = "a session's number; to keep each session whole, add --group"


def without_leaks(table: Table, keep: frozenset[str], *, is_detector: bool) -> Table:
    """Leaves out counters, session numbers and copies of the label, whatever their names."""
    if len(table) < ENOUGH_TO_JUDGE:
        return table
    left_out: dict[str, list[str]] = {}
    for name, why in zip(table.names, _leaks(table, is_detector), strict=True):
        if why and name not in table.privileged and name not in keep:
            left_out.setdefault(why, []).append(name)
    gone = {name for names in left_out.values() for name in names}
    if not gone or gone | table.privileged == set(table.names):  # with no other, they are meant
        return table
    for why, names in left_out.items():
        group = f" {argument(names[0])}" * why.endswith("--group")
        log.info(f"Left out {listed(names)} ({why}{group}). {how_to_keep(names)}")
    kept = [name not in gone for name in table.names]
    return replace(table, names=tuple(compress(table.names, kept)), values=table.values[:, kept])


def _leaks(table: Table, is_detector: bool) -> list[str | None]:
    """For each column, why it is no reading; None if it may be one."""
    classes = None if table.labels is None else np.unique(table.labels, return_inverse=True)[1]
    spelt = np.zeros(len(table.names), bool)
    if classes is not None:
        spelt = _spelling(table.values, classes)
    elif table.targets is not None:
        spelt = _target_again(table.values, table.targets)

    def leak(name: str, column: Floats, is_spelt: bool) -> str | None:
        if why := _identifies(column, table.labels):
            return why
        if is_detector:
            steps = np.diff(column[~np.isnan(column)])
            if (steps >= 0).all() and np.count_nonzero(steps) >= ENOUGH_TO_JUDGE:
                return "it only rises, like a total, so every later reading would raise an alarm"
            # A switch that moves only in a fault spells the label too, and is the best alarm.
            is_spelt = is_spelt and not _LABEL_WORDS.isdisjoint(words_in(name))
        elif not is_spelt and classes is not None and _numbers_sessions(column, classes):
            return f"it has each of its values in one class only, like {_SESSION}"
        return f"it spells the {'target' if classes is None else 'label'}" if is_spelt else None

    return list(map(leak, table.names, _by_column(table.values), spelt.tolist()))


def _spelling(values: Floats, classes: Ints) -> Bools:
    """The columns in which each class keeps to one value, and not all to the same.

    A sensor has noise, so however far apart it sets the classes, it is not among them.
    """
    usual, sizes, strays = [], [], []
    for each in np.flatnonzero(np.bincount(classes) >= _ROWS_TO_A_CODE):
        rows = np.sort(values[classes == each], axis=0)
        sizes.append(np.count_nonzero(~np.isnan(rows), axis=0))
        usual.append(np.take_along_axis(rows, sizes[-1][None] // 2, axis=0)[0])
        strays.append(sizes[-1] - (rows == usual[-1]).sum(axis=0))
    if not usual:
        return np.zeros(values.shape[1], bool)
    codes = np.where(np.array(sizes) >= _ROWS_TO_A_CODE, usual, np.nan)
    spelt: Bools = (np.array(strays) <= (1 - _SPELT) * np.array(sizes)).all(axis=0)
    spelt &= np.fmin.reduce(codes) < np.fmax.reduce(codes)
    for place in np.flatnonzero(spelt):
        own, column = codes[:, place], values[:, place]
        right = np.array(sizes)[:, place] - np.array(strays)[:, place]
        spelt[place] = all(right[own == c].sum() >= _TOLD * np.sum(column == c) for c in own)
    return spelt


def _target_again(values: Floats, targets: Floats) -> Bools:
    """The columns that are the target in another unit, to the last digit that they show."""
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_ROWS]
    values, target = values[rows], standardised(targets[rows, None])[:, 0]
    centred = values - values.mean(axis=0)
    errors, spread = centred - np.outer(target, target @ centred / len(rows)), values.std(axis=0)
    spread *= np.ptp(values, axis=0) > 0  # or it is only rounding
    again: Bools = errors.std(axis=0) < _EXACT * spread
    for place in np.flatnonzero(~again & (errors.std(axis=0) < 0.01 * spread)):
        column = values[:, place]
        shown = (n for n in range(_MOST_DECIMALS) if (column.round(n) == column).all())
        # Whole numbers may be a quiet converter's, which errs by no more than rounding does.
        if decimals := next(shown, 0):
            again[place] = abs(errors[:, place]).max() <= 0.65 * 10.0**-decimals
    return again


def warn_of_giveaways(table: Table, keep: frozenset[str]) -> None:
    """Of what may be the label again or a clock, but may as well be a good sensor."""
    if len(table) < ENOUGH_TO_JUDGE or not table.names:
        return
    classes = None if table.labels is None else np.unique(table.labels, return_inverse=True)[1]
    names = np.array(table.names)
    free = ~np.isin(names, [*table.privileged, *keep])
    if classes is not None and (alone := free & _classes_apart(table.values, classes)).any():
        _warn(names[alone], "alone gives the label away")
        free &= ~alone
    if (one_way := free & list(map(_runs_one_way, _by_column(table.values)))).any():
        _warn(names[one_way], "runs one way, like a clock or a counter")
        free &= ~one_way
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
        return f"it looks like {_SESSION}"
    return None


def _by_column(values: Floats) -> Iterator[Floats]:
    """Each column, side by side in memory, where it is several times quicker to work on."""
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        yield from values[:, start : start + _COLUMNS_AT_ONCE].copy().T.copy()


def _are_even(steps: Floats) -> bool:
    if max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) < _EVEN_STEPS * len(steps):
        return False  # which spares most columns the median
    usual = np.median(steps)
    return bool(usual and np.mean(abs(steps - usual) <= abs(usual) / 4) >= _EVEN_STEPS)


def _could_number_sessions(column: Floats) -> bool:
    if column[0] != np.round(column[0]) or not (column == np.round(column)).all():
        return False
    return _FEWEST_SESSIONS <= len(np.unique(column)) <= len(column) / _SHORTEST_SESSION


def _classes_apart(values: Floats, classes: Ints) -> Bools:
    """The columns in which no two classes overlap."""
    parts = (values[classes == each] for each in range(classes.max() + 1))
    extremes = [(np.fmin.reduce(rows), np.fmax.reduce(rows)) for rows in parts]
    lows, highs = np.sort(extremes, axis=0).swapaxes(0, 1)
    return np.asarray((highs[:-1] < lows[1:]).all(axis=0))


def _runs_one_way(column: Floats) -> bool:
    steps = np.diff(column)
    one_way = (steps >= 0).all() or (steps <= 0).all()
    return _are_even(steps) or bool(one_way and np.count_nonzero(steps) >= _FEWEST_SESSIONS - 1)


def _numbers_sessions(column: Floats, classes: Ints) -> bool:
    """Whatever the rows' order: each value has one class, and the classes take turns."""
    if not _could_number_sessions(column):
        return False
    by_value = np.argsort(column, kind="stable")
    changes = np.diff(classes[by_value]) != 0
    return bool(np.diff(column[by_value])[changes].all() and changes.sum() > classes.max() + 1)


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

"""Columns that tell the label without measuring anything, found by their values."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data.clock import EVEN_STEPS, are_even
from lufe_edge.data.columns import how_to_keep
from lufe_edge.data.labels import classes_of
from lufe_edge.data.standardising import standardised
from lufe_edge.data.table import Table
from lufe_edge.data.words import ENOUGH_TO_JUDGE, argument, listed, words_in

log = logging.getLogger(__name__)


_FEWEST_SESSIONS = 4
_SHORTEST_SESSION = 3
_MOST_COLUMNS = 256  # that are tried together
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


def without_leaks(table: Table, columns: Mapping[str, Floats], *, is_detector: bool) -> Table:
    """Leaves out counters, session numbers and copies of the label, and warns of the doubtful.

    `columns` holds the table's own, each in one piece, where it is far quicker to work on.
    """
    if len(table) < ENOUGH_TO_JUDGE:
        return table
    classes = None if table.labels is None else classes_of(table.labels)[1]
    settled = table.privileged | table.roles.kept
    left_out: dict[str, list[str]] = {}
    for name, is_spelt in zip(table.names, _spelt(table, classes), strict=True):
        why = (
            None if name in settled else _leak(name, columns[name], classes, is_spelt, is_detector)
        )
        if why:
            left_out.setdefault(why, []).append(name)
    gone = {name for names in left_out.values() for name in names}
    if gone and gone | table.privileged != set(table.names):  # with no other, they are meant
        for why, names in left_out.items():
            group = f" {argument(names[0])}" * why.endswith("--group")
            log.info(f"Left out {listed(names)} ({why}{group}). {how_to_keep(names)}")
        kept = [name not in gone for name in table.names]
        names_kept = tuple(compress(table.names, kept))
        table = replace(table, names=names_kept, values=table.values[:, kept])
    free = {name: columns[name] for name in table.names if name not in settled}
    _warn_of_giveaways(table, free, classes, is_detector)
    return table


def _leak(
    name: str, column: Floats, classes: Ints | None, is_spelt: bool, is_detector: bool
) -> str | None:
    """Why the column is no reading; None if it may be one."""
    if why := _identifies(column, classes):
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


def _spelt(table: Table, classes: Ints | None) -> Bools:
    """The columns that are the target again, or in which each class keeps to one value.

    A sensor has noise, so however far apart it sets the classes, it is not among them.
    """
    spelt = np.zeros(len(table.names), bool)
    if classes is None:
        return spelt if table.targets is None else _target_again(table.values, table.targets)
    # Most columns show too many values in their first rows alone.
    most = int((1 - _SPELT) * len(table)) + _ROWS_TO_A_CODE * int(classes.max() + 1)
    for place in np.flatnonzero(_n_values(table.values[: 2 * most]) <= most):
        spelt[place] = _spells(table.values[:, place], classes)
    return spelt


def _some_rows(n_rows: int) -> Ints:
    return np.random.default_rng(0).permutation(n_rows)[:_MOST_ROWS]


def _n_values(values: Floats) -> Ints:
    return np.asarray(1 + (np.diff(np.sort(values.T), axis=1) > 0).sum(axis=1))


def _spells(column: Floats, classes: Ints) -> bool:
    right: Counter[float] = Counter()  # by each class's usual value, its rows that have it
    for each in np.flatnonzero(np.bincount(classes) >= _ROWS_TO_A_CODE):
        own = column[classes == each]
        if len(own := np.sort(own[~np.isnan(own)])):
            count = int(np.sum(own == (usual := float(own[len(own) // 2]))))
            if len(own) - count > (1 - _SPELT) * len(own):
                return False
            right[usual] += count * (len(own) >= _ROWS_TO_A_CODE)
    return len(+right) > 1 and all(n >= _TOLD * np.sum(column == c) for c, n in (+right).items())


def _target_again(values: Floats, targets: Floats) -> Bools:
    """The columns that are the target in another unit, to the last digit that they show."""
    rows = _some_rows(len(values))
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


def _warn_of_giveaways(
    table: Table, free: dict[str, Floats], classes: Ints | None, is_detector: bool
) -> None:
    """Of what may be the label again or a clock, but may as well be a good sensor."""

    def warn(found: list[str], fault: str) -> None:
        if found:
            log.warning(
                f"{'Each of ' * (len(found) > 1)}{listed(found)} {fault}. If the device will not "
                "measure it, leave it out with --ignore"
            )
        for name in found:
            del free[name]

    if classes is not None and not is_detector:  # such a sensor is a detector's best alarm
        members = [np.flatnonzero(classes == each) for each in range(classes.max() + 1)]
        warn([n for n, c in free.items() if _are_apart(c, members)], "alone gives the label away")
    warn(
        [n for n, c in free.items() if _runs_one_way(c)], "runs one way, like a clock or a counter"
    )
    if not free or (classes is None and table.targets is None):
        return
    rows = _some_rows(len(table))
    values = np.array([column[rows] for column in free.values()]).T
    values[np.isnan(values)] = 0
    if classes is not None:
        places = _in_code(values, classes[rows]) or _in_a_sum(values, classes[rows])
    elif table.targets is not None:
        places = _adding_up_to(table.targets[rows], values)
    together = [list(free)[place] for place in places]
    if len(together) > 1:
        log.warning(
            f"Together, {listed(together)} give the {'target' if classes is None else 'label'} "
            "away. If the device will not measure them, leave them out with --ignore"
        )
    else:
        warn(together, "alone gives the target away" if classes is None else "marks a class")


def _identifies(column: Floats, classes: Ints | None) -> str | None:
    if column[1] > column[0] and (column[1:] > column[:-1]).all():
        is_count = (column == np.round(column)).all() or column[0] > _UNIX_TIME
        if is_count and are_even(np.diff(column)):
            return "it rises in even steps, like a clock or a counter"
    if classes is None or not _could_number_sessions(column):
        return None
    steps = np.diff(column)
    moves, label_changes = steps[steps != 0], classes[1:] != classes[:-1]
    one_stretch_each = len(moves) + 1 == len(np.unique(column))
    in_step = steps[label_changes].all() and len(moves) > classes.max()
    if one_stretch_each and in_step and (label_changes.sum() >= 3 or (moves == 1).all()):
        return f"it looks like {_SESSION}"
    return None


def _could_number_sessions(column: Floats) -> bool:
    if column[0] != np.round(column[0]) or not (column == np.round(column)).all():
        return False
    return _FEWEST_SESSIONS <= len(np.unique(column)) <= len(column) / _SHORTEST_SESSION


def _are_apart(column: Floats, members: list[Ints]) -> bool:
    """Whether no two classes overlap."""
    spans: list[tuple[float, float]] = []
    for rows in members:
        low, high = np.fmin.reduce(own := column[rows]), np.fmax.reduce(own)
        if not all(high < start or end < low for start, end in spans):
            return False
        spans.append((low, high))
    return True


def _runs_one_way(column: Floats) -> bool:
    later, earlier = column[1:], column[:-1]
    up, down = np.count_nonzero(later > earlier), np.count_nonzero(later < earlier)
    if not min(up, down) and up + down >= _FEWEST_SESSIONS - 1 and not np.isnan(column).any():
        return True
    if max(up, down) < EVEN_STEPS * len(later) or np.isnan(column).any():
        return False
    return are_even(later - earlier if up > down else earlier - later)


def _numbers_sessions(column: Floats, classes: Ints) -> bool:
    """Whatever the rows' order: each value has one class, and the classes take turns."""
    if not _could_number_sessions(column):
        return False
    by_value = np.argsort(column, kind="stable")
    changes = np.diff(classes[by_value]) != 0
    return bool(np.diff(column[by_value])[changes].all() and changes.sum() > classes.max() + 1)


def _in_code(values: Floats, classes: Ints) -> list[int]:
    """Columns of a few values each, whose combinations each mean one class."""
    few = np.flatnonzero(_n_values(values[:100]) <= _FEW_VALUES)
    few = few[_n_values(values[:, few]) <= _FEW_VALUES]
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
    values = standardised(values)
    squares, directions = np.linalg.eigh(values.T @ values)
    has_spread = squares > 1e-12 * squares[-1]
    whitening = directions[:, has_spread] / np.sqrt(squares[has_spread])
    members = np.unique(classes)[:, None] == classes
    totals = members @ values / np.sqrt(members.sum(axis=1, keepdims=True))
    sums, between, _ = np.linalg.svd((totals @ whitening).T, full_matrices=False)
    weights = abs(whitening @ sums[:, between**2 > 1 - _EXACT])
    return list(np.flatnonzero((weights > 0.05 * weights.max(axis=0)).any(axis=1)).tolist())


def _adding_up_to(targets: Floats, values: Floats) -> list[int]:
    """The columns of which the target is an exact weighted sum, such as itself in another unit."""
    both = standardised(np.column_stack([values, targets]))
    likely = np.argsort(-np.abs(both[:, -1] @ both[:, :-1]))[: min(_MOST_COLUMNS, len(both) // 4)]
    weights = np.linalg.lstsq(both[:, likely], both[:, -1])[0]
    if (both[:, likely] @ weights - both[:, -1]).var() > _EXACT**2:
        return []
    return sorted(likely[weights**2 > _EXACT].tolist())

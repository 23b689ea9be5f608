"""Which columns come from one sensor, and which few sensors serve a model best."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import takewhile

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.errors import LufeError
from lufe_edge.training.examples import Examples
from lufe_edge.training.scaling import fit_scaling

Judge = Callable[[Floats, Examples, Floats, Examples], float]
"""A quick score of some scaled columns: from the rows to learn from, then those to test on."""

Sensors = dict[str, tuple[str, ...]]
"""The columns of each, by its name."""

Axes = tuple[int, int, int]

# The axis in acc_x, aX, gyroy, "A_X [mg]" or x_acc.
_AXIS = re.compile(r"[xyz](?![a-z])|(?<![a-z])[xyz](?=[^a-z])|^[xyz]", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_NO_SENSOR = re.compile(
    r"[xyz]|(log)?(mean|avg|median|std|sd|var|min|max|range|rms|mad|iqr|energy|skew|kurt)(osis|ness)?",
    re.IGNORECASE,
)

_FOLDS, _ROWS, _KNEE_ROWS = 4, 1500, 150  # on which sensors are compared
MOST_SENSORS, _MOST_RETRIED = 1000, 12


def three_axis_sensors(channels: Sequence[str]) -> dict[Axes, str]:
    """Channels whose names differ only in an x, a y and a z, with what the names share."""
    found: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(channels):
        for axis in _AXIS.finditer(name):
            found[name[: axis.start()], name[axis.end() :]][axis[0].lower()] = index
    return {
        (axes["x"], axes["y"], axes["z"]): before.rstrip("_-. ") + after.lstrip("_-.")
        for (before, after), axes in found.items()
        if len(axes) == 3
    }


def sensors_of(columns: Sequence[str], *, are_channels: bool) -> Sensors:
    """Three axes are one sensor. So are the columns of a table that share a prefix."""
    stems = list(columns if are_channels else map(_prefix, columns))
    distinct = list(dict.fromkeys(stems))
    triples = {distinct[i]: axes for axes in three_axis_sensors(distinct) for i in axes}
    members: dict[str | Axes, list[str]] = defaultdict(list)
    for column, stem in zip(columns, stems, strict=True):
        members[triples.get(stem, stem)].append(column)
    shared, found = three_axis_sensors(distinct), dict[str, tuple[str, ...]]()
    for key, own in members.items():
        name = own[0] if len(own) == 1 else key if isinstance(key, str) else shared[key]
        # What ax, ay and az share is too short to be known by.
        is_clear = len(own) == 1 or (len(name) > 1 and name not in found and name not in columns)
        found[name if is_clear else "/".join(own[:3])] = tuple(own)
    return found


def read_by(inputs: Collection[str], sensors: Sensors) -> tuple[str, ...]:
    """The sensors that any of these columns come from."""
    return tuple(name for name, columns in sensors.items() if not set(columns).isdisjoint(inputs))


def _prefix(column: str) -> str:
    """Up to an axis or a statistic, as in left_acc_x_mean; or else up to its last word."""
    words = list(_WORD.finditer(column))
    first = next((n for n, word in enumerate(words) if not _NO_SENSOR.fullmatch(word[0])), 0)
    own = list(takewhile(lambda word: not _NO_SENSOR.fullmatch(word[0]), words[first:]))
    if first == 0 and len(own) == len(words) > 1 and not own[-1][0].isdigit():
        own.pop()
    if len(own) > 1 and own[-1][0].lower() in ("magnitude", "norm"):
        own.pop()
    return column[own[0].start() : own[-1].end()] if own else column


def best_first(
    sensors: Sensors,
    reads: Mapping[int, Collection[str]],
    needed: Collection[str],
    rows: Examples,
    judge: Judge,
    count: int,
    *,
    seed: int,
    overlap: int,
) -> list[str]:
    """Those with the `needed` columns; then, one at a time, that with which `judge` does best.

    `reads` gives the columns of the readings that each selectable feature is made from.
    """
    owner = {column: name for name, columns in sensors.items() for column in columns}
    uses = {feature: {owner[column] for column in read} for feature, read in reads.items()}
    usable = set().union(*uses.values())
    if len(usable) > MOST_SENSORS:
        raise LufeError(
            f"The columns' names make {len(usable):,} sensors; the limit is {MOST_SENSORS:,}",
            "Give the columns of one sensor a prefix, as in acc_mean and acc_std, or use -k",
        )
    rows = rows.sample(_ROWS, seed)
    values = rows.values(np.array(list(reads)))
    X = fit_scaling(values, rows.splitter.strata, _KNEE_ROWS).apply(values)
    folds = rows.splitter.folds(_FOLDS, seed) or rows.splitter.folds_in_order(_FOLDS, overlap)
    sides = [(fold, *rows.split(fold)) for fold in folds]

    def score(names: set[str]) -> float:
        own = X[:, [used <= names for used in uses.values()]]
        return sum(judge(own[f.train], train, own[f.test], test) for f, train, test in sides)

    chosen = list(read_by(needed, sensors))
    gains = {name: np.inf for name in sensors if name in usable and name not in chosen}
    reached = 0.0
    while len(chosen) < count and gains:
        # A sensor seldom adds more than it would have before, so only the leaders are tried again.
        leaders = sorted(gains, key=gains.__getitem__, reverse=True)
        tried = leaders if np.isinf(gains[leaders[0]]) else leaders[:_MOST_RETRIED]
        gains |= {name: score({*chosen, name}) - reached for name in tried}
        chosen.append(best := max(tried, key=gains.__getitem__))
        reached += gains.pop(best)
    return chosen

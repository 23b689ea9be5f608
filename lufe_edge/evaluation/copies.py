"""Finding rows that repeat other rows, exactly or nearly."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import poisson
from sklearn.neighbors import NearestNeighbors

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.standardising import standardised

_MOST_COLUMNS = 1024
_MOST_CELLS = 20_000_000
_NEAR = 0.25  # of the distance to the next row that is no copy
_FAIRLY_NEAR = 0.4  # the same, once it is known that there are near copies
_MOST_NEAR_COPIES = 24  # of one row
_MOST_ROWS_SEARCHED = 20_000  # in a larger stratum only exact copies are found
_PROBES = 300
_WIDTH = 24
_FEWEST_ORIGINALS = 5
_COMMON_READING = 10  # times the usual number of copies: a sensor at rest, not a pasted row
_EXACT_SHARE, _NEAR_SHARE = 0.02, 0.075  # of a stratum's rows, beyond those that chance explains
_SIGNIFICANCE = 0.002
_SOME_CHANCE = 0.2  # expected, even where the shuffles show none
_FEWEST_DISTINCT, _OWN_VALUES = 4, 0.8  # rows; and the share of them with a value of their own
_VALUES_OF_A_RECORDING = 32  # different ones, which two groups do not share in order by chance
_MOST_SHUFFLES, _ROWS_SHUFFLED = 10, 1000


def telling_columns(table: Table) -> Ints:
    """Those that a model may read. Of too many, the ones that are least often zero."""
    columns = np.flatnonzero([name not in table.privileged for name in table.names])
    most = min(_MOST_COLUMNS, max(8, _MOST_CELLS // len(table)))
    if len(columns) <= most:
        return columns
    filled = np.ravel((table.values != 0).sum(axis=0))[columns]
    return np.sort(columns[np.argsort(-filled, kind="stable")[:most]])


def originals(table: Table, strata: Ints) -> Ints:
    """For each row, the first row that it is a copy of, or its own number.

    Coarse readings repeat by chance, and keeping those apart would understate the accuracy. So
    a stratum has copies only if it repeats itself far more than with its columns shuffled,
    or if the whole table is a few fine readings over and over.
    """
    first = np.arange(len(table))
    values = _readings(table)
    are_few = _are_few_and_fine(values)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        found = _originals(values[rows])
        if are_few and np.array_equal(found, np.arange(len(rows))):
            found = _first_equal(values[rows])
        first[rows] = rows[found]
    return first


def sharing_recordings(table: Table, groups: Ints) -> Ints:
    """Pairs of groups, of which one holds an exact copy of a stretch of the other's rows."""
    values = _readings(table)
    first = _first_equal(values)
    # What a group repeats by itself is a sensor at rest.
    _, places, counts = np.unique(
        first * (groups.max() + 1) + groups, return_inverse=True, return_counts=True
    )
    rows = np.flatnonzero((groups != groups[first]) & (counts[places] == 1))
    pairs = np.column_stack([groups[rows], groups[first[rows]]])
    steps = np.diff(np.column_stack([rows, first[rows], pairs]), axis=0)
    stretches = np.split(np.arange(len(rows)), np.flatnonzero((steps != (1, 1, 0, 0)).any(1)) + 1)
    telling = (s for s in stretches if len(s) * values.shape[1] >= _VALUES_OF_A_RECORDING)
    return pairs[
        [s[0] for s in telling if len(np.unique(values[rows[s]])) >= _VALUES_OF_A_RECORDING]
    ]


def repeated_in(test: Table, train: Table) -> Bools:
    """Which rows of `test` are copies of rows of `train`; none, if chance explains them."""
    seen, unseen = np.split(_readings(train, test), [len(train)])
    equal = _among(unseen, seen)
    beyond_chance = equal.mean() > 2 * _among(unseen, _shuffled(seen)).mean() + _EXACT_SHARE
    near = _originals(np.vstack([seen, unseen]))[len(seen) :] < len(seen)
    return np.asarray(equal & beyond_chance | near & ~equal)


def nearest_in(rows: Table, others: Table) -> Ints:
    """For each of `rows`, the place of the one among `others` that it most resembles."""
    known, asked = np.split(standardised(_readings(others, rows)), [len(others)])
    search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(known)
    return np.asarray(search.kneighbors(asked, return_distance=False)[:, 0])


def _readings(*tables: Table) -> Floats:
    """The tables' rows one after another, with each empty cell at its column's mean."""
    columns = telling_columns(tables[0])
    values = np.vstack([table.dense(columns) for table in tables])
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / known.sum(axis=0).clip(min=1)
    return np.where(known, values, means)


def _are_few_and_fine(values: Floats) -> bool:
    """Rows that repeat by chance are coarse, so they share values with the rows that differ."""
    distinct, counts = np.unique(_first_equal(values), return_counts=True)
    if len(distinct) < _FEWEST_DISTINCT or np.median(counts) < 2:
        return False
    levels = np.array([len(np.unique(column)) for column in values[distinct].T])
    return bool(np.sum(levels > _OWN_VALUES * len(distinct)) >= max(2, np.sum(levels > 1) / 2))


def _originals(values: Floats) -> Ints:
    own = np.arange(len(values))
    first = _first_equal(values) if _beyond_chance(_equal_rows, values, _EXACT_SHARE) else own
    distinct = np.flatnonzero(first == own)
    searched = 2 * _FEWEST_ORIGINALS <= len(distinct) <= _MOST_ROWS_SEARCHED
    if searched and _beyond_chance(_near_pairs, values[distinct], _NEAR_SHARE):
        first = distinct[_first_near(values[distinct])][np.searchsorted(distinct, first)]
    sizes = np.bincount(first)
    if np.count_nonzero(sizes) < _FEWEST_ORIGINALS:
        return own
    return np.where(sizes[first] > _COMMON_READING * np.median(sizes[sizes > 0]), own, first)


def _beyond_chance(count: Callable[[Floats], float], values: Floats, least_share: float) -> bool:
    if (found := count(values)) <= least_share * len(values):
        return False
    seeds = range(min(_MOST_SHUFFLES, 1 + _ROWS_SHUFFLED // len(values)))
    # Columns that go together make more coincidences than shuffled ones do.
    expected = 2 * np.mean([count(_shuffled(values, seed)) for seed in seeds]) + _SOME_CHANCE
    is_many = found - expected > least_share * len(values)
    return bool(is_many and poisson.sf(found - 1, expected) < _SIGNIFICANCE)


def _equal_rows(values: Floats) -> float:
    return len(values) - len(np.unique(_first_equal(values)))


def _first_equal(values: Floats) -> Ints:
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(row.tobytes(), place) for place, row in enumerate(values)])


def _among(rows: Floats, others: Floats) -> Bools:
    return np.asarray(_first_equal(np.vstack([others, rows]))[len(others) :] < len(others))


def _near_pairs(values: Floats) -> float:
    """Half of the rows that have a near copy, estimated from a sample."""
    probes = np.random.default_rng(0).permutation(len(values))[:_PROBES]
    return float(_near_copies(_projected(values), probes, _NEAR)[1][:, 1].mean() * len(values) / 2)


def _first_near(values: Floats) -> Ints:
    points = _projected(values)
    neighbours, is_copy = _near_copies(points, np.arange(len(points)), _FAIRLY_NEAR)
    rows, places = np.nonzero(is_copy)
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, places])), (len(points),) * 2)
    cluster = connected_components(links, directed=False)[1]
    return np.asarray(np.unique(cluster, return_index=True)[1][cluster])


def _near_copies(points: Floats, rows: Ints, near: float) -> tuple[Ints, Bools]:
    """Each row's nearest points, itself first, and which come before a leap in distance."""
    count = min(_MOST_NEAR_COPIES, len(points) // _FEWEST_ORIGINALS) + 1
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points)
    distances, neighbours = search.kneighbors(points[rows])
    leaps = distances[:, :-1] < near * distances[:, 1:]
    return neighbours, np.logical_or.accumulate(leaps[:, ::-1], axis=1)[:, ::-1]


def _projected(values: Floats) -> Floats:
    """Standardised, and narrow enough to search quickly. A random projection keeps distances."""
    points = standardised(values)
    if points.shape[1] > _WIDTH:
        points = points @ np.random.default_rng(0).standard_normal((points.shape[1], _WIDTH))
    return np.asarray(points)


def _shuffled(values: Floats, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).permuted(values, axis=0)

"""Whether rows resemble their neighbours in time, and how far the resemblance reaches."""

import numpy as np
from scipy import fft, stats

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.evaluation.copies import telling_columns

_RESEMBLES = 0.3  # a rank correlation between neighbours
_FADED = 0.15
_FALSE_ALARMS = 0.002  # of tables with independent rows
_MOST_CELLS = 1_000_000
_FEWEST_ROWS_JUDGED = 2000
_DRIFT_BLOCKS = 8
_DRIFT_SHARE = 0.7  # of a column's variance within the strata


def time_order(table: Table, strata: Ints) -> tuple[Ints, int]:
    """The rows in order of time, and for how many rows they resemble each other: 0 if not at all.

    A clock may start again within a file, and a file may have been sorted or shuffled. So both
    the file's order and the clock's are tried, and the one with more resemblance is taken.
    """
    recordings = np.zeros(len(table)) if table.recordings is None else table.recordings
    orders = [np.argsort(recordings, kind="stable")]
    if table.times is not None:
        by_clock = np.lexsort((table.times, recordings))
        orders += [] if np.array_equal(by_clock, orders[0]) else [by_clock]
    columns = telling_columns(table)
    judged = max(_FEWEST_ROWS_JUDGED, _MOST_CELLS // max(1, len(columns)))
    reaches = [
        _reach(table.take(order[:judged]).dense(columns), strata[order[:judged]])
        for order in orders
    ]
    return orders[int(np.argmax(reaches))], max(reaches)


def drifts_slowly(values: Floats, strata: Ints) -> Bools:
    """The columns that, within a stratum, mostly move between one eighth of it and the next."""
    residuals = _residuals(values, strata)
    slow = np.zeros(values.shape[1])
    for rows in np.split(residuals, np.cumsum(np.bincount(strata))[:-1]):
        if len(rows) >= 4 * _DRIFT_BLOCKS:
            slow += sum(b.sum(axis=0) ** 2 / len(b) for b in np.array_split(rows, _DRIFT_BLOCKS))
    return np.asarray(slow > _DRIFT_SHARE * len(values))


def _reach(values: Floats, strata: Ints) -> int:
    residuals = _residuals(values, strata)
    products = residuals[1:] * residuals[:-1]
    # Many columns may each show too little to be sure of, so their mean is tested too.
    alike = _beyond_chance(products)
    if not alike.any():
        if not _beyond_chance(products.mean(axis=1, keepdims=True)).all():
            return 0
        alike = products.mean(axis=0) > _RESEMBLES
    spectrum = fft.rfft(residuals[:, alike], 2 * len(residuals), axis=0)
    correlation = fft.irfft(abs(spectrum) ** 2, axis=0)[: len(residuals)] / len(residuals)
    return int((correlation < _FADED).argmax(axis=0).max())


def _beyond_chance(products: Floats) -> Bools:
    """Scaled by the products' own spread, the test holds for columns that are mostly zero too."""
    total, spread = products.sum(axis=0), np.sqrt((products**2).sum(axis=0))
    sure = total > stats.norm.isf(_FALSE_ALARMS / max(1, products.shape[1])) * spread
    return np.asarray(sure & (total > _RESEMBLES * len(products)))


def _residuals(values: Floats, strata: Ints) -> Floats:
    """Ranks within each stratum in turn, with a mean of 0 and a variance of 1.

    Rows that are merely sorted by stratum then look as independent as they are.
    """
    parts = []
    for stratum in np.unique(strata):
        ranks = stats.rankdata(np.nan_to_num(values[strata == stratum], nan=np.inf), axis=0)
        parts.append((ranks - ranks.mean(axis=0)) / len(ranks))
    residuals = np.vstack(parts)
    spread = residuals.std(axis=0)
    return np.asarray(residuals / np.where(spread > 0, spread, 1))

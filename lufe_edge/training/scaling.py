"""Each input's fill value, curve, centre and range, learnt from training rows."""

import math

import numpy as np
from scipy.special import chdtrc

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.evaluation.wild import tame_range
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.multiclass import class_means
from lufe_edge.model import Scaling
from lufe_edge.model.conversion import compand

# Gaps that are evidence: a beacon that is not heard says where the device is not.


_BY_CHANCE = 0.002
_LEAST_EXPLAINED = 0.05  # the share of a column's gaps' variance that the classes must explain
_MARGIN = 0.25  # of the readings' range, between the last of them and the fill


def telling_fills(values: Floats, absent: Bools, strata: Ints) -> Floats:
    """For each column whose gaps tell the class, a value outside its range. NaN for the others.

    Whatever `values` holds where a cell is `absent` must lie within its column's range.
    """
    fills = np.full(values.shape[1], np.nan)
    columns = np.flatnonzero(absent.any(axis=0) & ~absent.all(axis=0))
    classes, strata = np.unique(strata, return_inverse=True)
    if not len(columns) or len(classes) < 2:
        return fills
    values, gaps = values[:, columns], absent[:, columns].astype(float)
    in_class = class_means(gaps, strata)[strata]
    explained = in_class.var(axis=0) / gaps.var(axis=0)  # times the rows, this is chi-squared
    by_chance = chdtrc(len(classes) - 1, len(gaps) * explained)
    tells = (explained >= _LEAST_EXPLAINED) & (by_chance < _BY_CHANCE)

    # A class that often lacks a reading is near the end at which readings stop.
    heard = 1 - gaps
    centred = values - np.average(values, axis=0, weights=heard)
    stops_high = (centred * in_class * heard).sum(axis=0) > 0
    low, high = values.min(axis=0), values.max(axis=0)
    margin = _MARGIN * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    fills[columns[tells]] = np.where(stops_high, high + margin, low - margin)[tells]
    return fills


# Each input's fill value, curve, centre and range, learnt from training rows.


_KNEES = (2, 1 / 2, 1 / 8)  # as multiples of a typical value
_CURVE_PRICE = 0.05  # the log-likelihood per row by which a curve must beat a straight line
_OUTLIERS = 0.005  # the share of values, at each end, that has no say in the range
_REACH = 6  # standard deviations
_HEADROOM = 1.25
CURVED_REACH = 7.99  # doublings; the device holds no more
_CURVED_HEADROOM = 0.5
KNEE_ROWS = 1000  # by which each column's curve is chosen
_LEAST_CURVED_SPREAD = 0.2  # doublings; the device's steps are too coarse for less
TINY, HUGE = 1e-30, 1e30  # the sizes that the device's conversion can work with


def fit_scaling(values: Floats, strata: Ints, knee_rows: int = KNEE_ROWS) -> Scaling:
    """Scale to unit variance. Wild values and outliers saturate, and do not use up the range."""
    finite = np.where(np.abs(values) < HUGE, values, np.nan)
    fill = _median(finite, default=0)
    filled = np.where(np.isnan(finite), fill, finite)
    filled = filled.clip(*tame_range(filled, strata))
    outside = telling_fills(filled, np.isnan(values), strata)
    fill = np.where(np.isnan(outside), fill, outside)
    filled = np.where(np.isnan(values) & ~np.isnan(outside), outside, filled)
    trimmed = _trimmed(filled)
    judged = sample_rows(len(values), knee_rows)
    knee = _within_reach(_best_knees(trimmed[judged], strata[judged]), trimmed)
    curved, trimmed = compand(filled, knee), compand(trimmed, knee)

    centre, spread = trimmed.mean(axis=0), trimmed.std(axis=0)
    # The device holds few doublings, so a lopsided column's centre moves to keep both ends in.
    room = CURVED_REACH - _CURVED_HEADROOM
    moved = centre.clip(trimmed.max(axis=0) - room, trimmed.min(axis=0) + room)
    centre = np.where(knee > 0, moved, centre)
    # Differences that the device's floats cannot hold are no differences.
    varies = np.ptp(trimmed.astype(np.float32), axis=0) > TINY
    usual, furthest = (np.abs(part - centre).max(axis=0) for part in (trimmed, curved))
    reach = np.minimum(_HEADROOM * furthest, np.maximum(_REACH * spread, usual))
    reach = np.where(knee > 0, reach.clip(max=CURVED_REACH), reach)
    return Scaling(
        fill=fill,
        knee=knee,
        centre=centre,
        reach=np.where(varies, reach, 1),
        scale=np.divide(1, spread, out=np.zeros_like(spread), where=varies),
    )


def _median(values: Floats, default: float) -> Floats:
    """Of each column's numbers. `np.nanmedian` is many times slower on a wide table."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    middles = np.take_along_axis(np.sort(values, axis=0), np.array([counts - 1, counts]) // 2, 0)
    return np.where(counts > 0, middles.mean(axis=0), default)


def _trimmed(values: Floats) -> Floats:
    """With the extremes pulled in, except in a column that holds nothing else."""
    ordered = np.sort(values, axis=0)
    n_outliers = min(math.ceil(_OUTLIERS * len(values)), len(values) // 10)
    low, high = ordered[n_outliers], ordered[-1 - n_outliers]
    return np.where(low < high, values.clip(low, high), values)


def _within_reach(knee: Floats, values: Floats) -> Floats:
    """Raised until the device can hold all of each column's doublings."""
    ends = np.array([values.min(axis=0), values.max(axis=0)])
    while True:
        doublings = np.ptp(compand(ends, knee), axis=0)
        too_many = (knee > 0) & (doublings > 2 * (CURVED_REACH - _CURVED_HEADROOM))
        if not too_many.any():
            return knee
        knee = np.where(too_many, 2 * knee, knee)


def _best_knees(values: Floats, labels: Ints) -> Floats:
    """For each column, the curve under which the classes look most like equal bells (Box-Cox)."""
    size = np.abs(values)
    typical = 2 ** np.round(np.log2(_median(np.where(size > TINY, size, np.nan), default=1)))
    knees: list[Floats] = [np.zeros_like(typical), *(typical * multiple for multiple in _KNEES)]

    def likelihood(knee: Floats) -> Floats:
        curved = compand(values, knee)
        within = (curved - class_means(curved, labels)[labels]).var(axis=0)
        with np.errstate(divide="ignore"):
            fit = -np.log(within + 1e-6 * curved.var(axis=0)) / 2
        if not knee.any():
            return np.asarray(fit + _CURVE_PRICE)
        doublings = np.floor(np.abs(curved) - 1).clip(min=0).mean(axis=0)
        log_slope = -np.log(knee) - doublings * math.log(2)
        return np.where(curved.std(axis=0) < _LEAST_CURVED_SPREAD, -np.inf, fit + log_slope)

    return np.asarray(np.choose(np.argmax([likelihood(knee) for knee in knees], axis=0), knees))

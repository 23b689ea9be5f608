"""Gaps that are evidence: a beacon that is not heard says where the device is not."""

import numpy as np
from scipy.special import chdtrc

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.learn.multiclass import class_means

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

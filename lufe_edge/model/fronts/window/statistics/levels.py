"""Where a signal lies, how far it spreads, and how it follows another.

An average is left multiplied by the number of samples: the input scaling absorbs the factor, and
the chip is spared a division.
"""

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.model.fronts.window.statistics.arithmetic import (
    logarithm,
    products,
    ratio,
    root,
    rounded_mean,
    scatter,
)
from lufe_edge.model.fronts.window.statistics.statistic import Excerpt, Statistic


def _relative_mean(e: Excerpt) -> Ints:
    return np.asarray(e.x.sum(axis=1) - e.x.shape[1] * rounded_mean(e.whole))


def _log_std(e: Excerpt) -> Ints:
    # One sample step is added to the spread, so that a still channel is no outlier.
    return logarithm(scatter(e.x, e.x) + e.x.shape[1] ** 2 - 1)


def _correlation(e: Excerpt) -> Ints:
    """Of x with y as it was `lag` samples earlier. Every lag is divided by the same spreads."""
    n = e.x.shape[1]
    # One sample step is added to each spread, so that a still channel gives zero, not noise.
    spreads = (root(scatter(e.x, e.x)) + n) * (root(scatter(e.y, e.y)) + n)
    return ratio(scatter(e.x[:, e.lag :], e.y[:, : n - e.lag]), spreads)


STATISTICS = {
    "mean": Statistic("level", lambda e: e.x.sum(axis=1)),
    "relative_mean": Statistic("order", _relative_mean),
    "mean_abs": Statistic("level", lambda e: np.abs(e.x).sum(axis=1)),
    "rms": Statistic("level", lambda e: root(e.x.shape[1] * products(e.x, e.x))),
    "std": Statistic("spread", lambda e: root(scatter(e.x, e.x))),
    "log_std": Statistic("spread", _log_std),
    "corr": Statistic("relation", _correlation, ("part", "lag"), n_tracks=2),
}

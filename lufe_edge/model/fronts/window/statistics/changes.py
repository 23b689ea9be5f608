"""How a signal moves from one sample to a later one."""

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.model.fronts.window.statistics.statistic import Excerpt, Statistic


def _steps(x: Ints, lag: int) -> Ints:
    return x[:, lag:] - x[:, : x.shape[1] - lag]


def _sign_changes(x: Ints) -> Ints:
    return np.asarray(np.diff(x < 0, axis=1).sum(axis=1))


def _slope(e: Excerpt) -> Ints:
    """The least-squares slope, times `n * (n**2 - 1) / 6`."""
    n = e.x.shape[1]
    return e.x @ np.arange(1 - n, n, 2)


def _bends(e: Excerpt) -> Ints:
    return np.asarray((_steps(_steps(e.x, e.lag), e.lag) < 0).sum(axis=1))


STATISTICS = {
    "mean_abs_diff": Statistic("spread", lambda e: np.abs(np.diff(e.x)).sum(axis=1)),
    "drift": Statistic("order", lambda e: e.x[:, -1] - e.x[:, 0]),
    "slope": Statistic("order", _slope, longest=512),
    "crossings": Statistic("shape", lambda e: _sign_changes(e.x)),
    "turns": Statistic("shape", lambda e: _sign_changes(np.diff(e.x))),
    "falls": Statistic("shape", lambda e: (_steps(e.x, e.lag) < 0).sum(axis=1), ("part", "lag")),
    "bends": Statistic("shape", _bends, ("part", "lag")),
}

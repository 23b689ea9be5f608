"""A signal's highest and lowest samples, and when they first came."""

import numpy as np

from lufe_edge.model.fronts.window.statistics.statistic import Statistic

STATISTICS = {
    "min": Statistic("level", lambda e: e.x.min(axis=1)),
    "max": Statistic("level", lambda e: e.x.max(axis=1)),
    "range": Statistic("spread", lambda e: np.ptp(e.x, axis=1)),
    "max_abs_diff": Statistic("spread", lambda e: np.abs(np.diff(e.x)).max(axis=1)),
    "time_of_min": Statistic("order", lambda e: e.x.argmin(axis=1)),
    "time_of_max": Statistic("order", lambda e: e.x.argmax(axis=1)),
}

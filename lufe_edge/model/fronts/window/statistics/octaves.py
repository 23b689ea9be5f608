"""The strength of a signal in five octaves, from Haar details, which take no multiplication."""

from functools import partial

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.model.fronts.window.statistics.arithmetic import root
from lufe_edge.model.fronts.window.statistics.statistic import Excerpt, Statistic

LEVELS = {f"band{level}": level for level in range(1, 6)}  # level 1 is the highest octave


def _octave(e: Excerpt, level: int) -> Ints:
    n_windows, n = e.x.shape
    blocks = e.x[:, : n >> level << level].reshape(n_windows, n >> level, 1 << level)
    details = blocks @ np.repeat([1, -1], 1 << (level - 1))
    return root(n * np.square(details).sum(axis=1))


STATISTICS = {
    name: Statistic("band", partial(_octave, level=n), (), octave=(0.5 / 2**n, 1 / 2**n))
    for name, n in LEVELS.items()
}

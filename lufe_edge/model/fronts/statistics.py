"""The statistics of a window, each defined in integers that the C runtime repeats exactly.

An average is left multiplied by the window's length: the input scaling absorbs the factor, and the
chip is spared a division. Each statistic sees a sample once, so a few running values can stand in
for the window.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.model.rounding import nearest

CORRELATION_ONE = 4096


def root(values: Ints) -> Ints:
    """The square root of the leading 4 bytes, rounded: within 0.5, or 1 part in 8,000."""
    dropped = sum(values >= 1 << bits for bits in (32, 40, 48, 56))
    return nearest(np.sqrt(values >> 8 * dropped)) << 4 * dropped


def _scatter(x: Ints, y: Ints) -> Ints:
    """The covariance, times the square of the window's length."""
    return np.asarray(x.shape[1] * (x * y).sum(axis=1) - x.sum(axis=1) * y.sum(axis=1))


def _std(x: Ints) -> Ints:
    return root(_scatter(x, x))


def _correlation(x: Ints, y: Ints) -> Ints:
    # One sample step is added to each spread, so that a still channel gives zero, not noise.
    spreads = (_std(x) + x.shape[1]) * (_std(y) + x.shape[1])
    scatter = _scatter(x, y)
    size = (np.abs(scatter) * CORRELATION_ONE + spreads // 2) // spreads
    return np.asarray(np.sign(scatter) * size, dtype=np.int64)


def _sign_changes(x: Ints) -> Ints:
    return np.asarray(np.diff(x < 0, axis=1).sum(axis=1))


def _band(x: Ints, level: int) -> Ints:
    """The root of the energy in one octave, from Haar details. Level 1 is the highest octave."""
    n_blocks = x.shape[1] >> level
    halves = x[:, : n_blocks << level].reshape(len(x), n_blocks, 2, 1 << (level - 1)).sum(axis=3)
    return root(x.shape[1] * np.square(halves[..., 0] - halves[..., 1]).sum(axis=1))


@dataclass(frozen=True)
class Statistic:
    compute: Callable[..., Ints]  # takes a windows x samples array for each of its tracks
    narrow: int  # the 32-bit running values that the device keeps
    wide: int = 0  # and the 64-bit ones
    n_tracks: int = 1
    min_window: int = 2


STATISTICS = {
    "mean": Statistic(lambda x: x.sum(axis=1), 1),
    "std": Statistic(_std, 1, 1),
    "min": Statistic(lambda x: x.min(axis=1), 1),
    "max": Statistic(lambda x: x.max(axis=1), 1),
    "range": Statistic(lambda x: np.ptp(x, axis=1), 2),
    "rms": Statistic(lambda x: root(x.shape[1] * np.square(x).sum(axis=1)), 0, 1),
    "mean_abs": Statistic(lambda x: np.abs(x).sum(axis=1), 1),
    "mean_abs_diff": Statistic(lambda x: np.abs(np.diff(x)).sum(axis=1), 2),
    "max_abs_diff": Statistic(lambda x: np.abs(np.diff(x)).max(axis=1), 2),
    "drift": Statistic(lambda x: x[:, -1] - x[:, 0], 2),
    "crossings": Statistic(_sign_changes, 2),
    "turns": Statistic(lambda x: _sign_changes(np.diff(x)), 3),
    "corr": Statistic(_correlation, 2, 3, n_tracks=2),
    **{
        f"band{level}": Statistic(partial(_band, level=level), 1, 1, min_window=1 << level)
        for level in range(1, 6)
    },
}

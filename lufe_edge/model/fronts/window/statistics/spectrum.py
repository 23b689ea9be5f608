"""A window's power spectrum by Welch's method, in exact integers.

Each frame's transform is a plain sum of samples times a table of cosines, with no rounding on the
way. The order of the sums is therefore free, and the device gets the same bits whether it folds a
stored frame or adds to single bins as the samples arrive. An FFT would round at every stage. The
Hann taper and the removal of the frame's mean are applied to the bins, where they too are exact.
"""

from functools import cache

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.fronts.window.statistics.arithmetic import logarithm, ratio
from lufe_edge.model.fronts.window.statistics.statistic import Excerpt, Statistic
from lufe_edge.model.rounding import nearest

FRAMES = (8, 16, 32, 64, 128, 256)  # the lengths that a frame can have
COSINES = nearest(127 * np.cos(2 * np.pi * np.arange(256) / 256))
_DROPPED_BITS = 8  # of each bin before it is squared, so that a window's power fits 48 bits


def frame_starts(window: int, frame: int) -> range:
    """As many frames as best fill the window, evenly spaced. They overlap or leave small gaps."""
    count = (window + frame // 2) // frame
    stride = (window - frame) // (count - 1) if count > 1 else frame
    return range(0, count * stride, stride)


def powers(x: Ints, frame: int) -> Ints:
    """The power in bins 1 to `frame / 2` of each row, summed over its frames."""
    members = np.array(frame_starts(x.shape[1], frame))[:, None] + np.arange(frame)
    # No sum passes 2**30, so float64 is exact, and BLAS does the work.
    parts = x[:, members].reshape(-1, frame).astype(np.float64) @ _tapered_transform(frame)
    sizes = np.abs(parts).astype(np.int64) >> _DROPPED_BITS
    return np.asarray(np.square(sizes).reshape(len(x), -1, frame // 2).sum(axis=1))


@cache
def _tapered_transform(frame: int) -> Floats:
    """Samples x (the real parts of bins 1 to `frame / 2`, then their imaginary parts)."""
    angles = np.outer(np.arange(frame), np.arange(frame // 2 + 2)) * (256 // frame)
    plain = COSINES[np.array([angles, angles + 64]) % 256]
    plain[..., 0] = 0
    tapered = 2 * plain[..., 1:-1] - plain[..., :-2] - plain[..., 2:]
    return np.hstack(tuple(tapered)).astype(np.float64)


def _centroid(e: Excerpt) -> Ints:
    """Like the peak, it is counted from the feature's first bin."""
    return ratio(e.powers @ np.arange(e.powers.shape[1]), e.powers.sum(axis=1) + 1)


def _flatness(e: Excerpt) -> Ints:
    n = e.powers.shape[1]
    log_of_mean = logarithm(e.powers.sum(axis=1) + n - 1) - logarithm(np.array(n - 1))
    return np.asarray(logarithm(e.powers).sum(axis=1) // n - log_of_mean)


STATISTICS = {
    "power": Statistic("band", lambda e: logarithm(e.powers.sum(axis=1)), ("bins",)),
    "peak_frequency": Statistic("shape", lambda e: e.powers.argmax(axis=1), ("bins",)),
    "centroid": Statistic("shape", _centroid, ("bins",)),
    "flatness": Statistic("shape", _flatness, ("bins",)),
}

"""The statistics of a window, in integers that the C repeats exactly.

An average is left multiplied by the number of samples: the input scaling absorbs the factor, and
the chip is spared a division.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.fronts.kernels import Responses
from lufe_edge.model.rounding import nearest

MAX_WINDOW = 4096  # with SAMPLE_LIMIT, keeps features within 32 bits and their workings within 64
SAMPLE_LIMIT = 8191

Aspect = Literal["level", "spread", "band", "shape", "order", "relation", "pattern"]
"""What a statistic tells: where the signal lies, how strong it is, how strong at some frequencies,
its form whatever its strength, what came before what, how it follows another, or whether a pattern
comes anywhere in it."""

Setting = Literal["part", "lag", "bins", "kernel"]


@dataclass(frozen=True)
class Excerpt:
    """What one feature reads. Every array has a row for each window."""

    x: Ints  # the samples of its first track, in its part of the window
    y: Ints  # the same of its last track
    whole: Ints  # the first track over the whole window
    lag: int
    powers: Ints  # in each of its frequency bins
    responses: Responses  # of its kernel, at each place
    threshold: int  # of its kernel


@dataclass(frozen=True)
class Statistic:
    aspect: Aspect
    compute: Callable[[Excerpt], Ints]
    settings: tuple[Setting, ...] = ("part",)  # that a feature may give it
    n_tracks: int = 1
    longest: int = MAX_WINDOW  # the most samples on which it cannot overflow
    octave: tuple[float, float] | None = None  # that it always listens to, in cycles a sample


# The arithmetic that statistics share.

OCTAVE = 256  # what a logarithm gains when its argument doubles
RATIO_ONE = 4096  # a feature that is a ratio has this value at 1.0


def root(values: Ints) -> Ints:
    """The square root of the leading 4 bytes, rounded: within 0.5, or 1 part in 8,000."""
    dropped = sum(values >= 1 << bits for bits in (32, 40, 48, 56))
    return nearest(np.sqrt(values >> 8 * dropped)) << 4 * dropped


def logarithm(values: Ints) -> Ints:
    """`256 * log2(1 + values)`, within 5. The values are not negative, and may be unsigned."""
    whole = values.astype(np.uint64) + np.uint64(1)
    # A float holds 53 bits, so those that could round the leading nine are cleared first.
    fraction, length = np.frexp(np.where(whole >> 53, whole >> 11 << 11, whole).astype(np.float64))
    line = (fraction * 512).astype(np.int64) - 256
    bulge = (line * (255 - line) >> 8) * 90 >> 8
    return np.asarray(OCTAVE * (length - 1) + line + bulge, np.int64)


def scatter(x: Ints, y: Ints) -> Ints:
    """The covariance of each row, times the square of its length."""
    return np.asarray(x.shape[1] * products(x, y) - x.sum(axis=1) * y.sum(axis=1))


def products(x: Ints, y: Ints) -> Ints:
    return np.asarray(np.einsum("ij,ij->i", x, y))


def ratio(above: Ints, below: Ints) -> Ints:
    """`4096 * above / below`, rounded. Both lose low bytes until the product fits."""
    size = np.abs(above)
    dropped = 8 * sum(size >= 1 << bits for bits in (50, 58))
    size, below = size >> dropped, below >> dropped
    return np.asarray(np.sign(above) * ((size * RATIO_ONE + below // 2) // below))


def rounded_mean(x: Ints) -> Ints:
    """Of each row, with halves going up."""
    return np.asarray((x.sum(axis=1) + x.shape[1] // 2) // x.shape[1])


# Where a signal lies, how far it spreads, and how it follows another.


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


# How it moves from one sample to a later one.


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


# How lopsided and how spiky it is. Each takes the samples less their rounded mean, and adds one
# squared sample step to the variance, so that a still channel divides by no zero.

_LONGEST_MOMENT = 2048  # fourth powers of more samples could pass 64 bits


def _centred(e: Excerpt) -> tuple[Ints, Ints, int]:
    """The samples, their number times their variance, and their number."""
    x, n = e.x - rounded_mean(e.x)[:, None], e.x.shape[1]
    return x, products(x, x) + n, n


def _crest(e: Excerpt) -> Ints:
    x, squares, n = _centred(e)
    return logarithm(n * np.abs(x).max(axis=1) ** 2 + n - 1) - logarithm(squares - 1)


def _skewness(e: Excerpt) -> Ints:
    x, squares, n = _centred(e)
    return ratio(n * products(x * x, x), squares * root(n * squares))


def _kurtosis(e: Excerpt) -> Ints:
    x, squares, n = _centred(e)
    fourths = np.square((x * x).astype(np.uint64)).sum(axis=1) + np.uint64(n - 1)
    return logarithm(fourths) + logarithm(np.array(n - 1)) - 2 * logarithm(squares - 1)


# Its strength in five octaves, from Haar details, which take no multiplication.

LEVELS = {f"band{level}": level for level in range(1, 6)}  # level 1 is the highest octave


def _octave(e: Excerpt, level: int) -> Ints:
    n_windows, n = e.x.shape
    blocks = e.x[:, : n >> level << level].reshape(n_windows, n >> level, 1 << level)
    details = blocks @ np.repeat([1, -1], 1 << (level - 1))
    return root(n * np.square(details).sum(axis=1))


# Its power spectrum by Welch's method. Each frame's transform is a plain sum of samples times a
# table of cosines, with no rounding on the way. The order of the sums is therefore free, and the
# device gets the same bits whether it folds a stored frame or adds to single bins as the samples
# arrive. An FFT would round at every stage. The Hann taper and the removal of the frame's mean are
# applied to the bins, where they too are exact.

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


def _kernel_count(e: Excerpt) -> Ints:
    return np.asarray((e.responses > e.threshold).sum(axis=1, dtype=np.int16))


STATISTICS = {
    "mean": Statistic("level", lambda e: e.x.sum(axis=1)),
    "relative_mean": Statistic("order", _relative_mean),
    "mean_abs": Statistic("level", lambda e: np.abs(e.x).sum(axis=1)),
    "rms": Statistic("level", lambda e: root(e.x.shape[1] * products(e.x, e.x))),
    "std": Statistic("spread", lambda e: root(scatter(e.x, e.x))),
    "log_std": Statistic("spread", _log_std),
    "corr": Statistic("relation", _correlation, ("part", "lag"), n_tracks=2),
    "mean_abs_diff": Statistic("spread", lambda e: np.abs(np.diff(e.x)).sum(axis=1)),
    "drift": Statistic("order", lambda e: e.x[:, -1] - e.x[:, 0]),
    "slope": Statistic("order", _slope, longest=512),
    "crossings": Statistic("shape", lambda e: _sign_changes(e.x)),
    "turns": Statistic("shape", lambda e: _sign_changes(np.diff(e.x))),
    "falls": Statistic("shape", lambda e: (_steps(e.x, e.lag) < 0).sum(axis=1), ("part", "lag")),
    "bends": Statistic("shape", _bends, ("part", "lag")),
    "min": Statistic("level", lambda e: e.x.min(axis=1)),
    "max": Statistic("level", lambda e: e.x.max(axis=1)),
    "range": Statistic("spread", lambda e: np.ptp(e.x, axis=1)),
    "max_abs_diff": Statistic("spread", lambda e: np.abs(np.diff(e.x)).max(axis=1)),
    "time_of_min": Statistic("order", lambda e: e.x.argmin(axis=1)),
    "time_of_max": Statistic("order", lambda e: e.x.argmax(axis=1)),
    "crest": Statistic("shape", _crest),
    "skewness": Statistic("shape", _skewness, longest=_LONGEST_MOMENT),
    "kurtosis": Statistic("shape", _kurtosis, longest=_LONGEST_MOMENT),
    **{
        name: Statistic("band", partial(_octave, level=n), (), octave=(0.5 / 2**n, 1 / 2**n))
        for name, n in LEVELS.items()
    },
    "power": Statistic("band", lambda e: logarithm(e.powers.sum(axis=1)), ("bins",)),
    "peak_frequency": Statistic("shape", lambda e: e.powers.argmax(axis=1), ("bins",)),
    "centroid": Statistic("shape", _centroid, ("bins",)),
    "flatness": Statistic("shape", _flatness, ("bins",)),
    "kernel_count": Statistic("pattern", _kernel_count, ("kernel",)),
    "kernel_max": Statistic("pattern", lambda e: e.responses.max(axis=1), ("kernel",)),
    "kernel_min": Statistic("pattern", lambda e: e.responses.min(axis=1), ("kernel",)),
}

"""The arithmetic that features share, in integers that the C repeats exactly."""

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.model.rounding import nearest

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

"""How lopsided and how spiky a signal is, whatever its level and its strength.

Each takes the samples less their rounded mean, and adds one squared sample step to the variance, so
that a still channel divides by no zero.
"""

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.model.fronts.window.statistics.arithmetic import (
    logarithm,
    products,
    ratio,
    root,
    rounded_mean,
)
from lufe_edge.model.fronts.window.statistics.statistic import Excerpt, Statistic

_LONGEST = 2048  # fourth powers of more samples could pass 64 bits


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


STATISTICS = {
    "crest": Statistic("shape", _crest),
    "skewness": Statistic("shape", _skewness, longest=_LONGEST),
    "kurtosis": Statistic("shape", _kurtosis, longest=_LONGEST),
}

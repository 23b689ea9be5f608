"""Significance tests for differences between methods. Every p-value is two-sided."""

import math

import numpy as np
from scipy import stats

from lufe_edge.arrays import Floats, Ints

_DECIMALS = 12  # scores that differ only by rounding are ties


def corrected_t(differences: Floats, test_share: float) -> float:
    """Nadeau and Bengio's (2003) paired t-test, for folds whose training rows overlap.

    `test_share` is a fold's test rows divided by its training rows.
    """
    variance = differences.var(ddof=1) * (1 / len(differences) + test_share)
    return _t_test(differences.mean(), variance, len(differences) - 1)


def paired_rows(differences: Floats, groups: Ints | None) -> float:
    """A paired t-test on one test table, given a difference for each training draw and row.

    The variance among test rows, or among their groups, is added to that among the draws.
    """
    draws, rows = differences.shape
    mean = differences.mean()
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums = np.bincount(units, differences.mean(axis=0) - mean)
    if len(sums) < 2:
        return math.nan
    parts = [(sums @ sums / rows**2 * len(sums) / (len(sums) - 1), len(sums) - 1)]
    if draws > 1:
        parts.append((differences.mean(axis=1).var(ddof=1) / draws, draws - 1))
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return _t_test(mean, 0, 1)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)  # Satterthwaite
    return _t_test(mean, variance, freedom)


def wilcoxon(differences: Floats) -> float:
    """The signed-rank test on one difference for each data set."""
    differences = differences.round(_DECIMALS)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def friedman(scores: Floats) -> tuple[Floats, float]:
    """Each method's mean rank (1 is best), and p, from scores by data set and method."""
    scores = scores.round(_DECIMALS)
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    if not np.ptp(scores, axis=1).any():
        return ranks, 1.0
    return ranks, float(stats.friedmanchisquare(*scores.T).pvalue)


def holm(p: Floats) -> Floats:
    """p-values raised to allow for there being several. NaN counts as 1."""
    order = np.argsort(p)
    raised = np.fmin(1, p[order] * np.arange(len(p), 0, -1))
    return np.maximum.accumulate(raised)[np.argsort(order)]


def _t_test(mean: float, variance: float, freedom: float) -> float:
    if round(mean, _DECIMALS) == 0:
        return 1.0
    return float(2 * stats.t.sf(abs(mean) / math.sqrt(variance), freedom)) if variance else 0.0

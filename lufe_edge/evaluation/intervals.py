"""How far a measured figure may lie from the true one. Every interval is at 95%.

Rows of one group tend to be right or wrong together, so `groups` decides how much they tell.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from lufe_edge.arrays import Bools, Floats, Ints

_Z = 1.96
_DOUBT = 0.15  # the variance of an imagined extra group, whose rows are all right or all wrong
_RESAMPLES = 400


class Interval(NamedTuple):
    low: float
    high: float


def wilson(share: float, trials: float) -> Interval:
    """Wilson's interval for a share of independent trials."""
    pull = _Z**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    middle = share + pull / 2
    return Interval(max(0, (middle - half) / (1 + pull)), min(1, (middle + half) / (1 + pull)))


def share_interval(hits: Bools, groups: Ints | None, weights: Floats | None = None) -> Interval:
    """For the share of rows that are hits."""
    share = float(np.average(hits, weights=weights))
    return wilson(share, effective_trials(hits, groups, weights))


def effective_trials(hits: Bools, groups: Ints | None, weights: Floats | None = None) -> float:
    """How many independent trials the rows are worth: from one for each group to one for each row.

    The more the groups' shares differ, the fewer (Kish's design effect). Groups with hardly any
    misses cannot show whether misses come in bursts, so they are taken to.
    """
    weights = np.full(len(hits), 1 / len(hits)) if weights is None else weights / weights.sum()
    rows = float(1 / (weights @ weights))
    if groups is None:
        return rows
    places, share = np.unique(groups, return_inverse=True)[1], weights @ hits
    count = 1 / (np.bincount(places, weights) ** 2).sum()
    between = count**2 * (np.bincount(places, weights * (hits - share)) ** 2).sum()
    together = (between + _DOUBT) / ((count - 1) * share * (1 - share) + _DOUBT)
    return min(rows, float(count / min(1, together)))


def resampled_interval(
    figure: Callable[[Ints], float], n_rows: int, groups: Ints | None
) -> Interval | None:
    """For any figure of some rows, by drawing groups with replacement. One group allows none."""
    groups = np.arange(n_rows) if groups is None else groups
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if (count := len(sizes)) < 2:
        return None
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    rows = np.arange(n_rows)
    figures = np.array([figure(np.repeat(rows, times[places])) for times in draws])
    if not np.isfinite(figures).any():
        return None
    # The plain percentiles are too narrow for few groups (Hesterberg 2015).
    tail = stats.norm.cdf(math.sqrt(count / (count - 1)) * stats.t.ppf(0.025, count - 1))
    return Interval(*np.quantile(figures[np.isfinite(figures)], [tail, 1 - tail]).tolist())

"""Where some rows lie: a few centres, and each column's spread round them."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.training.quantise import inverse

ROWS_PER_CENTRE = 3  # the fewest; with less, a centre only repeats a row
_MOST_ROWS = 5000
_ROUNDS = 10
_LEAST_SPREAD = 0.02  # of the column's whole spread
_ROUNDING = 12**-0.5  # the spread that rounding to whole steps leaves


@dataclass(frozen=True)
class Clusters:
    centres: Floats  # in the rows' own units
    weights: Floats  # 1 / spread, and 0 for a column that never varies


def fit_clusters(X: Floats, count: int, seed: int, least: Floats | float = 0) -> Clusters:
    """Up to `count` centres, by k-means. No column's spread is taken as less than `least`."""
    X = X[sample_rows(len(X), _MOST_ROWS)].astype(np.float64)
    floor = np.maximum(least, np.maximum(_LEAST_SPREAD * X.std(axis=0), _ROUNDING * _steps(X)))
    whole = np.hypot(X.std(axis=0), floor)
    unit = np.where(whole > 0, whole, 1)
    count = max(1, min(count, len(X) // ROWS_PER_CENTRE))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of equal rows
        means = KMeans(count, n_init=1, max_iter=_ROUNDS, random_state=seed).fit(X / unit)
    centres, sizes = means.cluster_centers_ * unit, np.bincount(means.labels_, minlength=count)
    squares = np.square(X - centres[means.labels_]).sum(axis=0)
    spread = np.hypot(np.sqrt(squares / max(1, len(X) - count)), floor)
    weights = inverse(spread)
    # A row with a centre to itself is more likely a glitch than a way of being normal.
    return Clusters(centres[sizes >= min(2, sizes.max())], weights)


def fit_clusters_within(
    X: Floats, strata: Ints, count: int, seed: int, least: Floats | float = 0
) -> Clusters:
    """The strata share the centres equally, so that none falls between two classes."""
    present = np.unique(strata)
    if count < len(present):
        return fit_clusters(X, count, seed, least)
    found = [
        fit_clusters(X[strata == each], count // len(present), seed, least) for each in present
    ]
    spreads = np.array([inverse(each.weights) for each in found])
    weights = inverse(np.sqrt(np.square(spreads).mean(axis=0)))
    return Clusters(np.vstack([each.centres for each in found]), weights)


def _steps(X: Floats) -> Floats:
    """Each column's usual step between neighbouring values: its resolution, if that is coarse."""
    steps = np.diff(np.sort(X, axis=0), axis=0)
    return np.array([np.median(each[each > 0]) if each.any() else 0 for each in steps.T])

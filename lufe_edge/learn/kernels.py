"""Kernels as factors: rows of numbers whose dot products are the kernel's values."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import lapack, solve_triangular
from sklearn.utils.extmath import randomized_svd

from lufe_edge.arrays import Floats, Ints

Kernel = Literal["linear", "rbf"]
Gamma = float | Literal["median"]
KERNELS: tuple[Kernel, ...] = ("linear", "rbf")

EXACT_ROWS = 2000  # an RBF kernel on more rows than this goes through Nystrom centres
NYSTROM_CENTRES = 1000  # at most
NYSTROM_ERROR = 1e-4  # the share of the kernel's trace that the centres may miss
_FACTOR_CELLS = 20_000_000  # a fit holds about three copies of each factor
_FEWEST_CENTRES = 500
_CENTRES_AT_ONCE = 50
_MEDIAN_ROWS = 1000
_NEGLIGIBLE = 1e-13  # of the kernel's largest value


def squared_distances(A: Floats, B: Floats) -> Floats:
    centre = B.mean(axis=0)  # large offsets would cancel badly below
    A, B = A - centre, B - centre
    distances = A @ (-2 * B).T
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.asarray(np.maximum(distances, 0, out=distances))


def rbf(A: Floats, B: Floats, gamma: float) -> Floats:
    values = squared_distances(A, B)
    values *= -gamma
    return np.exp(values, out=values)


def centred(K: Floats) -> Floats:
    """The kernel of the same rows after their mean is moved to the origin."""
    means = K.mean(axis=0)
    return np.asarray(K - means - means[:, None] + means.mean())


def median_gamma(X: Floats) -> float:
    """One over the median squared distance between rows that differ."""
    sample = X[sample_rows(len(X), _MEDIAN_ROWS)]
    return gamma_for(squared_distances(sample, sample))


def gamma_value(X: Floats, gamma: Gamma) -> float:
    return median_gamma(X) if gamma == "median" else float(gamma)


def gamma_for(distances: Floats) -> float:
    """The median heuristic, from a matrix of squared distances."""
    apart = distances[distances > 1e-12 * distances.max()]
    return 1 / float(np.median(apart)) if apart.size else 1.0


def sample_rows(n: int, at_most: int) -> Ints:
    """All n row numbers, or a random sample of them that is the same every time."""
    if n <= at_most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, at_most, replace=False))


def rbf_is_exact(rows: int, max_rank: int | None = None) -> bool:
    return rows <= (max_rank or EXACT_ROWS)


@dataclass(frozen=True)
class Basis:
    """Turns rows into a kernel's factor, by a pivoted Cholesky factorisation over `centres`."""

    centres: Floats
    root: Floats  # lower triangular; root @ root.T is the kernel among the centres
    gamma: float | None  # None: the linear kernel

    @classmethod
    def spanning(cls, rows: Floats, gamma: float | None) -> "Basis":
        root, order = _pivoted_cholesky(rows @ rows.T if gamma is None else rbf(rows, rows, gamma))
        if not (rank := root.shape[1]):  # all zeros, which any basis maps to zeros
            return cls(rows[:1], np.ones((1, 1)), gamma)
        return cls(rows[order[:rank]], root[:rank], gamma)

    @classmethod
    def rbf(cls, X: Floats, gamma: Gamma, max_rank: int | None = None) -> "Basis":
        """Exact on few rows; otherwise Nystrom's approximation, on some of them."""
        width = gamma_value(X, gamma)
        if max_rank is None and not rbf_is_exact(len(X)):
            return cls.spanning(X[_nystrom_rows(X, width)], width)
        return cls.spanning(X[sample_rows(len(X), max_rank or len(X))], width)

    def factor(self, X: Floats) -> Floats:
        kernel = X @ self.centres.T if self.gamma is None else rbf(X, self.centres, self.gamma)
        return np.asarray(solve_triangular(self.root, kernel.T, lower=True, overwrite_b=True).T)

    def coefficients(self, weights: Floats) -> Floats:
        """Weights on the factor's columns, as weights on the kernel's values at the centres."""
        return np.asarray(solve_triangular(self.root, weights.T, lower=True, trans="T").T)


def privileged_factor(Z: Floats, kernel: Kernel, gamma: Gamma, max_rank: int | None) -> Floats:
    """A linear kernel's rank is capped by keeping the leading principal components."""
    if kernel == "rbf":
        return Basis.rbf(Z, gamma, max_rank).factor(Z)
    if max_rank is None or max_rank >= min(Z.shape):
        return Z
    directions, lengths, _ = randomized_svd(Z - Z.mean(axis=0), max_rank, random_state=0)
    return np.asarray(directions * lengths)


def narrowed(X: Floats) -> Floats:
    """Rows with the same dot products as X's, in no more columns than there are rows."""
    if X.shape[1] <= len(X):
        return X
    root, order = _pivoted_cholesky(X @ X.T)
    return root[np.argsort(order)]


def most_centres(rows: int) -> int:
    """Memory lowers the limit on very long tables."""
    return min(NYSTROM_CENTRES, max(_FEWEST_CENTRES, _FACTOR_CELLS // rows))


def nystrom_error(factor: Floats) -> float:
    """The share of an RBF kernel's trace that its factor misses.

    What is missed is itself a kernel, so this also bounds the mean error of the kernel's values.
    """
    return 1 - float(np.einsum("ij,ij->", factor, factor)) / len(factor)


def _nystrom_rows(X: Floats, gamma: float) -> Ints:
    """Centres, added until the error is NYSTROM_ERROR or there is no room for more.

    Rows are drawn in proportion to what is still missed of each (a randomly pivoted Cholesky
    factorisation). Always taking the worst would spend the centres on outliers.
    """
    random, limit = np.random.default_rng(0), most_centres(len(X))
    columns, missed = np.empty((limit, len(X))), np.ones(len(X))
    chosen: list[int] = []
    while (rank := len(chosen)) < limit and missed.mean() > NYSTROM_ERROR:
        count = min(_CENTRES_AT_ONCE, limit - rank)
        drawn = np.unique(random.choice(len(X), count, p=missed / missed.sum()))
        rest = rbf(X[drawn], X, gamma) - columns[:rank, drawn].T @ columns[:rank]
        root, order = _pivoted_cholesky(rest[:, drawn])
        kept = order[: root.shape[1]]
        new = solve_triangular(root[: len(kept)], rest[kept], lower=True)
        columns[rank : rank + len(kept)] = new
        missed = np.maximum(missed - np.square(new).sum(axis=0), 0)
        missed[drawn] = 0  # whatever rounding left, so that no row is drawn again
        chosen.extend(drawn[kept])
    return np.array(chosen)


def _pivoted_cholesky(kernel: Floats) -> tuple[Floats, Ints]:
    """A factor with as many columns as the kernel's rank, and the order that its rows are in."""
    tolerance = _NEGLIGIBLE * kernel.diagonal().max()
    root, pivots, rank, _ = lapack.dpstrf(kernel, lower=True, tol=tolerance)
    return np.tril(root[:, :rank]), pivots - 1

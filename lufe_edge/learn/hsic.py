"""The Hilbert-Schmidt independence criterion (Gretton et al. 2005), and selection by it."""

import math

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import centred, gamma_for, sample_rows, squared_distances

MAX_ROWS = 600  # the cost is quadratic, so longer tables are sampled
_EXACT_COLUMNS = 32


def feature_kernel(X: Floats) -> Floats:
    """An RBF kernel with the median heuristic's width."""
    distances = squared_distances(X, X)
    return np.exp(-gamma_for(distances) * distances)


def label_kernel(labels: Ints | Floats) -> Floats:
    """For class numbers, whether they are equal. Floats are a quantity, and get an RBF kernel."""
    if labels.dtype.kind == "f":
        return feature_kernel(labels[:, None].astype(np.float64))
    return np.equal.outer(labels, labels).astype(np.float64)


def hsic(K: Floats, L: Floats) -> float:
    """The biased estimate, trace(KHLH) / (n - 1)^2, from two kernels on the same rows."""
    return float(np.vdot(K, centred(L))) / (len(K) - 1) ** 2


def backward_elimination(X: Floats, labels: Ints | Floats, step: float) -> Ints:
    """BAHSIC (Song et al. 2007): keep dropping the columns without which HSIC is highest."""
    rows = sample_rows(len(X), MAX_ROWS)
    X, target = X[rows], centred(label_kernel(labels[rows]))
    remaining = np.arange(X.shape[1])
    dropped: list[Ints] = []
    while len(remaining) > 1:
        order = np.argsort(_gain_without_each(X[:, remaining], target), kind="stable")
        count = math.ceil(step * len(remaining)) if step < 1 else int(step)
        keep = max(1, len(remaining) - count)
        dropped.append(remaining[order[keep:]])
        remaining = remaining[order[:keep]]
    return np.concatenate([remaining, *reversed(dropped)])


def _gain_without_each(X: Floats, target: Floats) -> Floats:
    """Leaving a column out multiplies the kernel by exp(gamma d^2), d being its differences."""
    distances = squared_distances(X, X)
    gamma = gamma_for(distances)
    if X.shape[1] <= _EXACT_COLUMNS:
        without = (np.exp(gamma * (np.subtract.outer(x, x) ** 2 - distances)) for x in X.T)
        return np.array([np.vdot(target, kernel) for kernel in without])
    # Among many columns gamma d^2 is small, and the first-order term is one matrix product.
    weights = target * np.exp(-gamma * distances)
    laplacian = np.diag(weights.sum(axis=1)) - weights
    return np.asarray(np.einsum("ij,ij->j", X, laplacian @ X))

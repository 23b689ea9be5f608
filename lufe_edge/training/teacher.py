"""Learning from a teacher that sees every feature: its scores say more than the labels do."""

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.training.softmax import fit_softmax

_TEACHER_C = 0.1
_TEACHER_STEPS = 60
_SELECTION_RIDGE = 0.003  # against columns of unit variance


def teacher_scores(X: Floats, labels: Ints, weights: Floats) -> Floats:
    """A softmax model's scores for its own training rows, as rows x classes."""
    model = fit_softmax(X, labels, _TEACHER_C * weights, _TEACHER_STEPS)
    return np.asarray(X @ model[:, :-1].T + model[:, -1])


def rank_by_scores(X: Floats, scores: Floats, k: int) -> Ints:
    """Add, k times, the column with which ridge regression best reproduces the scores."""
    X = (X - X.mean(axis=0)) / np.sqrt(len(X))
    covariance = X.T @ scores
    variance = np.square(X).sum(axis=0) + _SELECTION_RIDGE
    factor = np.zeros((k, X.shape[1]))
    chosen: list[int] = []
    for step in range(k):
        gain = np.square(covariance).sum(axis=1) / variance
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        length = np.sqrt(variance[best])
        factor[step] = (X[:, best] @ X - factor[:, best] @ factor) / length
        covariance -= np.outer(factor[step], covariance[best] / length)
        variance = (variance - factor[step] ** 2).clip(min=_SELECTION_RIDGE)
    return np.array(chosen)


def mimic(X: Floats, scores: Floats, costs: Floats) -> Floats:
    """Ridge regression onto the scores, a row for each class. The last column is the biases."""
    design = np.column_stack([X, np.ones(len(X))])
    weighted = design.T * costs
    penalty = np.diag(np.append(np.ones(X.shape[1]), 0))
    return np.asarray(np.linalg.solve(weighted @ design + penalty, weighted @ scores).T)

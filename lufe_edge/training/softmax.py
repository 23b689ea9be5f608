"""Multinomial logistic regression: one score for each class, all trained together."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from lufe_edge.arrays import Floats, Ints

_NEGLIGIBLE = -30  # exp of anything lower is slow, and changes nothing


def fit_softmax(
    X: Floats, labels: Ints, costs: Floats, steps: int, start: Floats | None = None
) -> Floats:
    """Minimise `|weights|**2 / 2 + sum(costs * cross-entropy)`. The last column is the biases."""
    design = np.vstack([X.T, np.ones(len(X))])
    penalised = np.append(np.ones(X.shape[1]), 0)
    shape = (labels.max() + 1, len(design))
    total = costs.sum()

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        loss, errors = cross_entropy(weights @ design, labels, costs)
        loss += (penalised * weights**2).sum() / 2
        return loss / total, (errors @ design.T + penalised * weights).ravel() / total

    return descend(objective, np.zeros(shape) if start is None else start, steps).reshape(shape)


def cross_entropy(
    scores: NDArray[Any], labels: Ints, costs: NDArray[Any]
) -> tuple[float, NDArray[Any]]:
    """The weighted loss of scores (classes x rows), and its gradient."""
    own = labels, np.arange(len(labels))
    scores = scores - scores.max(axis=0)
    errors = np.exp(scores.clip(min=_NEGLIGIBLE))
    sums = errors.sum(axis=0)
    errors *= costs / sums
    errors[own] -= costs
    return float((costs * (np.log(sums) - scores[own])).sum(dtype=np.float64)), errors


def descend(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int
) -> Floats:
    options = {"maxiter": steps}
    return np.asarray(
        minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    )

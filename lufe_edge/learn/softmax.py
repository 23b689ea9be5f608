"""Multinomial logistic regression: one score for each class, all trained together."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import validation
from lufe_edge.learn.svm import ClassWeight

Targets = NDArray[Any]
"""Each row's class, or rows x classes with a probability for each."""

_MOST_DOUBLES = 20_000  # values; with more, single precision doubles the speed
_NEGLIGIBLE = -30  # exp of anything lower is slow, and changes nothing


@dataclass(repr=False, eq=False)
class ClassScorer(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear score for each class, of which the largest wins. Two classes share one score."""

    C: float = 1.0
    _: KW_ONLY
    class_weight: ClassWeight = None

    def fit(self, X: Any, y: Any, X_star: Any = None) -> Self:
        validation.require_positive(C=self.C)
        X, labels = validation.training_data(self, X, y)
        Z = validation.privileged_data(X_star, len(X))
        planes = self._planes(X, labels, Z, self._row_weights(labels))
        self.coef_, self.intercept_ = as_scores(planes)
        return self

    def decision_function(self, X: Any) -> Floats:
        scores = self._class_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(softmax(self._class_scores(X), axis=1))

    def predict(self, X: Any) -> Any:
        winners = self._class_scores(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _planes(self, X: Floats, labels: Ints, Z: Floats | None, weights: Floats) -> Floats:
        """A row of weights for each class. The last column is the biases."""
        raise NotImplementedError

    def _class_scores(self, X: Any) -> Floats:
        scores = validation.new_data(self, X) @ self.coef_.T + self.intercept_
        return np.pad(scores, ((0, 0), (len(self.classes_) - len(self.coef_), 0)))

    def _row_weights(self, labels: Ints) -> Floats:
        if self.class_weight is None:
            return np.ones(len(labels))
        y = self.classes_[labels]
        by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        validation.require_positive(class_weight=by_class.min())
        return np.asarray(by_class[labels])


@dataclass(repr=False, eq=False, kw_only=True)
class Softmax(ClassScorer):
    """Multinomial logistic regression. It takes `X_star` like the other learners, and ignores it.

    Parameters
    ----------
    C : the cost of the cross-entropy, against half the squared weights.
    class_weight : None, "balanced", or a weight for each label; it multiplies C.
    steps : the most steps of L-BFGS. Stopping early smooths the model, and is no failure.
    """

    steps: int = 100

    def _planes(self, X: Floats, labels: Ints, Z: Floats | None, weights: Floats) -> Floats:
        validation.require_positive(steps=self.steps)
        return fit_softmax(X, labels, self.C * weights, self.steps)


def fit_softmax(
    X: NDArray[Any], targets: Targets, costs: Floats, steps: int, start: Floats | None = None
) -> Floats:
    """Minimise `|weights|**2 / 2 + sum(costs * cross-entropy)`. The last column is the biases."""
    precision: Any = np.float32 if X.size > _MOST_DOUBLES else np.float64
    design, costs = np.vstack([X.T, np.ones(len(X))]).astype(precision), costs.astype(precision)
    penalised = np.append(np.ones(X.shape[1]), 0)
    shape = (count_classes(targets), len(design))
    total, loss_of = float(costs.sum()), cross_entropy(targets, costs)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        loss, errors = loss_of(weights.astype(precision) @ design)
        loss += (penalised * weights**2).sum() / 2
        return loss / total, (errors @ design.T + penalised * weights).ravel() / total

    return descend(objective, np.zeros(shape) if start is None else start, steps).reshape(shape)


def as_scores(planes: Floats) -> tuple[Floats, Floats]:
    """The weights and the biases of the classes' planes. Two classes share one score."""
    planes = planes[1:] - planes[:1] if len(planes) == 2 else planes
    return planes[:, :-1], planes[:, -1]


def count_classes(targets: Targets) -> int:
    return int(targets.max() + 1 if targets.ndim == 1 else targets.shape[1])


def cross_entropy(
    targets: Targets, costs: NDArray[Any]
) -> Callable[[NDArray[Any]], tuple[float, NDArray[Any]]]:
    """A function from scores (classes x rows) to their weighted loss, and its gradient."""
    shares = np.eye(count_classes(targets))[targets] if targets.ndim == 1 else targets
    shares = np.ascontiguousarray(shares.T, costs.dtype)
    wanted = shares * costs

    def loss_of(scores: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        errors = np.subtract(scores, scores.max(axis=0), order="C")
        own_scores = np.einsum("ij,ij->j", shares, errors)
        np.exp(np.maximum(errors, _NEGLIGIBLE, out=errors), out=errors)
        sums = errors.sum(axis=0)
        errors *= costs / sums
        errors -= wanted
        return float((costs * (np.log(sums) - own_scores)).sum(dtype=np.float64)), errors

    return loss_of


def descend(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int
) -> Floats:
    options = {"maxiter": steps}
    return np.asarray(
        minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    )

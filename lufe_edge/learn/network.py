"""The multi-task network (Caruana and de Sa 2003), which treats discarded features as outputs."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import validation
from lufe_edge.learn.svm import ClassWeight

_BATCH = 64


@dataclass(repr=False, eq=False, kw_only=True)
class MultiTaskNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One ReLU layer, shared by the class and by a regression on privileged features.

    The regression's targets are the first columns of `X_star`, as many as X has, so put the best
    first. `alpha` weighs the squared weights. Training is by Adam.
    """

    hidden_units: int = 128
    alpha: float = 1e-3
    epochs: int = 40
    learning_rate: float = 3e-3
    class_weight: ClassWeight = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, X_star: Any = None) -> Self:
        validation.require_positive(
            hidden_units=self.hidden_units, epochs=self.epochs, learning_rate=self.learning_rate
        )
        validation.require_between(0, math.inf, alpha=self.alpha)
        X, labels = validation.training_data(self, X, y)
        Z = validation.privileged_data(X_star, len(X))
        targets = np.empty((len(X), 0)) if Z is None else Z[:, : X.shape[1]]
        weights = compute_sample_weight(self.class_weight, self.classes_[labels])
        random = check_random_state(self.random_state)

        self.layers_: list[Floats] = []
        outputs = len(self.classes_) + targets.shape[1]
        for shape in (X.shape[1], self.hidden_units), (self.hidden_units, outputs):
            self.layers_ += [random.normal(0, sum(shape) ** -0.5, shape), np.zeros(shape[1])]
        adam = _Adam(self.layers_, self.learning_rate)
        for _ in range(self.epochs):
            for rows in np.array_split(random.permutation(len(X)), math.ceil(len(X) / _BATCH)):
                batch = X[rows], labels[rows], targets[rows], weights[rows]
                adam.step(loss_and_gradients(self.layers_, *batch, self.alpha)[1])
        return self

    def predict_proba(self, X: Any) -> Floats:
        X = validation.new_data(self, X)
        outputs = _forward(self.layers_, X)[1]
        return np.asarray(softmax(outputs[:, : len(self.classes_)], axis=1))

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def loss_and_gradients(
    layers: list[Floats], X: Floats, labels: Ints, targets: Floats, weights: Floats, alpha: float
) -> tuple[float, list[Floats]]:
    """Weighted cross-entropy, plus the mean squared error on `targets`, plus the penalty."""
    first, _, second, _ = layers
    hidden, outputs = _forward(layers, X)
    n, n_classes = len(X), outputs.shape[1] - targets.shape[1]
    log_chances = log_softmax(outputs[:, :n_classes], axis=1)
    errors = outputs[:, n_classes:] - targets
    n_errors = max(errors.size, 1)
    loss = (
        -weights @ log_chances[np.arange(n), labels] / n
        + np.vdot(errors, errors) / n_errors
        + alpha / 2 * (np.vdot(first, first) + np.vdot(second, second))
    )
    misses = np.exp(log_chances) - np.eye(n_classes)[labels]
    at_outputs = np.hstack([misses * weights[:, None] / n, 2 * errors / n_errors])
    at_hidden = (at_outputs @ second.T) * (hidden > 0)
    return float(loss), [
        X.T @ at_hidden + alpha * first,
        at_hidden.sum(axis=0),
        hidden.T @ at_outputs + alpha * second,
        at_outputs.sum(axis=0),
    ]


def _forward(layers: list[Floats], X: Floats) -> tuple[Floats, Floats]:
    first, first_bias, second, second_bias = layers
    hidden = np.maximum(X @ first + first_bias, 0)
    return hidden, hidden @ second + second_bias


class _Adam:
    def __init__(self, layers: list[Floats], rate: float) -> None:
        self._state = [(layer, np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
        self._rate = rate
        self._steps = 0

    def step(self, gradients: list[Floats]) -> None:
        self._steps += 1
        rate = self._rate * math.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps)
        for (layer, mean, square), gradient in zip(self._state, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)

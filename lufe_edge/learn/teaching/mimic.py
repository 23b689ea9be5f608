"""Learning from a teacher that sees every feature: its scores say more than the labels do."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import validation
from lufe_edge.learn.softmax import ClassScorer, fit_softmax

_TEACHER_C = 0.1
_TEACHER_STEPS = 60


@dataclass(repr=False, eq=False, kw_only=True)
class Mimic(ClassScorer):
    """Ridge regression onto the scores of a teacher that sees both X and `X_star`.

    Parameters
    ----------
    C : the cost of the squared errors, against the squared weights.
    class_weight : None, "balanced", or a weight for each label; it multiplies C.
    teacher : "softmax", or "precomputed" if `X_star` holds a teacher's score for each class.
    """

    teacher: Literal["softmax", "precomputed"] = "softmax"

    def _planes(self, X: Floats, labels: Ints, Z: Floats | None, weights: Floats) -> Floats:
        validation.require_among(("softmax", "precomputed"), teacher=self.teacher)
        if self.teacher == "softmax":
            Z = teacher_scores(X if Z is None else np.hstack([X, Z]), labels, weights)
        elif Z is None or Z.shape[1] != len(self.classes_):
            raise ValueError("X_star must hold the teacher's score for each class")
        return mimic(X, Z, self.C * weights)


def teacher_scores(X: Floats, labels: Ints, weights: Floats) -> Floats:
    """A softmax model's scores for its own training rows, as rows x classes."""
    model = fit_softmax(X, labels, _TEACHER_C * weights, _TEACHER_STEPS)
    return np.asarray(X @ model[:, :-1].T + model[:, -1])


def mimic(X: Floats, scores: Floats, costs: Floats) -> Floats:
    """Ridge regression onto the scores, a row for each class. The last column is the biases."""
    design = np.column_stack([X, np.ones(len(X))])
    weighted = design.T * costs
    penalty = np.diag(np.append(np.ones(X.shape[1]), 0))
    return np.asarray(np.linalg.solve(weighted @ design + penalty, weighted @ scores).T)

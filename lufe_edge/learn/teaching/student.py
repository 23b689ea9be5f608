"""The learners that are trained on synthetic rows: one with a teacher, and its two controls."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.preprocessing import scale
from sklearn.utils import check_random_state

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.softmax import ClassScorer, fit_softmax
from lufe_edge.learn.teaching.soft_rows import Sight, SoftLabels, StudentRows

_STEPS = 60


@dataclass(repr=False, eq=False, kw_only=True)
class Taught(ClassScorer):
    """A softmax model of the answers that a teacher gives to real and synthetic rows.

    The teacher sees both X and `X_star`.

    Parameters
    ----------
    C : the cost of the cross-entropy, against half the squared weights.
    class_weight : None, "balanced", or a weight for each label; it multiplies C.
    random_state : the seed of the synthetic rows and of the teacher's trees.
    """

    random_state: int = 0

    sight: ClassVar[Sight] = "all"

    def _planes(self, X: Floats, labels: Ints, Z: Floats | None, weights: Floats) -> Floats:
        scaled = scale(X if Z is None else np.hstack([X, Z]))
        seed = check_random_state(self.random_state).randint(2**31)
        rows = StudentRows(scaled, labels, weights, scaled[:0], seed)
        own = np.arange(X.shape[1])
        soft = rows.labelled_by(self.sight, own)
        return fit_student(rows.values(own, soft) * X.std(axis=0) + X.mean(axis=0), soft, self.C)


class SelfTaught(Taught):
    """A control for `Taught`: the teacher sees only X."""

    sight = "selected"


class Untaught(Taught):
    """A control for `Taught`: there is no teacher, and a synthetic row has its parent's label."""

    sight = "none"


def fit_student(X: Floats, soft: SoftLabels, C: float) -> Floats:
    """A row of weights for each class. The last column is the biases."""
    return fit_softmax(X, soft.probabilities, C * soft.weights, _STEPS)

"""The two-class problem behind every margin learner, and what solving it gives."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lufe_edge.arrays import Floats

Form = Literal["primal", "dual", "splitting", "libsvm", "logistic", "propagation"]
FLAT = 1e-2  # scores that span less than this, against a margin of 1, may be only noise


@dataclass(frozen=True)
class Problem:
    """Over w, b, u, d and zeta, with slack_i = s_i (u.z_i + d) + zeta_i:

        minimise   |w|^2 / 2 + privileged_reg |u|^2 / 2 + sum cost_i (slack_i + delta zeta_i)
        such that  y_i (w.x_i + b) >= margin_i - slack_i,   slack_i >= 0,   zeta_i >= 0

    s_i is y_i when `signed` and otherwise 1. An infinite delta removes zeta. With no Z, or with
    delta = 0, this is the plain SVM. When `sided`, the rows of each sign have their own u and d.
    """

    X: Floats
    y: Floats  # -1 or +1
    cost: Floats  # C, times each row's class weight
    Z: Floats | None = None
    privileged_reg: float = 1.0
    delta: float = math.inf
    signed: bool = False
    margin: Floats | None = None  # None: 1 for every row
    sided: bool = False

    @property
    def privileged(self) -> Floats | None:
        """Z, unless it can have no effect."""
        return self.Z if self.delta > 0 else None

    @property
    def margins(self) -> Floats:
        return np.ones(len(self.y)) if self.margin is None else self.margin

    @property
    def signs(self) -> Floats:
        """s, with a row for each slack function. It is 0 where the function does not apply."""
        signs = self.y if self.signed else np.ones(len(self.y))
        return signs * np.array([self.y > 0, self.y < 0]) if self.sided else signs[None]


@dataclass(frozen=True)
class Solution:
    """A separating plane, with the evidence that it is the optimum."""

    w: Floats
    b: float
    form: Form
    iterations: int
    converged: bool
    collapsed: bool = False  # the optimum is w = 0, so every row gets the same answer

    def scores(self, X: Floats) -> Floats:
        return X @ self.w + self.b

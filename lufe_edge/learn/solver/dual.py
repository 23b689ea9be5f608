"""The dual form: a step costs rows^3, however many features there are."""

import math

import numpy as np
from scipy.linalg import block_diag

from lufe_edge.arrays import Floats
from lufe_edge.learn.solver.interior import Inverse, Point, cholesky
from lufe_edge.learn.solver.problem import Problem


class Dual:
    """The variables are alpha and t = alpha + beta - cost, both divided by the mean cost.

    In these the Hessian has one block for each kernel. The constraints are alpha >= 0, beta >= 0
    and t <= delta cost. The plain SVM has no t.
    """

    def __init__(self, problem: Problem) -> None:
        n = self._n = len(problem.y)
        self.scale = float(problem.cost.mean())
        cost = problem.cost / self.scale
        Z = problem.privileged
        self._has_t = Z is not None
        self._caps_t = self._has_t and problem.delta < math.inf

        # Both biases are free, so centring changes nothing but the conditioning.
        self._centre = problem.X.mean(axis=0)
        self._decision = (problem.X - self._centre) * problem.y[:, None]
        self._blocks = [self.scale * (self._decision @ self._decision.T)]
        sums = [problem.y]
        if Z is not None:
            correction = Z - Z.mean(axis=0)
            kernel = (correction @ correction.T) * np.outer(problem.signs, problem.signs)
            self._blocks.append(self.scale / problem.privileged_reg * kernel)
            sums.append(problem.signs)
        self._hessian: Floats = block_diag(*self._blocks)
        self.equalities: Floats = block_diag(*sums)
        self.linear = np.zeros(len(self._hessian))
        self.linear[:n] = -problem.margins
        cap = [-problem.delta * cost] if self._caps_t else []
        self.lower = np.concatenate([np.zeros(n), -cost, *cap])

    def plane(self, point: Point) -> tuple[Floats, float]:
        w = self.scale * point.x[: self._n] @ self._decision
        return w, float(point.multipliers[0] - w @ self._centre)

    def quadratic(self, x: Floats) -> Floats:
        parts = x.reshape(-1, self._n)
        return np.concatenate([block @ parts[i] for i, block in enumerate(self._blocks)])

    def constraints(self, x: Floats) -> Floats:
        alpha, t = x[: self._n], x[self._n :]
        if not self._has_t:
            return np.concatenate([alpha, -alpha])
        return np.concatenate([alpha, t - alpha, -t] if self._caps_t else [alpha, t - alpha])

    def constraints_transposed(self, z: Floats) -> Floats:
        alpha, beta, *cap = z.reshape(-1, self._n)
        of_t = [beta - sum(cap)] if self._has_t else []
        return np.concatenate([alpha - beta, *of_t])

    def factorise(self, weights: Floats) -> Inverse:
        n = self._n
        alpha, beta, *cap = weights.reshape(-1, n)
        system = self._hessian.copy()
        rows = np.arange(n)
        system[rows, rows] += alpha + beta
        if self._has_t:
            system[rows, rows + n] -= beta
            system[rows + n, rows + n] += beta + sum(cap)
        return cholesky(system)

"""The low-rank form: a step costs rows x (features + privileged features)^2."""

import math

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.learn.solver.interior import Cholesky, Point, Step
from lufe_edge.learn.solver.problem import Problem

_ROWS_IN_CACHE = 1024


class Primal:
    """The variables are (w, b), (u, d) and zeta; the constraints are margin, slack and zeta.

    The objective is divided by the mean cost, which keeps the multipliers near 1 at any C.
    """

    def __init__(self, problem: Problem) -> None:
        n = len(problem.y)
        self.scale = float(problem.cost.mean())
        cost = problem.cost / self.scale
        Z = problem.privileged
        delta = 0.0 if Z is None else problem.delta
        self._has_zeta = delta < math.inf

        # Both biases are free, so centring changes nothing but the conditioning.
        self._centre = problem.X.mean(axis=0)
        self._decision = _design(problem.X, problem.y)
        functions = [] if Z is None else [_design(Z, signs) for signs in problem.signs]
        self._correction = np.hstack([np.empty((n, 0)), *functions])
        self._p = self._decision.shape[1]
        self._m = self._p + self._correction.shape[1]
        self._planes = Cholesky(self._m)

        zeta_cost = (1 + delta) * cost if self._has_zeta else np.empty(0)
        self.linear = np.concatenate([np.zeros(self._p), cost @ self._correction, zeta_cost])
        self.lower = np.concatenate([problem.margins, np.zeros(n + len(zeta_cost))])
        self.equalities = np.empty((0, len(self.linear)))
        self._ridge = np.zeros(len(self.linear))
        self._ridge[: self._p - 1] = 1 / self.scale
        if functions:
            ridges = self._ridge[self._p : self._m].reshape(len(functions), -1)
            ridges[:, :-1] = problem.privileged_reg / self.scale

    def plane(self, point: Point) -> tuple[Floats, float]:
        w = point.x[: self._p - 1].copy()
        return w, float(point.x[self._p - 1] - w @ self._centre)

    def quadratic(self, x: Floats) -> Floats:
        return self._ridge * x

    def constraints(self, x: Floats) -> Floats:
        zeta = x[self._m :]
        slack = self._correction @ x[self._p : self._m]
        if self._has_zeta:
            slack += zeta
        return np.concatenate([self._decision @ x[: self._p] + slack, slack, zeta])

    def constraints_transposed(self, z: Floats) -> Floats:
        margin, slack, *zeta = z.reshape(-1, len(self._decision))
        both = margin + slack
        of_zeta = [both + zeta[0]] if self._has_zeta else []
        return np.concatenate([margin @ self._decision, both @ self._correction, *of_zeta])

    def factorise(self, weights: Floats) -> Step:
        A, B, p, m = self._decision, self._correction, self._p, self._m
        margin, slack, *floor = weights.reshape(-1, len(A))
        both = margin + slack
        # zeta's block is diagonal, so it is eliminated row by row.
        give = 1 / (both + floor[0]) if self._has_zeta else np.zeros(len(A))
        kept = floor[0] * give if self._has_zeta else 1.0
        normal = self._normal_matrix(margin * (slack * give + kept), margin * kept, both * kept)
        self._planes.factorise(normal)

        # Long tables outgrow the cache, so this passes over them only once in each direction.
        def step(right: Floats, none: Floats, pull: Floats) -> tuple[Floats, Floats, Floats]:
            pulls = pull.reshape(-1, len(A))
            zeta = (right[m:] - pulls.sum(axis=0)) * give if self._has_zeta else np.zeros(len(A))
            pulled = (pulls[0] + margin * zeta) @ A, (pulls[0] + pulls[1] + both * zeta) @ B
            x = self._planes.solve(right[:m] - np.concatenate(pulled))
            decision, correction = A @ x[:p], B @ x[p:]
            zeta -= (margin * decision + both * correction) * give
            values = np.concatenate([decision + correction + zeta, correction + zeta, zeta])
            return np.concatenate([x, zeta])[: len(right)], none, values[: len(pull)]

        return step

    def _normal_matrix(self, decision: Floats, mixed: Floats, correction: Floats) -> Floats:
        """The upper triangle of the system for (w, b, u, d), given each block's row weights."""
        p = self._p
        normal = np.diag(self._ridge[: self._m])
        for start in range(0, len(decision), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            A, B = self._decision[rows], self._correction[rows]
            normal[:p, :p] += _weighted_square(A, decision[rows])
            normal[:p, p:] += (A * mixed[rows, None]).T @ B
            normal[p:, p:] += _weighted_square(B, correction[rows])
        return normal


def _design(features: Floats, signs: Floats) -> Floats:
    design = np.ones((len(features), features.shape[1] + 1))
    np.subtract(features, features.mean(axis=0), out=design[:, :-1])
    design *= signs[:, None]
    return design


def _weighted_square(rows: Floats, weights: Floats) -> Floats:
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled  # numpy sees the symmetry, and does half the work

"""The dual form: a step costs rows^3, however many features there are."""

import math

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.learn.kernels import centred
from lufe_edge.learn.solver.interior import Cholesky, Point, Step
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
        Z, signs = problem.privileged, problem.signs
        self._has_t = Z is not None
        self._caps_t = self._has_t and problem.delta < math.inf

        # Both biases are free, so centring changes nothing but the conditioning.
        self._centre = problem.X.mean(axis=0)
        self._decision = (problem.X - self._centre) * problem.y[:, None]
        size = 2 * n if self._has_t else n
        self._system = np.zeros((size, size))  # the steps' systems differ only on its diagonals
        self._blocks = [self.scale * (self._decision @ self._decision.T)]
        self.equalities = np.zeros((1 + self._has_t * len(signs), size))
        self._system[:n, :n], self.equalities[0, :n] = self._blocks[0], problem.y
        if Z is not None:
            kernel = centred(Z @ Z.T)
            kernel *= (self.scale / problem.privileged_reg * signs).T @ signs
            self._blocks.append(kernel)
            self._system[n:, n:], self.equalities[1:, n:] = kernel, signs
        self._diagonal = self._system.diagonal().copy()
        self._factor, self._complement = Cholesky(size), Cholesky(len(self.equalities))
        self.linear = np.zeros(size)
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

    def factorise(self, weights: Floats) -> Step:
        alpha, beta, *cap = weights.reshape(-1, self._n)
        system, rows = self._system, np.arange(self._n)
        diagonal = [alpha + beta, beta + sum(cap)] if self._has_t else [alpha + beta]
        np.fill_diagonal(system, self._diagonal + np.concatenate(diagonal))
        if self._has_t:
            system[rows, rows + self._n] = -beta
        self._factor.factorise(system)
        solve = self._factor.solve
        responses = np.array([solve(row) for row in self.equalities])
        self._complement.factorise(responses @ self.equalities.T)

        def step(right: Floats, sums: Floats, pull: Floats) -> tuple[Floats, Floats, Floats]:
            x = solve(right - self.constraints_transposed(pull))
            multipliers = self._complement.solve(self.equalities @ x - sums)
            x -= multipliers @ responses
            return x, multipliers, self.constraints(x)

        return step

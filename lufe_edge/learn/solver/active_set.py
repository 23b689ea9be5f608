"""Finishes SVM+ from a guess at which of the dual's bounds are met, by block principal pivoting.

With those bounds known, the optimum solves one linear system in the variables that they leave
free, and a smooth kernel leaves few. A pivot solves it, then holds the bounds that were crossed
and lets go of those whose multipliers have the wrong sign.
"""

from typing import Protocol

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.learn.solver.problem import Problem

_MOST_FREE = 0.5  # variables for each row; with more, a pivot costs too much
_MOST_RELEASED = 0.02  # bounds for each row in one pivot; more would overshoot
_PATIENCE = 3  # pivots in a row that may fail to lower the count of wrong bounds
_RIDGE = 1e-10  # of the system's mean diagonal
_TOLERANCE = 1e-6


class Kernel(Protocol):
    def among(self, rows: Ints) -> Floats:
        """The kernel's values between each two of these rows."""

    def times(self, vector: Floats) -> Floats:
        """The kernel's matrix times a vector."""


def finish(
    problem: Problem, kernels: tuple[Kernel, Kernel], point: Floats
) -> tuple[Floats, float] | None:
    """The optimal weight of each row and the bias, or None if `point` is too far from them.

    `point` has a row for alpha and one for total, where 0 <= alpha <= total <= (1 + delta) cost.
    """
    dual, rows = _Dual(problem, kernels), len(problem.y)
    held, fewest, stalled = dual.room(point) <= 0, np.inf, 0
    while stalled < _PATIENCE and np.count_nonzero(_free(held)) <= _MOST_FREE * rows:
        try:
            point, biases = dual.minimum(point, held)
        except np.linalg.LinAlgError:
            break
        multipliers = dual.multipliers(point, biases, held)
        crossed = ~held & (dual.room(point) < -_TOLERANCE * point[0].mean())
        pulling = held & (multipliers < -_TOLERANCE)
        if not (wrong := int(np.sum(crossed | pulling))):
            is_stationary = np.abs(multipliers[~held]).max() < _TOLERANCE
            return (problem.y * point[0], float(biases[0])) if is_stationary else None
        fewest, stalled = (wrong, 0) if wrong < fewest else (fewest, stalled + 1)
        pulling &= multipliers <= np.sort(multipliers[held])[int(_MOST_RELEASED * rows)]
        held ^= crossed | pulling
        held[2] &= ~(held[0] & held[1])  # no row can meet all three
    return None


def _free(held: Bools) -> Bools:
    """Whether each row's alpha can move, and whether its total can move without alpha."""
    at_zero, at_total, at_cap = held
    return np.array([~at_zero & ~(at_total & at_cap), ~at_total & ~at_cap])


class _Dual:
    """Arrays about the bounds have a row for each: alpha >= 0, alpha <= total and total <= cap."""

    def __init__(self, problem: Problem, kernels: tuple[Kernel, Kernel]) -> None:
        self._problem, self._kernels = problem, kernels
        self._cap = (1 + problem.delta) * problem.cost
        self._signs = np.array([problem.y, problem.signs[0]])
        self._origin = np.array([np.zeros(len(problem.y)), problem.cost])
        self._divisors = 1.0, problem.privileged_reg

    def room(self, point: Floats) -> Floats:
        alpha, total = point
        return np.array([alpha, total - alpha, self._cap - total])

    def minimum(self, near: Floats, held: Bools) -> tuple[Floats, Floats]:
        """The best point that meets the held bounds, and the two functions' biases there."""
        at_zero, at_total, at_cap = held
        total = np.where(at_cap, self._cap, np.where(at_zero & at_total, 0, near[1]))
        point = np.array([np.where(at_total, total, np.where(at_zero, 0, near[0])), total])

        kind, rows = _free(held).nonzero()
        moves = np.array([kind == 0, ~at_cap[rows]], float)  # of alpha and total, per variable
        signed, size = moves * self._signs[:, rows], len(rows)
        hessian = sum(
            kernel.among(rows) * np.outer(signs / divisor, signs)
            for kernel, signs, divisor in zip(self._kernels, signed, self._divisors, strict=True)
        )
        system = np.block([[hessian, signed.T], [signed, np.zeros((2, 2))]])
        system[range(size), range(size)] += _RIDGE * system.diagonal().mean()
        slopes = (moves * self._gradient(point)[:, rows]).sum(axis=0)
        sums = (self._signs * (point - self._origin)).sum(axis=1)
        step = np.linalg.solve(system, -np.concatenate([slopes, sums]))
        np.add.at(point.T, rows, (moves * step[:size]).T)
        return point, step[size:]

    def multipliers(self, point: Floats, biases: Floats, held: Bools) -> Floats:
        """At the optimum they are zero for bounds that are not held, and never negative."""
        _, at_total, at_cap = held
        beyond_margin, correction = self._gradient(point) + biases[:, None] * self._signs
        slack = at_total * np.where(at_cap, -beyond_margin, correction)
        return np.array([beyond_margin + slack, slack, slack - correction])

    def _gradient(self, point: Floats) -> Floats:
        weights = self._signs * (point - self._origin)
        parts = zip(self._kernels, weights, self._divisors, strict=True)
        gradient = self._signs * [kernel.times(w) / divisor for kernel, w, divisor in parts]
        gradient[0] -= self._problem.margins
        return np.asarray(gradient)

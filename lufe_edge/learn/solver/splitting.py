"""SVM+ on a whole kernel matrix: operator splitting (ADMM), then pivots to the exact optimum."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

import numpy as np
from scipy.linalg.blas import dsymv, ssymv
from scipy.linalg.lapack import dposv, spotrf, spotri

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.learn.solver.problem import FLAT, Problem, Solution

# Block principal pivoting finishes SVM+ from a guess at which of the dual's bounds are met. With
# those known, the optimum solves one linear system in the variables that they leave free, and a
# smooth kernel leaves few. A pivot solves it, then holds the bounds that were crossed and lets go
# of those whose multipliers have the wrong sign.

_MOST_FREE = 0.5  # variables for each row; with more, a pivot costs too much
_MOST_RELEASED = 0.02  # bounds for each row in one pivot; more would overshoot
_PATIENCE = 3  # pivots in a row that may fail to lower the count of wrong bounds
_RIDGE = 1e-10  # of the system's mean diagonal
_PIVOT_TOLERANCE = 1e-6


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
        crossed = ~held & (dual.room(point) < -_PIVOT_TOLERANCE * point[0].mean())
        pulling = held & (multipliers < -_PIVOT_TOLERANCE)
        if not (wrong := int(np.sum(crossed | pulling))):
            is_stationary = np.abs(multipliers[~held]).max() < _PIVOT_TOLERANCE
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


# Anderson acceleration, which shortens the slow end of splitting.


_MEMORY = 20
_RELAXATION = 1.6
_SETBACK = 4.0  # an extrapolation may raise the squared residual to this many times its least


def accelerated(
    residual: Callable[[Floats], Floats], point: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Points that approach residual(point) = 0, each with its residual, without end.

    Adding the residual must never lengthen it, since that is the step to fall back on.
    """
    moves, changes = np.zeros((2, _MEMORY, len(point)))
    products = np.zeros((_MEMORY, _MEMORY))
    current, steps = residual(point), 0
    least = np.inf
    while True:
        yield point, current
        least = min(least, float(current @ current))
        step = plain = _RELAXATION * current
        if known := min(steps, _MEMORY):
            system = products[:known, :known]
            system = system + 1e-8 * np.trace(system) * np.eye(known)
            _, mix, singular = dposv(system, changes[:known] @ current)
            step = plain if singular else plain - mix @ moves[:known]
        following = residual(point + step)
        if step is not plain and following @ following > _SETBACK * least:
            step, following = plain, residual(point + plain)
        slot = steps % _MEMORY
        changes[slot] = following - current
        moves[slot] = step + _RELAXATION * changes[slot]
        products[slot] = products[:, slot] = changes @ changes[slot]
        point, current, steps = point + step, following, steps + 1


# SVM+ on a whole kernel matrix, by operator splitting (ADMM): a step costs only rows^2.
#
# The dual's variables are alpha and total = alpha + beta. Its objective is one quadratic in each,
# and its bounds tie them together only row by row: 0 <= alpha <= total <= (1 + delta) cost. So a
# step minimises each quadratic through an inverse that is rarely remade, and clips each row to its
# bounds. The last digits come slowly, so `finish` is tried after each round of steps.


Inverse = Callable[[Floats], Floats]

_ROUNDS = (20, 30, 50, 100, 150, 250, 400, 500, 1000)  # steps between reviews of the penalties
_TOLERANCE = 3e-4
_DRIFT = 5e-3  # of the scores' spread: the most that any may move in the last third of the steps
_LEAST_SPAN = 5 * FLAT  # of the scores; below it, the optimum may be w = 0
_CHECK_EVERY = 5
_LEAST_RATION = 500  # steps; past this and one for each row, the interior-point method is quicker
_WORTH_REMAKING = 5.0  # a penalty within this factor of the best is left as it is
_LEAST_PENALTY = 1e-4  # of the kernel's mean diagonal; below it, single precision is too coarse


class KernelMatrix:
    """A kernel given by its values. Single precision halves the time of every operation on it."""

    def __init__(self, values: Floats) -> None:
        self._values, means = values, values.mean(axis=0)
        shift = (means - means.mean() / 2).astype(np.float32)
        self._centred = values.astype(np.float32)
        self._centred -= shift
        self._centred -= shift[:, None]
        self.size = float(self._centred.diagonal().mean())

    def among(self, rows: Ints) -> Floats:
        return self._values[np.ix_(rows, rows)]

    def times(self, vector: Floats) -> Floats:
        return np.asarray(dsymv(1.0, self._values.T, vector))

    def inverse(self, penalty: float) -> Inverse:
        """Multiplication by the inverse of I + kernel / penalty, for the centred kernel."""
        system = self._centred * np.float32(1 / penalty)
        np.fill_diagonal(system, system.diagonal() + 1)
        root, failed = spotrf(system.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            raise ArithmeticError("The kernel is not positive definite in single precision")
        inverse, _ = spotri(root, lower=True, overwrite_c=True)
        return lambda v: np.asarray(ssymv(1.0, inverse, v, lower=True), float)


class KernelFactor:
    """A kernel given as the dot products of rows with few columns."""

    def __init__(self, rows: Floats) -> None:
        rows = rows - rows.mean(axis=0)
        squares, directions = np.linalg.eigh(rows.T @ rows)
        self._squares, self._rows = squares.clip(min=0), rows @ directions
        self.size = 0.0  # double precision serves at any penalty

    def among(self, rows: Ints) -> Floats:
        return np.asarray(self._rows[rows] @ self._rows[rows].T)

    def times(self, vector: Floats) -> Floats:
        return np.asarray(self._rows @ (vector @ self._rows))

    def inverse(self, penalty: float) -> Inverse:
        return lambda v: v - self._rows @ (v @ self._rows / (self._squares + penalty))


def solve_by_splitting(
    problem: Problem, privileged: KernelMatrix | KernelFactor
) -> Solution | None:
    """`problem.X` is the kernel among the rows, so w has a weight for each row.

    The result is None if the method does not get there, or if the optimum may be w = 0.
    """
    try:
        splitting = _Splitting(problem, privileged)
        point = np.array([np.zeros(len(problem.y)), problem.cost])
        steps, ration, history = 0, max(_LEAST_RATION, len(problem.y)), []
        for length in _ROUNDS:
            start = point
            iterates = accelerated(splitting.residual, (point * splitting.units).ravel())
            for scaled, residual in islice(iterates, length):
                steps += 1
                point = scaled.reshape(2, -1) / splitting.units
                if steps % _CHECK_EVERY:
                    continue
                history.append(splitting.scores(point))
                if splitting.is_feasible(point, residual) and _have_settled(history):
                    return splitting.solution(point, steps)
                if steps >= ration:
                    return None
            if solution := splitting.finished(point, steps):
                return solution
            point = splitting.rebalance(start, point)
    except ArithmeticError:
        pass
    return None


def _have_settled(history: list[Floats]) -> bool:
    """On a nearly flat objective the residual is small long before the scores stop moving."""
    recent = history[max(0, 2 * len(history) // 3 - 1) :]
    return bool(np.abs(recent - history[-1]).max() < _DRIFT * history[-1].std())


class _Splitting:
    """A point has a row for alpha and one for total. Each is a value within the bounds, plus the
    bounds' multiplier over the penalty."""

    def __init__(self, problem: Problem, privileged: KernelMatrix | KernelFactor) -> None:
        self._problem, self._signs = problem, problem.signs[0]
        self._cap = (1 + problem.delta) * problem.cost
        self._kernels = KernelMatrix(problem.X), privileged
        self._divisors = 1.0, problem.privileged_reg
        self._floors = [
            max(_LEAST_PENALTY * kernel.size / divisor, 1e-9)
            for kernel, divisor in zip(self._kernels, self._divisors, strict=True)
        ]
        first = 0.2 * np.sqrt(self._kernels[0].size / problem.cost.mean())
        self._penalties = np.maximum(first, self._floors)
        self._inverses = [self._inverse(0), self._inverse(1)]

    @property
    def units(self) -> Floats:
        """Multiplied by these, points have the lengths in which the method converges."""
        return np.asarray(np.sqrt(self._penalties)[:, None])

    def residual(self, scaled: Floats) -> Floats:
        point = scaled.reshape(2, -1) / self.units
        bounded = self._bounded(point)
        return ((self._minimum(2 * bounded - point) - bounded) * self.units).ravel()

    def scores(self, point: Floats) -> Floats:
        """Each row's decision value, as the multipliers of its bounds give it."""
        shortfall = self._penalties[0] * (point[0] - self._bounded(point)[0])
        return np.asarray(self._problem.y * (self._problem.margins - shortfall))

    def is_feasible(self, point: Floats, residual: Floats) -> bool:
        """Whether the bounds hold, and the margins too."""
        excess = np.abs(residual.reshape(2, -1) / self.units).max(axis=1)
        margins_hold = excess @ self._penalties < _TOLERANCE * min(1, self.scores(point).std())
        return bool(margins_hold and excess[0] < 10 * _TOLERANCE * self._bounded(point)[0].mean())

    def rebalance(self, start: Floats, end: Floats) -> Floats:
        """Moves each penalty towards how far its multipliers went, over how far its variables did.

        Returns `end` as it is written under the new penalties.
        """
        before, bounded = self._bounded(start), self._bounded(end)
        moved = np.linalg.norm(bounded - before, axis=1)
        pushed = np.linalg.norm((end - bounded) - (start - before), axis=1)
        multipliers = (end - bounded) * self._penalties[:, None]
        factors = ((pushed + 1e-12) / (moved + 1e-12)).clip(1 / 30, 30) ** 0.7  # cautiously
        wanted = np.maximum(self._penalties * factors, self._floors)
        for i in np.flatnonzero(np.abs(np.log(wanted / self._penalties)) > np.log(_WORTH_REMAKING)):
            self._penalties[i] = wanted[i]
            self._inverses[i] = self._inverse(int(i))
        return np.asarray(bounded + multipliers / self._penalties[:, None])

    def solution(self, point: Floats, steps: int) -> Solution | None:
        problem, near = self._problem, 2 * self._bounded(point) - point
        w = problem.y * self._minimum(near)[0]
        w -= w.mean()
        # The scores that the method took w to have, against those that it has in double precision.
        believed = problem.y * (problem.margins + self._penalties[0] * near[0])
        believed -= self._penalties[0] * w
        offsets = believed - problem.X @ w
        if np.ptp(believed) < _LEAST_SPAN or np.ptp(offsets) > 2e-3 * np.ptp(believed):
            return None
        return Solution(w, float(offsets.mean()), "splitting", steps, converged=True)

    def finished(self, point: Floats, steps: int) -> Solution | None:
        """The exact optimum, if the bounds that `point` meets are nearly the right ones."""
        found = finish(self._problem, self._kernels, self._bounded(point))
        if found is None or np.ptp(self._kernels[0].times(found[0])) < _LEAST_SPAN:
            return None
        return Solution(*found, "splitting", steps, converged=True)

    def _inverse(self, i: int) -> Inverse:
        return self._kernels[i].inverse(self._penalties[i] * self._divisors[i])

    def _bounded(self, point: Floats) -> Floats:
        between = self._penalties @ point / self._penalties.sum()
        return np.where(point[0] > point[1], between, point).clip(0, self._cap)

    def _minimum(self, near: Floats) -> Floats:
        """Of the objective plus the penalised distance from `near`, under the two equalities."""
        problem = self._problem
        alpha = problem.y * (near[0] + problem.margins / self._penalties[0])
        excess = self._signs * (near[1] - problem.cost)
        alpha = problem.y * self._inverses[0](alpha - alpha.mean())
        excess = self._signs * self._inverses[1](excess - excess.mean())
        return np.array([alpha, problem.cost + excess])

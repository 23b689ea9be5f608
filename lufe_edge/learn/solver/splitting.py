"""SVM+ on a whole kernel matrix, by operator splitting (ADMM) with Anderson acceleration."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy.linalg.blas import dsymv, ssymv
from scipy.linalg.lapack import dposv, spotrf, spotri

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.solver import active_set
from lufe_edge.learn.solver.problem import FLAT, Problem, Solution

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
# bounds. The last digits come slowly, so `active_set` is asked to finish after each round of steps.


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
        found = active_set.finish(self._problem, self._kernels, self._bounded(point))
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

"""The textbook SVM+ at many settings of one small problem, by block principal pivoting.

Given which of the dual's variables are positive, its optimum is one linear system's solution.
Neighbouring settings nearly share that set, so each starts from its neighbour's and swaps the
variables that break the optimality conditions, until none does.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg.lapack import dgesv

from lufe_edge.arrays import Bools, Floats
from lufe_edge.learn.kernels import centred

_RIDGE = 1e-10  # a very wide RBF kernel is singular to within rounding
_TOLERANCE = 1e-12  # of C
_MOST_PIVOTS = 200
_PATIENCE = 3  # pivots without progress, after which swapping everything at once may be cycling


def solve_grid(
    kernel: Floats, y: Floats, privileged: list[Floats], regs: Floats, costs: Floats
) -> Floats:
    """For each privileged kernel, `privileged_reg` and C: the rows' coefficients, then the bias.

    A setting that was not solved is all NaN.
    """
    n = len(y)
    # The unknowns are alpha, beta, and the multipliers of the two equalities.
    shared = np.diag(np.append(np.full(2 * n, _RIDGE), [0, 0]))
    shared[:n, :n] += centred(kernel) * np.outer(y, y)
    shared[-2, :n] = shared[:n, -2] = y
    shared[-1, :-2] = shared[:-2, -1] = 1

    found = np.full((len(privileged), len(regs), len(costs), n + 1), np.nan)
    starts = np.tile(np.repeat([True, False, True], [n, n, 2]), (len(regs), len(costs), 1))
    for i, correcting in enumerate(privileged):
        correcting = np.pad(np.tile(centred(correcting), (2, 2)), (0, 2))
        for j, reg in enumerate(regs):
            solve = _solver(shared + correcting / reg)
            for k, C in enumerate(costs):
                if pivoted := _pivot(solve, C, starts[j, k]):
                    free, unknowns = pivoted
                    starts[j : j + 2, k] = free
                    found[i, j, k] = np.append(y * unknowns[:n], unknowns[-2])
    found[..., -1] -= found[..., :-1] @ kernel.mean(axis=0)  # undoes the centring
    return found


def _solver(system: Floats) -> Callable[[bytes], Floats]:
    """A function from the free unknowns' mask to their values, with the gradient for the others.

    Both are linear in C, so it gives a row for the constant and one for the slope.
    """
    n = len(system) // 2 - 1
    right = np.zeros((2, len(system)))
    right[0, :n], right[1, -1] = 1, n

    @cache
    def solve(mask: bytes) -> Floats:
        free = np.frombuffer(mask, bool).nonzero()[0]
        rows = system.take(free, axis=0)
        *_, values, singular = dgesv(rows.take(free, axis=1).T, right[:, free].T, overwrite_a=True)
        line = values.T @ rows - right
        line[:, free] = np.nan if singular else values.T
        return np.asarray(line)

    return solve


def _pivot(solve: Callable[[bytes], Floats], C: float, free: Bools) -> tuple[Bools, Floats] | None:
    """Which unknowns are free at the optimum, and the values of all."""
    free, fewest, stalled = free.copy(), len(free), 0
    for _ in range(_MOST_PIVOTS):
        constant, slope = solve(free.tobytes())
        values = constant + C * slope
        if np.isnan(values[-1]):
            break
        wrong = (values[:-2] < -_TOLERANCE * C).nonzero()[0]
        if not len(wrong):
            return free, values * free
        fewest, stalled = (len(wrong), 0) if len(wrong) < fewest else (fewest, stalled + 1)
        if stalled >= _PATIENCE:
            negative = wrong[free[wrong]]
            wrong = negative if len(negative) else wrong[[values[wrong].argmin()]]
        free[wrong] ^= True
    return None

"""Picks the quickest way to solve a problem, and checks what comes back."""

from typing import Literal

import numpy as np

from lufe_edge.learn.solver import libsvm
from lufe_edge.learn.solver.interior import Dual, Primal, has_cvxopt, minimise
from lufe_edge.learn.solver.problem import FLAT, Problem, Solution

_CHEAP_STEP = 1e9  # operations; a second attempt this small is always worth making


def solve(problem: Problem, *, libsvm_failed: bool = False) -> Solution:
    """Solve in whichever form is faster for the shape; if that stalls, try the other."""
    n, width = problem.X.shape
    Z = problem.privileged
    if Z is None and problem.margin is None:
        if not libsvm_failed and (quick := libsvm.attempt(problem)):
            return quick
        if not has_cvxopt():
            return libsvm.solve(problem)

    width += 0 if Z is None else Z.shape[1]
    operations: dict[Literal["primal", "dual"], float] = {
        "primal": n * width**2 + width**3 / 3,
        "dual": (n if Z is None else 2 * n) ** 3 / 3,
    }
    first, second = sorted(operations, key=operations.__getitem__)
    solution = solve_as(first, problem)
    if not solution.converged and operations[second] <= max(10 * operations[first], _CHEAP_STEP):
        return solve_as(second, problem)
    return solution


def solve_as(form: Literal["primal", "dual"], problem: Problem) -> Solution:
    """Solve with cvxopt in the given form."""
    programme = Primal(problem) if form == "primal" else Dual(problem)
    point = minimise(programme)
    w, b = programme.plane(point)
    # |w - optimum|^2 / 2 is at most the duality gap, so a smaller w cannot be told from zero.
    collapsed = bool(
        point.converged
        and w @ w / 2 <= point.gap * programme.scale
        and np.ptp(problem.X @ w) < FLAT
    )
    if collapsed:
        w, b = np.zeros_like(w), float(np.mean(problem.X @ w + b))
    return Solution(w, b, form, point.iterations, point.converged, collapsed)

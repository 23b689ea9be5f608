"""Picks the quickest way to solve a problem, and checks what comes back."""

import warnings
from typing import Literal

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from lufe_edge.learn.solver.dual import Dual
from lufe_edge.learn.solver.interior import minimise
from lufe_edge.learn.solver.optional import has_cvxopt
from lufe_edge.learn.solver.primal import Primal
from lufe_edge.learn.solver.problem import Problem, Solution

_FLAT = 1e-2  # scores that span less than this, against a margin of 1, may be only noise
_CHEAP_STEP = 1e9  # operations; a second attempt this small is always worth making
_LIBSVM_ROWS = 4000  # its kernel matrix is held whole
_LIBSVM_STEPS_PER_ROW = 30
_LIBSVM_STEPS_PER_ROW_ALONE = 3000  # when there is no other solver to turn to


def solve(problem: Problem) -> Solution:
    """Solve in whichever form is faster for the shape; if that stalls, try the other."""
    n, width = problem.X.shape
    Z = problem.privileged
    if Z is None and problem.margin is None:
        if quick := _try_libsvm(problem):
            return quick
        if not has_cvxopt():
            return _libsvm(problem, _LIBSVM_STEPS_PER_ROW_ALONE, tolerance=1e-3)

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
        and np.ptp(problem.X @ w) < _FLAT
    )
    if collapsed:
        w, b = np.zeros_like(w), float(np.mean(problem.X @ w + b))
    return Solution(w, b, form, point.iterations, point.converged, collapsed)


def _try_libsvm(problem: Problem) -> Solution | None:
    """libsvm is far quicker on easy plain SVMs and far slower on hard ones, so it gets a ration."""
    n, width = problem.X.shape
    if n > min(_LIBSVM_ROWS, 400 + 10 * width):
        return None
    solution = _libsvm(problem, _LIBSVM_STEPS_PER_ROW, tolerance=1e-6)
    return solution if solution.converged and not solution.collapsed else None


def _libsvm(problem: Problem, steps_per_row: int, tolerance: float) -> Solution:
    centre = problem.X.mean(axis=0)
    X = problem.X - centre
    kernel, rows = ("precomputed", X @ X.T) if len(X) <= _LIBSVM_ROWS else ("linear", X)
    svm = SVC(kernel=kernel, tol=tolerance, max_iter=steps_per_row * len(X))
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        svm.fit(rows, problem.y, sample_weight=problem.cost)
    w = svm.dual_coef_[0] @ X[svm.support_]
    converged = not svm.fit_status_
    if collapsed := bool(converged and np.ptp(X @ w) < _FLAT):
        w = np.zeros_like(w)
    b = float(svm.intercept_[0] - w @ centre)
    return Solution(w, b, "libsvm", int(svm.n_iter_[0]), converged, collapsed)

"""Picks the quickest way to solve a problem, which for an easy plain SVM is libsvm."""

import warnings
from itertools import combinations
from typing import Any, Literal

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.solver.interior import Dual, Primal, has_cvxopt, minimise
from lufe_edge.learn.solver.problem import FLAT, Problem, Solution

_CHEAP_STEP = 1e9  # operations; a second attempt this small is always worth making


def solve(problem: Problem, *, libsvm_failed: bool = False) -> Solution:
    """Solve in whichever form is faster for the shape; if that stalls, try the other."""
    n, width = problem.X.shape
    Z = problem.privileged
    if Z is None and problem.margin is None:
        if not libsvm_failed and (quick := _attempt(problem)):
            return quick
        if not has_cvxopt():
            return _by_libsvm(problem)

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


# Plain SVMs by libsvm, which is far quicker on easy problems and far slower on hard ones.

_MOST_ROWS = 4000  # whose kernel matrix is held whole
_TOLERANCE = 1e-6
_STEPS_PER_ROW = 30
_STEPS_PER_ROW_ALONE = 3000
_MANY_PAIRS = 10


def _attempt(problem: Problem) -> Solution | None:
    """The solution, if a small ration of steps finds one that has not collapsed."""
    if not _is_promising(*problem.X.shape):
        return None
    solution = _by_libsvm(problem, _STEPS_PER_ROW, _TOLERANCE)
    return solution if solution.converged and not solution.collapsed else None


def attempt_pairs(X: Floats, labels: Ints, cost: Floats) -> dict[int, Solution]:
    """The pairs of classes that one call solves, by their place in `combinations`.

    scikit-learn's checks cost more than a small pair's solve, and this pays for them once.
    """
    pairs = list(combinations(range(labels.max() + 1), 2))
    longest = int(np.sort(np.bincount(labels))[-2:].sum())
    if len(pairs) < _MANY_PAIRS or not _is_promising(longest, X.shape[1]):
        return {}
    centre, ration = X.mean(axis=0), _STEPS_PER_ROW * longest
    svm = _fitted(SVC(kernel="linear", tol=_TOLERANCE, max_iter=ration), X - centre, labels, cost)
    weights, biases = -svm.coef_, -svm.intercept_  # libsvm's scores favour the first of a pair
    members = [X[labels == label] for label in range(labels.max() + 1)]
    return {
        i: Solution(w, float(b - w @ centre), "libsvm", int(steps), converged=True)
        for i, (pair, w, b, steps) in enumerate(
            zip(pairs, weights, biases, svm.n_iter_, strict=True)
        )
        if steps < ration and np.ptp(np.concatenate([members[c] @ w for c in pair])) >= FLAT
    }


def _by_libsvm(
    problem: Problem, steps_per_row: int = _STEPS_PER_ROW_ALONE, tolerance: float = 1e-3
) -> Solution:
    """The defaults are for when there is no other solver to turn to."""
    centre = problem.X.mean(axis=0)
    X = problem.X - centre
    kernel, rows = ("precomputed", X @ X.T) if len(X) <= _MOST_ROWS else ("linear", X)
    svm = SVC(kernel=kernel, tol=tolerance, max_iter=steps_per_row * len(X))
    svm = _fitted(svm, rows, problem.y.astype(int), problem.cost)
    w = svm.dual_coef_[0] @ X[svm.support_]
    converged = not svm.fit_status_
    if collapsed := bool(converged and np.ptp(X @ w) < FLAT):
        w = np.zeros_like(w)
    b = float(svm.intercept_[0] - w @ centre)
    return Solution(w, b, "libsvm", int(svm.n_iter_[0]), converged, collapsed)


def _is_promising(rows: int, width: int) -> bool:
    return rows <= min(_MOST_ROWS, 400 + 10 * width)


def _fitted(svm: Any, rows: Floats, labels: Ints, cost: Floats) -> Any:
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        return svm.fit(rows, labels, sample_weight=cost)

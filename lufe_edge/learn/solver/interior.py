"""cvxopt's interior-point method, driven through operators so that structure can be used."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.linalg.blas import dtrsv

from lufe_edge.arrays import Floats
from lufe_edge.learn.solver.optional import require_cvxopt

Step = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]

TOLERANCE = 1e-8
# Rounding can end the steps early, with the status "unknown". A point this near still serves.
_NEAR_ENOUGH = 1e-5
_OPTIONS = {
    "show_progress": False,
    "maxiters": 100,
    "abstol": 0.0,  # on separable data the whole objective is tiny, so only relative gaps count
    "reltol": TOLERANCE,
    "feastol": 1e-7,
}


class Programme(Protocol):
    """Minimise x.Px / 2 + linear.x such that Gx >= lower and equalities @ x = 0."""

    linear: Floats
    lower: Floats
    equalities: Floats

    def quadratic(self, x: Floats) -> Floats:
        """Px."""

    def constraints(self, x: Floats) -> Floats:
        """Gx."""

    def constraints_transposed(self, z: Floats) -> Floats:
        """G'z."""

    def factorise(self, weights: Floats) -> Step:
        """A function from (a, b, c) to x, the multipliers y, and Gx, where E is `equalities` and

        (P + G' diag(weights) G) x + E'y = a - G'c,   Ex = b.
        """


@dataclass(frozen=True)
class Point:
    """Where the method stopped."""

    x: Floats
    multipliers: Floats  # of the equalities
    gap: float  # the objective is within this of its optimum
    iterations: int
    converged: bool


def minimise(programme: Programme) -> Point:
    cvxopt = require_cvxopt()
    matrix = cvxopt.matrix
    n_variables, n_constraints = len(programme.linear), len(programme.lower)
    equalities = programme.equalities

    def quadratic(x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        _accumulate(out, alpha * programme.quadratic(_view(x)), beta)

    def constraints(
        x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N"
    ) -> None:
        product = programme.constraints if trans == "N" else programme.constraints_transposed
        _accumulate(out, -alpha * product(_view(x)), beta)  # cvxopt bounds from above

    def newton(scaling: dict[str, Any]) -> Callable[[Any, Any, Any], None]:
        root = _view(scaling["di"]).copy()
        weights = root * root
        solve = programme.factorise(weights)

        def step(x_out: Any, y_out: Any, z_out: Any) -> None:
            x, y, z = _view(x_out), _view(y_out), _view(z_out)
            x[:], y[:], values = solve(x, y, weights * z)
            z[:] = -root * (values + z)

        return step

    ones = matrix(1.0, (n_constraints, 1))
    try:
        result = cvxopt.solvers.coneqp(
            quadratic,
            matrix(programme.linear),
            constraints,
            matrix(-programme.lower),
            A=matrix(equalities) if len(equalities) else None,
            b=matrix(0.0, (len(equalities), 1)) if len(equalities) else None,
            initvals={"s": ones, "z": ones},
            kktsolver=newton,
            options=_OPTIONS,
        )
    except (ArithmeticError, ValueError):  # how cvxopt reports a step that left the cone
        return Point(np.zeros(n_variables), np.zeros(len(equalities)), 0.0, 0, converged=False)
    objective = abs(result["primal objective"])
    near = (
        result["gap"] <= _NEAR_ENOUGH * objective
        and result["primal infeasibility"] <= _NEAR_ENOUGH
        and result["dual infeasibility"] <= _NEAR_ENOUGH
    )
    return Point(
        x=np.array(result["x"]).ravel(),
        multipliers=np.array(result["y"]).ravel(),
        gap=max(result["gap"], TOLERANCE * objective),
        iterations=result["iterations"],
        converged=result["status"] == "optimal" or near,
    )


class Cholesky:
    """Solves one positive definite system after another, all in the same memory."""

    def __init__(self, size: int) -> None:
        cvxopt = require_cvxopt()
        self._potrf = cvxopt.lapack.potrf
        self._root = cvxopt.matrix(0.0, (size, size))
        self._view = np.asarray(self._root)

    def factorise(self, symmetric: Floats) -> None:
        """Reads only the upper triangle. Raises ArithmeticError if the system is singular."""
        self._view[:] = symmetric.T
        try:
            self._potrf(self._root)
        except ArithmeticError:  # perhaps only by rounding, as happens in the last steps
            self._view[:] = symmetric.T + np.diag(1e-12 * symmetric.diagonal())
            self._potrf(self._root)

    def solve(self, right: Floats) -> Floats:
        half = dtrsv(self._view, right, lower=True)
        return np.asarray(dtrsv(self._view, half, lower=True, trans=True))


def _view(vector: Any) -> Floats:
    return np.asarray(vector)[:, 0]


def _accumulate(out: Any, term: Floats, beta: float) -> None:
    view = _view(out)
    view[:] = term + beta * view if beta else term

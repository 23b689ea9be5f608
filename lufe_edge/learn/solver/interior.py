"""SVM+ by cvxopt's interior-point method, in its dual and its low-rank primal form."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.linalg.blas import dtrsv

from lufe_edge.arrays import Floats
from lufe_edge.errors import LufeError
from lufe_edge.learn.kernels import centred
from lufe_edge.learn.solver.problem import Problem


def has_cvxopt() -> bool:
    try:
        require_cvxopt()
    except LufeError:
        return False
    return True


def require_cvxopt(needed_by: str = "This learner") -> Any:
    """The cvxopt module."""
    try:
        import cvxopt
    except ImportError as error:
        raise LufeError(
            f"{needed_by} needs the package cvxopt, which is not installed",
            "Install it with `pip install cvxopt`, or choose another learner",
        ) from error
    return cvxopt


# cvxopt's interior-point method, driven through operators so that structure can be used.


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


# The dual form: a step costs rows^3, however many features there are.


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


# The low-rank form: a step costs rows x (features + privileged features)^2.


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

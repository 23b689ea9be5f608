"""The learners that use privileged features. With `X_star=None` each is a plain SVM."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgWarning
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import kernels, validation
from lufe_edge.learn.kernels import Gamma, Kernel
from lufe_edge.learn.solver import (
    KernelFactor,
    KernelMatrix,
    Problem,
    Solution,
    solve,
    solve_by_splitting,
)
from lufe_edge.learn.svm import SVM, announce_nystrom, check_kernel

_SPLITTING_ROWS = 400  # in a two-class problem; on fewer, the interior-point method is as quick


@dataclass(repr=False, eq=False, kw_only=True)
class Privileged(SVM):
    """A learner that sees `X_star` through a kernel of its own."""

    privileged_kernel: Kernel = "linear"
    privileged_gamma: Gamma = "median"
    privileged_rank: int | None = None

    def _privileged_factor(self, Z: Floats) -> Floats:
        factor = kernels.privileged_factor(
            Z, self.privileged_kernel, self.privileged_gamma, self.privileged_rank
        )
        if self.privileged_kernel == "rbf":
            announce_nystrom(self, "privileged_rank", factor)
        return factor

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_kernel(self, "privileged_kernel", "privileged_gamma", "privileged_rank")


@dataclass(repr=False, eq=False, kw_only=True)
class _Taught(Privileged):
    """A learner that first trains another SVM, the teacher."""

    teacher_C: float = 1.0

    def _teacher(self, plain: Problem, features: Floats) -> tuple[Floats, bool]:
        """The teacher's scores on the training rows, and whether it converged."""
        teacher = solve(Problem(features, plain.y, plain.cost * (self.teacher_C / self.C)))
        return teacher.scores(features), teacher.converged

    def _check_parameters(self) -> None:
        super()._check_parameters()
        validation.require_positive(teacher_C=self.teacher_C)


@dataclass(repr=False, eq=False, kw_only=True)
class SVMPlus(Privileged):
    """SVM+ (Vapnik and Vashist 2009): each row's slack is a function of its privileged features.

    Nothing is scaled. `SVM` lists the attributes and the other parameters.

    Parameters
    ----------
    privileged_reg : how strongly the slack function is kept flat.
    delta : the extra cost, in units of C, of slack that the function does not explain.
        `math.inf` is the textbook SVM+, which often collapses on long tables; 0 is the plain SVM.
    privileged_kernel, privileged_gamma : the slack function's kernel.
    privileged_rank : for speed, keep only this many principal components (linear) or Nystrom
        centres (RBF) of the privileged features. None is as for `max_rank`.
    """

    privileged_reg: float = 1.0
    delta: float = 1.0

    needs_cvxopt = True

    def _fit_scores(
        self, X: Floats, labels: Ints, cost: Floats, Z: Floats | None
    ) -> list[Solution]:
        if Z is None or not self._suits_splitting(labels):
            return super()._fit_scores(X, labels, cost, Z)
        gamma, privileged = kernels.gamma_value(X, self.gamma), self._privileged_kernels(Z)
        parts = self._subproblems(labels)
        solutions, coefficients = [], np.zeros((len(parts), len(X)))
        for score, (rows, signs) in enumerate(parts):
            plain = Problem(kernels.rbf(X[rows], X[rows], gamma), signs, cost[rows])
            if (solution := solve_by_splitting(self._problem(plain), privileged(rows))) is None:
                return super()._fit_scores(X, labels, cost, Z)
            solutions.append(solution)
            coefficients[score, rows] = solution.w
        self._keep_centres(X.copy(), gamma, coefficients)
        return solutions

    def _suits_splitting(self, labels: Ints) -> bool:
        exact = self.kernel == "rbf" and kernels.rbf_is_exact(len(labels), self.max_rank)
        share = 2 / len(self.classes_) if self.multi_class == "ovo" else 1
        return exact and self.delta > 0 and share * len(labels) >= _SPLITTING_ROWS

    def _privileged_kernels(
        self, Z: Floats
    ) -> Callable[[Ints | slice], KernelFactor | KernelMatrix]:
        """A function from some rows to the privileged kernel among them, in its cheaper form."""
        if self.privileged_kernel == "rbf" and kernels.rbf_is_exact(len(Z), self.privileged_rank):
            gamma = kernels.gamma_value(Z, self.privileged_gamma)
            return lambda rows: KernelMatrix(kernels.rbf(Z[rows], Z[rows], gamma))
        factor = self._privileged_factor(Z)
        if 4 * factor.shape[1] < len(Z):
            return lambda rows: KernelFactor(factor[rows])
        factor = factor - factor.mean(axis=0)
        products = factor @ factor.T
        return lambda rows: KernelMatrix(products[rows][:, rows])

    def _problem(self, plain: Problem) -> Problem:
        return replace(plain, privileged_reg=self.privileged_reg, delta=self.delta)

    def _solve(self, plain: Problem, Z: Floats) -> Solution:
        return solve(replace(self._problem(plain), Z=Z))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        validation.require_positive(privileged_reg=self.privileged_reg)
        validation.require_between(0, math.inf, delta=self.delta)


class SVMDeltaPlus(SVMPlus):
    """Vapnik and Izmailov's (2015) variant of `SVMPlus`: the slack function times the label."""

    def _problem(self, plain: Problem) -> Problem:
        return replace(super()._problem(plain), signed=True)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.delta == math.inf:  # the slack function alone would have to separate the classes
            raise ValueError("delta must be finite for SVMDeltaPlus")


@dataclass(repr=False, eq=False, kw_only=True)
class DSVMPlus(SVMPlus, _Taught):
    """`SVMPlus` on one privileged feature: 1 - y f(z), where f is an SVM on `X_star`.

    `teacher_C` and the privileged kernel belong to f. The slack function is linear.
    """

    def _suits_splitting(self, labels: Ints) -> bool:
        return False  # the teacher needs the privileged kernel as a factor

    def _solve(self, plain: Problem, Z: Floats) -> Solution:
        scores, taught = self._teacher(plain, Z)
        student = super()._solve(plain, (1 - plain.y * scores)[:, None])
        return replace(student, converged=student.converged and taught)


@dataclass(repr=False, eq=False, kw_only=True)
class MarginTransfer(_Taught):
    """Sharmanska et al. (2014): each row must reach the margin it has under an SVM on `X_star`.

    That teacher has the cost `teacher_C`, and its margins are raised to at least `min_margin`.
    """

    min_margin: float = 0.1

    needs_cvxopt = True

    def _solve(self, plain: Problem, Z: Floats) -> Solution:
        scores, taught = self._teacher(plain, Z)
        student = solve(replace(plain, margin=np.maximum(plain.y * scores, self.min_margin)))
        return replace(student, converged=student.converged and taught)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        validation.require_positive(min_margin=self.min_margin)


@dataclass(repr=False, eq=False, kw_only=True)
class Distillation(_Taught):
    """Lopez-Paz et al. (2015): a logistic student of an SVM that sees both X and `X_star`.

    The teacher f has the cost `teacher_C` and the sum of the two kernels. The student's target
    is (1 - imitation) label + imitation sigmoid(f / temperature).
    """

    imitation: float = 0.5
    temperature: float = 1.0

    def _solve(self, plain: Problem, Z: Floats) -> Solution:
        scores, taught = self._teacher(plain, np.hstack([plain.X, Z]))
        soft = expit(scores / self.temperature)
        student = _logistic(plain, (1 - self.imitation) * (plain.y > 0) + self.imitation * soft)
        return replace(student, converged=student.converged and taught)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        validation.require_between(0, 1, imitation=self.imitation)
        validation.require_positive(temperature=self.temperature)


def _logistic(plain: Problem, targets: Floats) -> Solution:
    """Cross-entropy with soft targets: each row appears once for each class, weighted."""
    n, width = plain.X.shape
    centre = plain.X.mean(axis=0)
    X = plain.X - centre
    basis = kernels.Basis.spanning(X, None) if width > n else None
    factor = X if basis is None else basis.factor(X)
    steps = 100
    model = LogisticRegression(solver="newton-cholesky", tol=1e-9, max_iter=steps)
    weights = np.concatenate([plain.cost * targets, plain.cost * (1 - targets)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        model.fit(np.vstack([factor, factor]), np.repeat([1, 0], n), sample_weight=weights)
    w = model.coef_[0] if basis is None else basis.coefficients(model.coef_[0]) @ basis.centres
    b, iterations = float(model.intercept_[0] - w @ centre), int(model.n_iter_[0])
    return Solution(w, b, "logistic", iterations, iterations < steps, collapsed=not w.any())

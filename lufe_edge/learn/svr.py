"""SVR+, the regression form of SVM+, and the plain learners that it is measured against."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import linear_model
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import validate_data

from lufe_edge.arrays import Floats
from lufe_edge.learn import kernels, validation
from lufe_edge.learn.kernels import Gamma, Kernel
from lufe_edge.learn.solver import Problem, Solution, require_cvxopt, solve
from lufe_edge.learn.svm import announce_nystrom, check_kernel, keep_evidence


@dataclass(repr=False, eq=False)
class Ridge(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares, with C as the other learners have it. It takes `X_star`, and ignores it."""

    C: float = 1.0

    def fit(self, X: Floats, y: Floats, X_star: Any = None) -> Self:
        fitted = linear_model.Ridge(1 / self.C).fit(X, y)
        self.coef_, self.intercept_ = fitted.coef_, fitted.intercept_
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(X @ self.coef_ + self.intercept_)


@dataclass(repr=False, eq=False)
class SVRPlus(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """SVR+ (Vapnik and Vashist 2009): the privileged features say how far off each row may be.

    One function of them gives the slack above the prediction, and another the slack below it.
    With `X_star=None` or `delta=0` this is the plain SVR. Nothing is scaled.

    Parameters
    ----------
    C : the cost of slack.
    epsilon : errors up to this size, in the target's units, cost nothing.

    The others are those of `SVMPlus`.

    Attributes
    ----------
    coef_ : (features,) weights, for the linear kernel.
    centres_, dual_coef_, gamma_ : (centres, features), (centres,) and the width, for RBF.
    intercept_ : the bias.
    converged_, collapsed_, n_iter_ : as for `SVM`. A collapsed model predicts one value.
    """

    C: float = 1.0
    _: KW_ONLY
    epsilon: float = 0.1
    privileged_reg: float = 1.0
    delta: float = 1.0
    kernel: Kernel = "linear"
    gamma: Gamma = "median"
    max_rank: int | None = None
    privileged_kernel: Kernel = "linear"
    privileged_gamma: Gamma = "median"
    privileged_rank: int | None = None

    needs_cvxopt = True

    def fit(self, X: Any, y: Any, X_star: Any = None) -> Self:
        """Train on X, guided by `X_star`, which has a row of privileged features for each row."""
        self._check_parameters()
        require_cvxopt(type(self).__name__)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        X = X.toarray() if issparse(X) else X
        Z = validation.privileged_data(X_star, len(X))
        if Z is not None:
            Z = kernels.privileged_factor(
                Z, self.privileged_kernel, self.privileged_gamma, self.privileged_rank
            )
            if self.privileged_kernel == "rbf":
                announce_nystrom(self, "privileged_rank", Z)
        if self.kernel == "linear":
            solution = self._solve(X, y.astype(float), Z)
            self.coef_ = solution.w
        else:
            basis = kernels.Basis.rbf(X, self.gamma, self.max_rank)
            factor = basis.factor(X)
            announce_nystrom(self, "max_rank", factor)
            solution = self._solve(factor, y.astype(float), Z)
            self.__dict__.pop("coef_", None)  # left by an earlier fit
            self.centres_, self.gamma_ = basis.centres, basis.gamma
            self.dual_coef_ = basis.coefficients(solution.w)
        self.intercept_ = solution.b
        keep_evidence(self, [solution])
        return self

    def predict(self, X: Any) -> Floats:
        X = validation.new_data(self, X)
        if hasattr(self, "coef_"):
            return np.asarray(X @ self.coef_ + self.intercept_)
        assert self.gamma_ is not None
        values = kernels.rbf(X, self.centres_, self.gamma_)
        return np.asarray(values @ self.dual_coef_ + self.intercept_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _solve(self, X: Floats, targets: Floats, Z: Floats | None) -> Solution:
        """As a two-class problem with each row twice: once to bound it below, and once above."""
        middle, half_range = float(targets.max() + targets.min()) / 2, np.ptp(targets) / 2
        if half_range <= self.epsilon:  # a constant is then right, and leaves no gap to close
            return Solution(np.zeros(X.shape[1]), middle, "primal", 0, True, collapsed=True)
        # The solver's tolerances suit margins near 1. Dividing C as well keeps the same optimum.
        mean, unit = float(targets.mean()), float(targets.std())
        sides = np.repeat([1.0, -1.0], len(X))
        problem = Problem(
            np.vstack([X, X]),
            sides,
            np.full(len(sides), self.C / unit),
            None if Z is None else np.vstack([Z, Z]),
            self.privileged_reg,
            self.delta,
            margin=(sides * np.tile(targets - mean, 2) - self.epsilon) / unit,
            sided=True,
        )
        solution = solve(problem)
        return replace(solution, w=solution.w * unit, b=solution.b * unit + mean)

    def _check_parameters(self) -> None:
        validation.require_positive(C=self.C, privileged_reg=self.privileged_reg)
        validation.require_between(0, math.inf, epsilon=self.epsilon, delta=self.delta)
        check_kernel(self, "kernel", "gamma", "max_rank")
        check_kernel(self, "privileged_kernel", "privileged_gamma", "privileged_rank")


@dataclass(repr=False, eq=False)
class SVR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The plain linear SVR, by the same solver. It takes `X_star`, and ignores it."""

    C: float = 1.0
    epsilon: float = 0.1

    needs_cvxopt = True

    def fit(self, X: Floats, y: Floats, X_star: Any = None) -> Self:
        self._fitted = SVRPlus(self.C, epsilon=self.epsilon).fit(X, y)
        self.coef_, self.intercept_ = self._fitted.coef_, self._fitted.intercept_
        self.converged_, self.collapsed_ = self._fitted.converged_, self._fitted.collapsed_
        return self

    def predict(self, X: Floats) -> Floats:
        return self._fitted.predict(X)

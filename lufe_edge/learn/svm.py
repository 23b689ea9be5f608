"""The plain SVM, and the parts that every deployable learner inherits from it."""

import logging
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import kernels, multiclass, validation
from lufe_edge.learn.kernels import Gamma, Kernel
from lufe_edge.learn.solver import Problem, Solution, attempt_pairs, require_cvxopt, solve

log = logging.getLogger(__name__)

ClassWeight = dict[Any, float] | Literal["balanced"] | None


class CollapseWarning(ConvergenceWarning):  # type: ignore[misc]
    """The optimum is w = 0: the problem was solved, and its answer is no classifier."""


@dataclass(repr=False, eq=False)
class SVM(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A support vector machine. It takes `X_star` like the other learners, and ignores it.

    Parameters
    ----------
    C : the cost of slack.
    kernel : "linear" or "rbf".
    gamma : in exp(-gamma |a - b|^2); "median" is one over the median squared distance.
    max_rank : at most this many RBF centres. None is exact up to 2,000 rows; on more, it adds
        centres until they miss only 0.01% of the kernel, and warns if 1,000 are too few.
    class_weight : None, "balanced", or a weight for each label; it multiplies C.
    multi_class : "ovo" (a vote among pairs) or "ovr" (each class against the rest).

    Attributes
    ----------
    coef_ : (scores, features) weights, for the linear kernel.
    centres_, dual_coef_, gamma_ : (centres, features), (scores, centres) and the width, for RBF.
    intercept_ : (scores,) biases.
    converged_ : whether every score's problem was solved.
    collapsed_ : whether any score's optimum is w = 0. Those weights are exactly zero.
    n_iter_ : (scores,) solver steps.
    """

    C: float = 1.0
    _: KW_ONLY
    kernel: Kernel = "linear"
    gamma: Gamma = "median"
    max_rank: int | None = None
    class_weight: ClassWeight = None
    multi_class: multiclass.Layout = "ovo"

    needs_cvxopt = False

    def fit(self, X: Any, y: Any, X_star: Any = None) -> Self:
        """Train on X, guided by `X_star`, which has a row of privileged features for each row."""
        self._check_parameters()
        if self.needs_cvxopt:
            require_cvxopt(type(self).__name__)
        X, labels = validation.training_data(self, X, y)
        Z = validation.privileged_data(X_star, len(X))
        cost = self.C * self._class_weights(labels)[labels]
        solutions = self._fit_scores(X, labels, cost, Z)
        self.intercept_ = np.array([solution.b for solution in solutions])
        keep_evidence(self, solutions)
        return self

    def scores(self, X: Any) -> Floats:
        """The raw two-class scores: a column for each pair of classes, or for each class."""
        X = validation.new_data(self, X)
        if hasattr(self, "coef_"):
            return np.asarray(X @ self.coef_.T + self.intercept_)
        assert self.gamma_ is not None
        values = kernels.rbf(X, self.centres_, self.gamma_)
        return np.asarray(values @ self.dual_coef_.T + self.intercept_)

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for the second; else votes or class scores."""
        scores = self.scores(X)
        if len(self.classes_) == 2:
            return scores[:, 0]
        return multiclass.support(scores, len(self.classes_), self.multi_class)

    def predict(self, X: Any) -> Any:
        support = multiclass.support(self.scores(X), len(self.classes_), self.multi_class)
        return self.classes_[support.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit_scores(
        self, X: Floats, labels: Ints, cost: Floats, Z: Floats | None
    ) -> list[Solution]:
        """Solves each two-class problem, and keeps its weights."""
        Z = None if Z is None else self._privileged_factor(Z)
        basis = None
        if self.kernel == "rbf":
            basis = kernels.Basis.rbf(X, self.gamma, self.max_rank)
            X = basis.factor(X)
            announce_nystrom(self, "max_rank", X)
        if Z is None:
            solutions = self._solve_plainly(X, labels, cost)
        else:
            solutions = [
                self._solve(Problem(X[rows], signs, cost[rows]), Z[rows])
                for rows, signs in self._subproblems(labels)
            ]
        self._keep(solutions, basis)
        return solutions

    def _keep(self, solutions: list[Solution], basis: kernels.Basis | None) -> None:
        weights = np.array([solution.w for solution in solutions])
        if basis is None:
            self.coef_ = weights
        else:
            self._keep_centres(basis.centres, basis.gamma, basis.coefficients(weights))

    def _keep_centres(self, centres: Floats, gamma: float | None, coefficients: Floats) -> None:
        self.__dict__.pop("coef_", None)  # left by an earlier fit
        self.centres_, self.gamma_, self.dual_coef_ = centres, gamma, coefficients

    def _subproblems(self, labels: Ints) -> list[tuple[Ints | slice, Floats]]:
        return list(multiclass.subproblems(labels, len(self.classes_), self.multi_class))

    def _solve_plainly(self, X: Floats, labels: Ints, cost: Floats) -> list[Solution]:
        solved = attempt_pairs(X, labels, cost) if self.multi_class == "ovo" else {}
        return [
            solved.get(score)
            or solve(Problem(X[rows], signs, cost[rows]), libsvm_failed=bool(solved))
            for score, (rows, signs) in enumerate(self._subproblems(labels))
        ]

    def _privileged_factor(self, Z: Floats) -> Floats | None:
        return None

    def _solve(self, plain: Problem, Z: Floats) -> Solution:
        """One two-class problem, given as a plain SVM's and the factor of its privileged rows."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        validation.require_positive(C=self.C)
        validation.require_among(multiclass.LAYOUTS, multi_class=self.multi_class)
        check_kernel(self, "kernel", "gamma", "max_rank")

    def _class_weights(self, labels: Any) -> Floats:
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        y = self.classes_[labels]
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        validation.require_positive(class_weight=weights.min())
        return np.asarray(weights)


def keep_evidence(estimator: Any, solutions: list[Solution]) -> None:
    """Sets `n_iter_`, `converged_` and `collapsed_`, and warns the caller of `fit`."""
    estimator.n_iter_ = np.array([solution.iterations for solution in solutions])
    estimator.converged_ = all(solution.converged for solution in solutions)
    estimator.collapsed_ = any(solution.collapsed for solution in solutions)
    if not estimator.converged_:
        message = "The solver stopped short of the optimum. Scale the features, or lower C."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if estimator.collapsed_:
        message = "The optimum has all weights zero. Try a smaller delta, or an RBF kernel."
        warnings.warn(message, CollapseWarning, stacklevel=3)


def check_kernel(estimator: Any, kernel: str, gamma: str, rank: str) -> None:
    """Checks the three parameters, given by name, that describe one kernel."""
    values = vars(estimator)
    validation.require_among(kernels.KERNELS, **{kernel: values[kernel]})
    if values[gamma] != "median":
        validation.require_positive(**{gamma: values[gamma]})
    if values[rank] is not None:
        validation.require_positive(**{rank: values[rank]})


def announce_nystrom(estimator: Any, rank: str, factor: Floats) -> None:
    """Gives the error of an RBF kernel that is approximated though its `rank` parameter is None."""
    rows, centres = factor.shape
    if getattr(estimator, rank) is not None or kernels.rbf_is_exact(rows):
        return
    what = "RBF kernel" if rank == "max_rank" else "privileged RBF kernel"
    error = kernels.nystrom_error(factor)
    notice = (
        f"The {what} on {rows} rows is approximated by {centres} Nystrom centres, "
        f"which miss {error:.3%} of its trace"
    )
    if error <= kernels.NYSTROM_ERROR:
        log.info(notice)
    else:
        cost = f"several arrays of {8 * rows**2 / 1e6:,.0f} MB"
        log.warning("%s. %s=%d would keep it exact, in %s", notice, rank, rows, cost)

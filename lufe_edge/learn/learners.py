"""The learners by name, and `LUFeClassifier`, which joins any of them to a selector."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from lufe_edge.arrays import Floats
from lufe_edge.errors import LufeError
from lufe_edge.learn import selectors, validation
from lufe_edge.learn.gp import GPCPlus
from lufe_edge.learn.network import MultiTaskNetwork
from lufe_edge.learn.privileged import (
    Distillation,
    DSVMPlus,
    MarginTransfer,
    SVMDeltaPlus,
    SVMPlus,
)
from lufe_edge.learn.selectors.registry import check_k
from lufe_edge.learn.softmax import Softmax
from lufe_edge.learn.svm import SVM
from lufe_edge.learn.svr import SVR, Ridge, SVRPlus
from lufe_edge.learn.teaching import Taught

LEARNERS: dict[str, Any] = {
    "svm": SVM,
    "svm+": SVMPlus,
    "dsvm+": DSVMPlus,
    "svm-delta+": SVMDeltaPlus,
    "margin-transfer": MarginTransfer,
    "distill": Distillation,
    "gpc+": GPCPlus,
    "softmax": Softmax,
    "taught": Taught,
    "mtl": MultiTaskNetwork,
}
DEPLOYABLE = tuple(name for name in LEARNERS if name != "mtl")
REGRESSORS: dict[str, Any] = {"ridge": Ridge, "svr": SVR, "svr+": SVRPlus}
EVERY_LEARNER = LEARNERS | REGRESSORS
PLAIN = ("svm", "softmax", "svr", "ridge")  # no privileged features
PRIVILEGED = tuple(name for name in EVERY_LEARNER if name not in PLAIN)


def parameters_of(name: str) -> frozenset[str]:
    return frozenset(EVERY_LEARNER[name].__dataclass_fields__)


def is_sound(fitted: Any) -> bool:
    """False if a learner's solver stopped short, or found its optimum at w = 0."""
    return getattr(fitted, "converged_", True) and not getattr(fitted, "collapsed_", False)


def make_learner(name: str, **parameters: Any) -> Any:
    """Parameters that only other learners have are left out, so one setting can serve them all."""
    if name not in EVERY_LEARNER:
        raise LufeError(f"There is no learner {name!r}", f"Choose from {', '.join(LEARNERS)}")
    own = parameters_of(name)
    if unknown := set(parameters).difference(*map(parameters_of, EVERY_LEARNER)):
        raise TypeError(f"No learner has the parameter {min(unknown)!r}")
    return EVERY_LEARNER[name](**{key: value for key, value in parameters.items() if key in own})


def _learner_has(method: str) -> Any:
    def check(self: "LUFeClassifier") -> bool:
        named = isinstance(self.learner, str)
        return hasattr(LEARNERS.get(self.learner) if named else self.learner, method)

    return available_if(check)


@dataclass(repr=False, eq=False)
class LUFeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Selects columns, and trains on them with the unselected ones as privileged features.

    It scales nothing, so put a scaler before it in a pipeline.

    Parameters
    ----------
    selector : a selector's name, or any scikit-learn selector.
    learner : a learner's name, or an estimator whose `fit` takes `X_star`.
    k : how many columns to keep. None leaves that to a scikit-learn selector; a named one keeps 16.
    unselected : the best per cent of the other columns to use; if negative, the worst.
    step : how many columns "rfe" and "bahsic" drop at a time: a count, or below 1 a share.
    random_state : the seed of a named selector.

    Attributes
    ----------
    ranking_ : every column's index, best first.
    selected_ : the indices of the learner's inputs, in X's order.
    privileged_ : the indices of its privileged columns, best first.
    learner_ : the fitted learner.
    """

    selector: Any = "anova"
    learner: Any = "svm+"
    _: KW_ONLY
    k: int | None = None
    unselected: float = 100
    step: float = 0.1
    random_state: int = 0

    def fit(self, X: Any, y: Any, X_star: Any = None) -> Self:
        """`X_star` holds further privileged columns, which are never selected."""
        validation.require_between(-100, 100, unselected=self.unselected)
        X, labels = validation.training_data(self, X, y)
        y = self.classes_[labels]
        extra = validation.privileged_data(X_star, len(X))
        k = self._rank(X, y)
        self.selected_ = np.sort(self.ranking_[:k])
        self.privileged_ = selectors.unselected(self.ranking_, k, self.unselected)
        Z = X[:, self.privileged_] if extra is None else np.hstack([extra, X[:, self.privileged_]])
        if isinstance(self.learner, str):
            validation.require_among(LEARNERS, learner=self.learner)
            self.learner_ = make_learner(self.learner)
        else:
            self.learner_ = clone(self.learner)
        self.learner_.fit(X[:, self.selected_], y, X_star=Z if Z.size else None)
        return self

    def predict(self, X: Any) -> Any:
        inputs = self._inputs(X)
        return self.learner_.predict(inputs)

    @_learner_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        inputs = self._inputs(X)
        return self.learner_.decision_function(inputs)

    @_learner_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        inputs = self._inputs(X)
        return self.learner_.predict_proba(inputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = True  # the selector may keep too few columns
        return tags

    def _inputs(self, X: Any) -> Floats:
        return validation.new_data(self, X)[:, self.selected_]

    def _rank(self, X: Floats, y: Any) -> int:
        """Sets `ranking_`, and returns how many columns to keep."""
        if isinstance(self.selector, str):
            named = selectors.SelectFeatures(
                self.selector, k=self.k, step=self.step, random_state=self.random_state
            ).fit(X, y)
            self.ranking_ = named.order_
            return named.k_
        check_k(self.k, width := X.shape[1])
        self.ranking_, kept = selectors.rank_with(self.selector, X, y)
        if not (self.k or kept):
            raise ValueError(f"The selector kept none of n_features={width}; loosen it, or set k")
        return self.k or kept

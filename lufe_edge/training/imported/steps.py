"""The steps of a pipeline, and whether a device can run them."""

import warnings
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR
from sklearn.utils.validation import check_is_fitted

from lufe_edge.errors import LufeError

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)
_ESTIMATORS = (
    *(SVC, LinearSVC, LogisticRegression, RidgeClassifier, SGDClassifier),
    *(LinearDiscriminantAnalysis, SVR, LinearSVR, Ridge, Lasso, LinearRegression),
)
_WHAT_WORKS = (
    "Use a pipeline of at most one StandardScaler, MinMaxScaler, MaxAbsScaler or RobustScaler, "
    f"any feature selectors, and one of {', '.join(kind.__name__ for kind in _ESTIMATORS)}"
)


def runnable_steps(pipeline: Any) -> list[Any]:
    """The steps that do something, each known to be fitted and of a kind that a device can run."""
    steps = _flattened(pipeline)
    if not steps:
        raise LufeError("The pipeline is empty", _WHAT_WORKS)
    *transforms, estimator = steps
    for step in transforms:
        if type(step) not in _SCALERS and not isinstance(step, SelectorMixin):
            raise LufeError(f"Cannot export the step {type(step).__name__}", _WHAT_WORKS)
    if len(scalers := [step for step in transforms if type(step) in _SCALERS]) > 1:
        raise LufeError(f"Cannot export a second scaler, {type(scalers[1]).__name__}", _WHAT_WORKS)
    if type(estimator) not in _ESTIMATORS:
        searched = hasattr(estimator, "best_estimator_")
        remedy = "Export its best_estimator_" if searched else _WHAT_WORKS
        raise LufeError(f"Cannot export {type(estimator).__name__}", remedy)
    for step in steps:
        try:
            check_is_fitted(step)
        except NotFittedError as error:
            raise LufeError(f"The {type(step).__name__} is not fitted", "Call fit first") from error
    if type(estimator) is RidgeClassifier:
        with warnings.catch_warnings(action="ignore"):  # of a row with no column names
            answer = estimator.predict(np.zeros((1, estimator.n_features_in_)))
        if answer.ndim > 1:
            raise LufeError("Cannot export a multilabel classifier", "Fit one column of labels")
    if getattr(estimator, "kernel", "linear") not in ("linear", "rbf"):
        kernel = getattr(estimator.kernel, "__name__", estimator.kernel)
        raise LufeError(f"Cannot export the kernel {kernel!r}", "Use 'linear' or 'rbf'")
    if type(estimator) is SVR and not len(estimator.support_):
        raise LufeError("The SVR always gives one value", "Fit it with a smaller epsilon")
    _require_whole_fit(estimator)
    if type(estimator) is SVC and estimator.break_ties and len(estimator.classes_) > 2:
        raise LufeError("Cannot export an SVC with break_ties=True", "Set it to False")
    return steps


def _require_whole_fit(estimator: Any) -> None:
    name = type(estimator).__name__
    if getattr(estimator, "kernel", None) == "rbf" and not estimator._gamma > 0:
        raise LufeError(
            f"With gamma=0, the {name} gives every row the same answer",
            "Fit it with a positive gamma, or with 'scale'",
        )
    is_short = type(estimator) is SVC and len(estimator.dual_coef_) < len(estimator.classes_) - 1
    if is_short or not np.isfinite(estimator.intercept_).all():
        raise LufeError(
            f"The {name} has learnt nothing of one class, as when all its weights are zero",
            "Fit it again without that class's rows, or give them some weight",
        )


def _flattened(step: Any) -> list[Any]:
    if isinstance(step, Pipeline):
        return [inner for _, part in step.steps for inner in _flattened(part)]
    return [] if step is None or (isinstance(step, str) and step == "passthrough") else [step]

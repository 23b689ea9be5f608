"""A fitted scikit-learn pipeline as a deployable model, with nothing retrained."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_regressor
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

from lufe_edge.arrays import Floats
from lufe_edge.data.words import position_name
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, ClassHead, Columns, FloatModel, Model
from lufe_edge.model.fields import MAX_CLASSES
from lufe_edge.model.heads import Fields
from lufe_edge.model.heads.value import ValueHead
from lufe_edge.model.rounding import nearest
from lufe_edge.training.imported.scorers import (
    LINEAR_SPREADS,
    RBF_SPREADS,
    Convert,
    OutputScale,
    ScaledColumns,
    convert_linear,
    convert_rbf,
    dense,
    inputs_after,
)
from lufe_edge.training.quantise import Quantised
from lufe_edge.training.tasks.target import TargetScale, decimals_for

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
    is_short = (
        type(estimator) is SVC and estimator.dual_coef_.shape[0] < len(estimator.classes_) - 1
    )
    if is_short or not np.isfinite(estimator.intercept_).all():
        raise LufeError(
            f"The {name} has learnt nothing of one class, as when all its weights are zero",
            "Fit it again without that class's rows, or give them some weight",
        )


def _flattened(step: Any) -> list[Any]:
    if isinstance(step, Pipeline):
        return [inner for _, part in step.steps for inner in _flattened(part)]
    return [] if step is None or (isinstance(step, str) and step == "passthrough") else [step]


# A fitted classifier's head. It gets no confidence, since nothing is known of its errors.


def _convert_classifier(
    estimator: Any, by_kernel: Convert, inputs: ScaledColumns, rows: Floats | None, bits: Bits
) -> tuple[FloatModel, Quantised, ClassHead]:
    classes, is_libsvm = tuple(map(str, estimator.classes_)), type(estimator) is SVC
    if len(classes) > MAX_CLASSES:
        raise LufeError(
            f"The model has {len(classes):,} classes, and the limit is {MAX_CLASSES}",
            "Use fewer classes",
        )
    is_pairwise = is_libsvm or len(classes) == 2
    head = ClassHead(classes=classes, decision="votes" if is_pairwise else "largest")
    # With several classes, libsvm's score for a pair favours its first class; ours, the second.
    output = OutputScale(-1 if is_libsvm and len(classes) > 2 else 1)
    return *by_kernel(estimator, inputs, output, bits), head


def _class_agreement(head: ClassHead, ours: Fields, estimator: Any, theirs: Any) -> float:
    return float(np.mean(estimator.classes_[ours["classes"]] == theirs))


# A fitted regressor's head. It gets no interval, since nothing is known of its errors.


_PROBES = 256
_USUAL_SHARE = 1 / 64  # of an input's range; about a standard deviation, after a StandardScaler
_FURTHEST = 4096  # spreads from the mean; no input's range reaches an answer beyond this


def _convert_regressor(
    estimator: Any, by_kernel: Convert, inputs: ScaledColumns, rows: Floats | None, bits: Bits
) -> tuple[FloatModel, Quantised, ValueHead]:
    scale = _answer_scale(estimator, inputs, rows)
    output = OutputScale(1 / scale.deviation, -scale.centre / scale.spread)
    floating, quantised = by_kernel(estimator, inputs, output, bits)
    return floating, quantised, scale.head(quantised.scorer.unit)


def _value_agreement(head: ValueHead, ours: Fields, estimator: Any, theirs: Any) -> float:
    return head.agreement(ours, {"scaled": nearest(np.ravel(theirs) * 10.0**head.decimals)})


def _answer_scale(regressor: Any, inputs: ScaledColumns, rows: Floats | None) -> TargetScale:
    """From its answers to these raw rows, to its support vectors, or to made-up rows."""
    if rows is None and hasattr(regressor, "support_vectors_"):
        rows = inputs.support_vectors(regressor)
    if rows is None or not np.ptp(rows, axis=0).any():
        low, high = (inputs if rows is None else inputs.covering(rows)).ends()
        spreads = _USUAL_SHARE * np.where(high > low, high - low, 1 / inputs.gain)
        rows = np.random.default_rng(0).normal((low + high) / 2, spreads, (_PROBES, len(low)))
    with warnings.catch_warnings(action="ignore"):  # of rows with no column names
        answers = regressor.predict(rows * inputs.gain + inputs.shift)
    if answers.size > len(rows):
        raise LufeError("Cannot export a regressor of several targets", "Fit one for each")
    if not np.ptp(answers):
        raise LufeError("The pipeline always gives one value", "Fit it with less regularisation")
    mean, spread = float(answers.mean()), float(answers.std())
    decimals = decimals_for(spread, abs(mean) + _FURTHEST * spread)
    steps = 10.0**decimals
    return TargetScale(decimals, 0, mean * steps, spread * steps, -np.inf, np.inf, spread)


# A fitted scikit-learn pipeline as a deployable model, with nothing retrained.


log = logging.getLogger(__name__)

_KERNELS = {"linear": (LINEAR_SPREADS, convert_linear), "rbf": (RBF_SPREADS, convert_rbf)}
_GOOD_AGREEMENT = 0.995


def from_sklearn(
    pipeline: Any, *, sample: Any = None, names: Sequence[str] | None = None, bits: Bits = 16
) -> Model:
    """The pipeline's own function, in integers.

    `sample` holds typical full-width rows. They set each input's range, and the model's agreement
    with the pipeline is measured on them. `names` names the columns, if no data frame did.
    """
    if bits not in (8, 16):
        raise LufeError(f"bits cannot be {bits!r}", "Give 8 or 16")
    *transforms, estimator = steps = runnable_steps(pipeline)
    columns = _column_names(steps[0], names)
    spreads, convert = _KERNELS[getattr(estimator, "kernel", "linear")]
    inputs = inputs_after(transforms, len(columns), spreads)
    rows = None
    if sample is not None:
        if hasattr(sample, "iloc") and hasattr(steps[0], "feature_names_in_"):
            sample = sample.reindex(columns=steps[0].feature_names_in_)
        rows = _sample_rows(sample, columns)[:, inputs.indices]
        if not inputs.clipped:
            unknown = np.full(len(inputs.indices), np.nan)
            inputs = replace(inputs, low=unknown, high=unknown).covering(rows)
    with_head = _convert_regressor if is_regressor(estimator) else _convert_classifier
    floating, quantised, head = with_head(estimator, convert, inputs, rows, bits)
    model = Model(
        columns=columns,
        features=tuple(columns[index] for index in inputs.indices),
        front=Columns(),
        conversion=quantised.conversion,
        scorer=quantised.scorer,
        head=head,
        floating=floating,
        training={"imported": [type(step).__name__ for step in steps]},
    )
    if rows is not None:
        agreed: Callable[..., float] = (
            _value_agreement if is_regressor(estimator) else _class_agreement
        )
        agreement = agreed(head, model.answer(rows).fields, estimator, pipeline.predict(sample))
        level = logging.INFO if agreement >= _GOOD_AGREEMENT else logging.WARNING
        log.log(level, f"The {bits}-bit model agrees with the pipeline on {agreement:.2%} of rows")
    elif bits == 8:
        log.warning("Ranges that are guessed waste most of 8 bits. Give typical rows as sample")
    return model


def _column_names(first: Any, names: Sequence[str] | None) -> tuple[str, ...]:
    width = first.n_features_in_
    if names is None:
        names = getattr(first, "feature_names_in_", list(map(position_name, range(width))))
    if not len(names) == len(set(names)) == width:
        raise LufeError(
            f"There are {len(set(names))} different names for {width} columns",
            "Give each column a name of its own",
        )
    return tuple(map(str, names))


def _sample_rows(sample: Any, columns: tuple[str, ...]) -> Floats:
    rows = dense(sample)
    if rows.shape[1:] != (len(columns),) or not len(rows) or not np.isfinite(rows).all():
        raise LufeError(
            f"The sample is not rows of {len(columns)} finite numbers",
            "Give rows that the pipeline's predict would take",
        )
    return rows

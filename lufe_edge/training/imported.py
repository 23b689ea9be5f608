"""A fitted scikit-learn pipeline as a deployable model, with nothing retrained."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.validation import check_is_fitted

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data.words import position_name
from lufe_edge.errors import LufeError
from lufe_edge.model import (
    Bits,
    ClassHead,
    Columns,
    FloatLinear,
    FloatModel,
    FloatRbf,
    Model,
    Scaling,
)
from lufe_edge.model.fields import MAX_CLASSES
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, AnyScorer, Rbf, largest
from lufe_edge.model.scorers.rbf import MAX_PEAK_BITS, score_bounds
from lufe_edge.training.quantise import Quantised, quantise

log = logging.getLogger(__name__)

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)
_LINEAR = (
    LinearSVC,
    LogisticRegression,
    RidgeClassifier,
    SGDClassifier,
    LinearDiscriminantAnalysis,
)
_WHAT_WORKS = (
    "Use a pipeline of at most one StandardScaler, MinMaxScaler, MaxAbsScaler or RobustScaler, "
    "any feature selectors, and an SVC, LinearSVC, LogisticRegression, RidgeClassifier, "
    "SGDClassifier or LinearDiscriminantAnalysis"
)
# An input's reach in spreads, when its extremes are not known. Quartiles say nothing of the tails.
_DEVIATIONS, _QUARTILE_RANGES = 32, 96
_SPREADS_BESIDE_CENTRES = 8  # an RBF model's support vectors mark the tails themselves
_HEADROOM = 4  # an input's reach in half-ranges, when its extremes are known
_MOST_WIDENING = 16
_KERNEL_FADES = 3.0  # this far from every centre the kernel is exp(-9), so clipping does no harm
_UNSEEN_REACH = 1.5  # in the kernel's widths, for an input that never varied in training
_WIDE = 64  # inputs; with more, steps are scarce, and one that saturates matters less
_GOOD_AGREEMENT = 0.995
_PROBES = 256  # centres at which roundings are compared


@dataclass(frozen=True)
class _Inputs:
    """The columns that reach the classifier, as `gain * x + shift`, and where their values lie."""

    indices: Ints
    gain: Floats
    shift: Floats
    low: Floats  # NaN where nothing is known
    high: Floats
    clipped: bool = False  # the scaler itself clips at `low` and `high`

    def take(self, kept: Ints) -> Self:
        arrays = ("indices", "gain", "shift", "low", "high")
        return replace(self, **{name: getattr(self, name)[kept] for name in arrays})

    def covering(self, values: Floats) -> Self:
        """Widened to hold these raw rows, with room to spare."""
        if self.clipped:
            return self
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        room = (high - low) * (_HEADROOM - 1) / 2
        return replace(
            self, low=np.fmin(self.low, low - room), high=np.fmax(self.high, high + room)
        )


def from_sklearn(
    pipeline: Any, *, sample: Any = None, names: Sequence[str] | None = None, bits: Bits = 16
) -> Model:
    """The pipeline's own decision function, in integers.

    `sample` holds typical full-width rows. They set each input's range, and the model's agreement
    with the pipeline is measured on them. `names` names the columns, if no data frame did.
    """
    if bits not in (8, 16):
        raise LufeError(f"bits cannot be {bits!r}", "Give 8 or 16")
    *transforms, classifier = steps = _steps(pipeline)
    columns = _column_names(steps[0], names)
    inputs = _follow(transforms, len(columns), _is_rbf(classifier))
    if sample is not None:
        if hasattr(sample, "iloc") and hasattr(steps[0], "feature_names_in_"):
            sample = sample.reindex(columns=steps[0].feature_names_in_)
        rows = _sample_rows(sample, columns)[:, inputs.indices]
        if not inputs.clipped:
            unknown = np.full(len(inputs.indices), np.nan)
            inputs = replace(inputs, low=unknown, high=unknown).covering(rows)
    head, floating = _head(classifier), _float_model(classifier, inputs)
    quantised = quantise(floating, bits)
    model = Model(
        columns=columns,
        features=tuple(columns[index] for index in inputs.indices),
        front=Columns(),
        conversion=quantised.conversion,
        scorer=_rebalanced(quantised, floating),
        head=head,
        floating=floating,
        training={"imported": [type(step).__name__ for step in steps]},
    )
    if sample is not None:
        agreement = np.mean(
            classifier.classes_[model.answer(rows).classes] == pipeline.predict(sample)
        )
        level = logging.INFO if agreement >= _GOOD_AGREEMENT else logging.WARNING
        log.log(level, f"The {bits}-bit model agrees with the pipeline on {agreement:.2%} of rows")
    elif bits == 8:
        log.warning("Ranges that are guessed waste most of 8 bits. Give typical rows as sample")
    return model


def _steps(pipeline: Any) -> list[Any]:
    """The steps that do something, each known to be fitted and of a kind that a device can run."""
    steps = _flattened(pipeline)
    if not steps:
        raise LufeError("The pipeline is empty", _WHAT_WORKS)
    *transforms, classifier = steps
    for step in transforms:
        if type(step) not in _SCALERS and not isinstance(step, SelectorMixin):
            raise LufeError(f"Cannot export the step {type(step).__name__}", _WHAT_WORKS)
    if len(scalers := [step for step in transforms if type(step) in _SCALERS]) > 1:
        raise LufeError(f"Cannot export a second scaler, {type(scalers[1]).__name__}", _WHAT_WORKS)
    if type(classifier) not in (SVC, *_LINEAR):
        searched = hasattr(classifier, "best_estimator_")
        remedy = "Export its best_estimator_" if searched else _WHAT_WORKS
        raise LufeError(f"Cannot export {type(classifier).__name__}", remedy)
    for step in steps:
        try:
            check_is_fitted(step)
        except NotFittedError as error:
            raise LufeError(f"The {type(step).__name__} is not fitted", "Call fit first") from error
    if type(classifier) is RidgeClassifier:
        with warnings.catch_warnings(action="ignore"):  # of a row with no column names
            answer = classifier.predict(np.zeros((1, classifier.n_features_in_)))
        if answer.ndim > 1:
            raise LufeError("Cannot export a multilabel classifier", "Fit one column of labels")
    if type(classifier) is SVC:
        if classifier.kernel not in ("linear", "rbf"):
            kernel = getattr(classifier.kernel, "__name__", classifier.kernel)
            raise LufeError(f"Cannot export the kernel {kernel!r}", "Use 'linear' or 'rbf'")
        if classifier.break_ties and len(classifier.classes_) > 2:
            raise LufeError("Cannot export an SVC with break_ties=True", "Set it to False")
    return steps


def _is_rbf(classifier: Any) -> bool:
    return type(classifier) is SVC and classifier.kernel == "rbf"


def _flattened(step: Any) -> list[Any]:
    if isinstance(step, Pipeline):
        return [inner for _, part in step.steps for inner in _flattened(part)]
    return [] if step is None or (isinstance(step, str) and step == "passthrough") else [step]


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
    rows = _dense(sample)
    if rows.shape[1:] != (len(columns),) or not len(rows) or not np.isfinite(rows).all():
        raise LufeError(
            f"The sample is not rows of {len(columns)} finite numbers",
            "Give rows that the pipeline's predict would take",
        )
    return rows


def _follow(transforms: list[Any], width: int, rbf: bool) -> _Inputs:
    unknown = np.full(width, np.nan)
    inputs = _Inputs(np.arange(width), np.ones(width), np.zeros(width), unknown, unknown)
    for step in transforms:
        if isinstance(step, SelectorMixin):
            inputs = inputs.take(step.get_support(indices=True))
        else:
            inputs = _scaled(inputs, step, rbf)
    return inputs


def _scaled(inputs: _Inputs, scaler: Any, rbf: bool) -> _Inputs:
    """Every one of these scalers also remembers something of where the training values lay."""
    ones = np.ones(len(inputs.indices))
    clipped = getattr(scaler, "clip", False)
    headroom = 1 if clipped else _HEADROOM
    if type(scaler) is MinMaxScaler:
        gain, shift = scaler.scale_, scaler.min_
        half = np.where(scaler.data_range_ > 0, scaler.data_range_, 1) / 2
        middle, reach = scaler.data_min_ + half, headroom * half
    elif type(scaler) is MaxAbsScaler:
        gain, shift = 1 / scaler.scale_, 0 * ones
        middle, reach = 0 * ones, headroom * scaler.scale_
    else:
        standard = type(scaler) is StandardScaler
        known = scaler.mean_ if standard else scaler.center_
        centred = scaler.with_mean if standard else scaler.with_centering
        gain = ones if scaler.scale_ is None else 1 / scaler.scale_
        shift = -known * gain if centred else 0 * ones
        middle = np.nan * ones if known is None or scaler.scale_ is None else known
        spreads = _DEVIATIONS if standard else _QUARTILE_RANGES
        reach = (_SPREADS_BESIDE_CENTRES if rbf else spreads) / gain
    return _Inputs(inputs.indices, gain, shift, middle - reach, middle + reach, clipped)


def _head(classifier: Any) -> ClassHead:
    classes = tuple(map(str, classifier.classes_))
    if len(classes) > MAX_CLASSES:
        raise LufeError(
            f"The model has {len(classes):,} classes, and the limit is {MAX_CLASSES}",
            "Use fewer classes",
        )
    pairwise = type(classifier) is SVC or len(classes) == 2
    return ClassHead(classes=classes, decision="votes" if pairwise else "largest")


def _float_model(classifier: Any, inputs: _Inputs) -> FloatModel:
    # With several classes, libsvm's score for a pair favours its first class; ours, the second.
    sign = -1 if type(classifier) is SVC and len(classifier.classes_) > 2 else 1
    rbf = _is_rbf(classifier)
    if type(classifier) is SVC:
        vectors = (_dense(classifier.support_vectors_) - inputs.shift) / inputs.gain
        if rbf or np.isnan(inputs.low).any():
            inputs = inputs.covering(vectors)
    if np.isnan(inputs.low).any():
        raise LufeError(
            "Nothing in this pipeline says what range its inputs have",
            "Call from_sklearn with typical rows as sample, or put a StandardScaler first",
        )

    low, high, scale, biases = inputs.low, inputs.high, inputs.gain, classifier.intercept_
    if rbf:
        scale = scale * np.sqrt(classifier._gamma)  # what gamma="scale" came to has no public name
        spans = np.ptp(vectors, axis=0) * scale
        margin = min(_KERNEL_FADES, spans.max() / 2) if len(scale) > _WIDE else _KERNEL_FADES
        low = np.maximum(low, vectors.min(axis=0) - margin / scale)
        high = np.minimum(high, vectors.max(axis=0) + margin / scale)
    centre = (low + high) / 2
    reach = np.where(high > low, (high - low) / 2, 1 / scale)
    scorer: FloatLinear | FloatRbf
    if rbf:
        centres, weights = (vectors - centre) * scale, _pair_weights(classifier)
        scorer = FloatRbf(centres=centres, weights=sign * weights, biases=sign * biases)
        # Inputs share one step, so each can reach as far as the widest.
        widest = np.where(spans > 0, reach * scale, _UNSEEN_REACH).max() / scale
    else:
        weights = np.atleast_2d(_dense(classifier.coef_))
        biases = biases + weights @ (centre * inputs.gain + inputs.shift)
        scorer = FloatLinear(weights=sign * weights, biases=sign * biases)
        # An input with little say in the scores can reach further, and cost them little precision.
        say = np.abs(weights).max(axis=0) * reach * scale
        widest = reach * (say.mean() / say.clip(min=np.finfo(float).eps)).clip(1, _MOST_WIDENING)
    reach = reach if inputs.clipped else widest
    scaling = Scaling(fill=centre, knee=0 * centre, centre=centre, reach=reach, scale=scale)
    return FloatModel(scaling=scaling, scorer=scorer)


def _rebalanced(quantised: Quantised, floating: FloatModel) -> AnyScorer:
    """With a score's bits shared between the weights and the kernel as suits an SVC.

    Where classes overlap, most weights are exactly C. With C a whole number they lose nothing to
    rounding, and can spare bits for the kernel.
    """
    integer, twin = quantised.scorer, floating.scorer
    if not (isinstance(integer, Rbf) and isinstance(twin, FloatRbf)):
        return integer
    scaling, size = floating.scaling, np.abs(twin.weights).max()
    probes = twin.centres[:: len(twin.centres) // _PROBES + 1] / scaling.scale
    probes += scaling.centre
    exact, (inputs, _) = floating.scores(probes), quantised.conversion.from_floats(probes)

    weights, candidates = twin.weights / size, [integer]
    for peak_bits in range(integer.kernel.peak_bits, MAX_PEAK_BITS + 1):
        kernel = integer.kernel.replace(peak_bits=peak_bits)
        biases = twin.biases / size * 2**peak_bits
        slack = score_bounds(0.5 * (weights != 0), np.ones_like(biases), peak_bits)
        room = (MAX_SCORE - 2 * slack) / score_bounds(weights, biases, peak_bits)
        if (whole := min(int(room.min()), largest(16))) > 0:
            rounded, unit = nearest(weights * whole), float(whole / size * 2**peak_bits)
            # The biases take up whatever error all rows share.
            best = (exact * unit - kernel.values(inputs) @ rounded.T).mean(axis=0)
            best = nearest(best.clip(biases * whole - slack, biases * whole + slack))
            candidates.append(
                integer.replace(kernel=kernel, weights=rounded, biases=best, unit=unit)
            )
    return min(candidates, key=lambda each: np.abs(each.scores(inputs) / each.unit - exact).mean())


def _pair_weights(svc: Any) -> Floats:
    """One row for each pair of classes, from libsvm's one row for each *other* class."""
    packed = _dense(svc.dual_coef_)
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    pairs = zip(*np.triu_indices(len(svc.classes_), 1), strict=True)
    return np.array([packed[j - 1] * (owner == i) + packed[i] * (owner == j) for i, j in pairs])


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix, dtype=np.float64)

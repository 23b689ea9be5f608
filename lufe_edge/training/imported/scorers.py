"""The columns that reach a pipeline's estimator, and its function of them in integers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from scipy.sparse import issparse
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, FloatLinear, FloatModel, FloatRbf, Scaling
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, Rbf, largest
from lufe_edge.model.scorers.rbf import MAX_PEAK_BITS, score_bounds
from lufe_edge.training.quantise import Quantised, quantise

_HEADROOM = 4  # an input's reach in half-ranges, when its extremes are known


@dataclass(frozen=True)
class Spreads:
    """An input's reach, when its extremes are not known."""

    deviations: float
    quartile_ranges: float


@dataclass(frozen=True)
class OutputScale:
    """A score is `gain * y + shift`, where y is the estimator's own."""

    gain: float = 1
    shift: float = 0


@dataclass(frozen=True)
class ScaledColumns:
    """The columns that reach the estimator, as `gain * x + shift`, and where their values lie."""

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

    def ends(self) -> tuple[Floats, Floats]:
        if np.isnan(self.low).any():
            raise LufeError(
                "Nothing in this pipeline says what range its inputs have",
                "Call from_sklearn with typical rows as sample, or put a StandardScaler first",
            )
        return self.low, self.high

    def support_vectors(self, svc: Any) -> Floats:
        """As raw rows."""
        return (dense(svc.support_vectors_) - self.shift) / self.gain


Convert = Callable[[Any, ScaledColumns, OutputScale, Bits], tuple[FloatModel, Quantised]]
"""From an estimator with one kind of kernel to its function, in floats and in integers."""


def inputs_after(transforms: list[Any], width: int, spreads: Spreads) -> ScaledColumns:
    unknown = np.full(width, np.nan)
    inputs = ScaledColumns(np.arange(width), np.ones(width), np.zeros(width), unknown, unknown)
    for step in transforms:
        if isinstance(step, SelectorMixin):
            inputs = inputs.take(step.get_support(indices=True))
        else:
            inputs = _scaled(inputs, step, spreads)
    return inputs


def _scaled(inputs: ScaledColumns, scaler: Any, spreads: Spreads) -> ScaledColumns:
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
        reach = (spreads.deviations if standard else spreads.quartile_ranges) / gain
    return ScaledColumns(inputs.indices, gain, shift, middle - reach, middle + reach, clipped)


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix, dtype=np.float64)


# A linear estimator's function.


LINEAR_SPREADS = Spreads(deviations=32, quartile_ranges=96)  # quartiles say nothing of the tails
_MOST_WIDENING = 16


def convert_linear(
    estimator: Any, inputs: ScaledColumns, output: OutputScale, bits: Bits
) -> tuple[FloatModel, Quantised]:
    if hasattr(estimator, "support_vectors_") and np.isnan(inputs.low).any():
        inputs = inputs.covering(inputs.support_vectors(estimator))
    (low, high), scale = inputs.ends(), inputs.gain
    centre = (low + high) / 2
    reach = np.where(high > low, (high - low) / 2, 1 / scale)
    weights = np.atleast_2d(dense(estimator.coef_))
    biases = estimator.intercept_ + weights @ (centre * scale + inputs.shift)
    if not inputs.clipped:
        # An input with little say in the scores can reach further, and cost them little precision.
        say = np.abs(weights).max(axis=0) * reach * scale
        reach = reach * (say.mean() / say.clip(min=np.finfo(float).eps)).clip(1, _MOST_WIDENING)
    floating = FloatModel(
        scaling=Scaling(fill=centre, knee=0 * centre, centre=centre, reach=reach, scale=scale),
        scorer=FloatLinear(
            weights=output.gain * weights, biases=output.gain * biases + output.shift
        ),
    )
    return floating, quantise(floating, bits)


# The function of an SVC or an SVR with an RBF kernel.


RBF_SPREADS = Spreads(
    deviations=8, quartile_ranges=8
)  # the support vectors mark the tails themselves
_KERNEL_FADES = 3.0  # this far from every centre the kernel is exp(-9), so clipping does no harm
_UNSEEN_REACH = 1.5  # in the kernel's widths, for an input that never varied in training
_WIDE = 64  # inputs; with more, steps are scarce, and one that saturates matters less
_PROBES = 256  # centres at which roundings are compared


def convert_rbf(
    svc: Any, inputs: ScaledColumns, output: OutputScale, bits: Bits
) -> tuple[FloatModel, Quantised]:
    vectors = inputs.support_vectors(svc)
    scaling = _scaling(inputs, vectors, svc._gamma)  # what gamma="scale" came to has no public name
    twin = FloatRbf(
        centres=(vectors - scaling.centre) * scaling.scale,
        weights=output.gain * _pair_weights(svc),
        biases=output.gain * svc.intercept_ + output.shift,
    )
    floating = FloatModel(scaling=scaling, scorer=twin)
    return floating, _rebalanced(quantise(floating, bits), twin, scaling)


def _scaling(inputs: ScaledColumns, vectors: Floats, gamma: float) -> Scaling:
    (low, high), scale = inputs.covering(vectors).ends(), inputs.gain * np.sqrt(gamma)
    spans = np.ptp(vectors, axis=0) * scale
    margin = min(_KERNEL_FADES, spans.max() / 2) if len(scale) > _WIDE else _KERNEL_FADES
    low = np.maximum(low, vectors.min(axis=0) - margin / scale)
    high = np.minimum(high, vectors.max(axis=0) + margin / scale)
    centre = (low + high) / 2
    reach = np.where(high > low, (high - low) / 2, 1 / scale)
    if not inputs.clipped:  # inputs share one step, so each can reach as far as the widest
        reach = np.where(spans > 0, reach * scale, _UNSEEN_REACH).max() / scale
    return Scaling(fill=centre, knee=0 * centre, centre=centre, reach=reach, scale=scale)


def _rebalanced(quantised: Quantised, twin: FloatRbf, scaling: Scaling) -> Quantised:
    """With a score's bits shared between the weights and the kernel as suits an SVC.

    Where classes overlap, most weights are exactly C. With C a whole number they lose nothing to
    rounding, and can spare bits for the kernel.
    """
    conversion, integer = quantised.conversion, cast("Rbf", quantised.scorer)
    size = np.abs(twin.weights).max()
    probes = twin.centres[:: len(twin.centres) // _PROBES + 1] / scaling.scale
    probes += scaling.centre
    exact = FloatModel(scaling=scaling, scorer=twin).scores(probes)
    inputs, _ = conversion.from_floats(probes)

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
    errors = [np.abs(each.scores(inputs) / each.unit - exact).mean() for each in candidates]
    return Quantised(conversion, candidates[np.argmin(errors)])


def _pair_weights(svc: Any) -> Floats:
    """One row for each pair of classes, from libsvm's one row for each *other* class."""
    packed = dense(svc.dual_coef_)
    if len(packed) == 1:  # two classes, or a regressor
        return packed
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    pairs = zip(*np.triu_indices(len(svc.classes_), 1), strict=True)
    return np.array([packed[j - 1] * (owner == i) + packed[i] * (owner == j) for i, j in pairs])

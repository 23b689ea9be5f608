"""The columns that reach a pipeline's estimator, and where their values lie."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, FloatModel
from lufe_edge.training.quantise import Quantised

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

"""A fitted regressor's head. It gets no interval, since nothing is known of its errors."""

import warnings
from typing import Any

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, FloatModel
from lufe_edge.model.heads import Fields
from lufe_edge.model.heads.value import ValueHead
from lufe_edge.model.rounding import nearest
from lufe_edge.training.imported.inputs import Convert, OutputScale, ScaledColumns
from lufe_edge.training.quantise import Quantised
from lufe_edge.training.quantise.target import TargetScale, decimals_for

_PROBES = 256
_USUAL_SHARE = 1 / 64  # of an input's range; about a standard deviation, after a StandardScaler
_FURTHEST = 4096  # spreads from the mean; no input's range reaches an answer beyond this


def convert(
    estimator: Any, by_kernel: Convert, inputs: ScaledColumns, rows: Floats | None, bits: Bits
) -> tuple[FloatModel, Quantised, ValueHead]:
    scale = _answer_scale(estimator, inputs, rows)
    output = OutputScale(1 / scale.deviation, -scale.centre / scale.spread)
    floating, quantised = by_kernel(estimator, inputs, output, bits)
    return floating, quantised, scale.head(quantised.scorer.unit)


def agreement(head: ValueHead, ours: Fields, estimator: Any, theirs: Any) -> float:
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

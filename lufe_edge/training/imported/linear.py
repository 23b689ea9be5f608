"""A linear estimator's function."""

from typing import Any

import numpy as np

from lufe_edge.model import Bits, FloatLinear, FloatModel, Scaling
from lufe_edge.training.imported.inputs import OutputScale, ScaledColumns, Spreads, dense
from lufe_edge.training.quantise import Quantised, quantise

SPREADS = Spreads(deviations=32, quartile_ranges=96)  # quartiles say nothing of the tails
_MOST_WIDENING = 16


def convert(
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

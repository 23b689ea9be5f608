"""A linear classifier's decision function."""

from typing import Any

import numpy as np
from sklearn.svm import SVC

from lufe_edge.model import Bits, FloatLinear, FloatModel, Scaling
from lufe_edge.training.imported.inputs import Inputs, Spreads, dense
from lufe_edge.training.quantise import Quantised, quantise

SPREADS = Spreads(deviations=32, quartile_ranges=96)  # quartiles say nothing of the tails
_MOST_WIDENING = 16


def convert(classifier: Any, inputs: Inputs, sign: int, bits: Bits) -> tuple[FloatModel, Quantised]:
    if type(classifier) is SVC and np.isnan(inputs.low).any():
        inputs = inputs.covering(inputs.support_vectors(classifier))
    (low, high), scale = inputs.ends(), inputs.gain
    centre = (low + high) / 2
    reach = np.where(high > low, (high - low) / 2, 1 / scale)
    weights = np.atleast_2d(dense(classifier.coef_))
    biases = classifier.intercept_ + weights @ (centre * scale + inputs.shift)
    if not inputs.clipped:
        # An input with little say in the scores can reach further, and cost them little precision.
        say = np.abs(weights).max(axis=0) * reach * scale
        reach = reach * (say.mean() / say.clip(min=np.finfo(float).eps)).clip(1, _MOST_WIDENING)
    floating = FloatModel(
        scaling=Scaling(fill=centre, knee=0 * centre, centre=centre, reach=reach, scale=scale),
        scorer=FloatLinear(weights=sign * weights, biases=sign * biases),
    )
    return floating, quantise(floating, bits)

"""Quantising a linear scorer."""

from functools import partial

from lufe_edge.arrays import Floats
from lufe_edge.model import Bits, Conversion, FloatLinear, Scaling
from lufe_edge.model.scorers import Linear, largest
from lufe_edge.model.scorers.linear import score_bounds
from lufe_edge.training.quantise.conversion import inverse, linear_conversion, steps_per_unit
from lufe_edge.training.quantise.weights import round_weights


def quantise(scaling: Scaling, scorer: FloatLinear, bits: Bits) -> tuple[Conversion, Linear]:
    conversion = linear_conversion(scaling, largest(bits))
    per_step = scorer.weights * inverse(steps_per_unit(conversion.gain, scaling))
    bounds = partial(score_bounds, bits=bits)
    weights, biases, unit = round_weights(per_step, scorer.biases, bits, bounds)
    return conversion, Linear(bits=bits, unit=unit, weights=weights, biases=biases)


def basis(scaling: Scaling, scorer: FloatLinear, bits: Bits, values: Floats) -> Floats:
    conversion = linear_conversion(scaling, largest(bits))
    inputs, _ = conversion.from_floats(values)
    return inputs * inverse(steps_per_unit(conversion.gain, scaling))

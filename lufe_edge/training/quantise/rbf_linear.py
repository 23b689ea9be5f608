"""Quantising an RBF scorer that has a linear term."""

from functools import partial

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.model import Bits, Conversion, Scaling
from lufe_edge.model.scorers.rbf import WEIGHT_BITS, RbfKernel
from lufe_edge.model.scorers.rbf_linear import FloatRbfLinear, RbfLinear, score_bounds, widened
from lufe_edge.training.quantise.conversion import inverse, steps_per_unit
from lufe_edge.training.quantise.rbf import balanced_peak_bits, quantise_kernel
from lufe_edge.training.quantise.weights import round_weights


def quantise(scaling: Scaling, scorer: FloatRbfLinear, bits: Bits) -> tuple[Conversion, RbfLinear]:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    n_centres = len(scorer.centres)
    kernel = kernel.replace(peak_bits=balanced_peak_bits(scorer.weights[:, :n_centres]))
    per_step = scorer.weights * _step_sizes(scaling, conversion, kernel, bits)
    bounds = partial(score_bounds, peak_bits=kernel.peak_bits, n_centres=n_centres)
    weights, biases, unit = round_weights(per_step, scorer.biases, WEIGHT_BITS, bounds)
    rounded = RbfLinear(bits=bits, unit=unit, kernel=kernel, weights=weights, biases=biases)
    return conversion, rounded


def basis(scaling: Scaling, scorer: FloatRbfLinear, bits: Bits, values: Floats) -> Floats:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    inputs, _ = conversion.from_floats(values)
    terms = np.hstack([kernel.values(inputs), widened(inputs, bits)])
    return terms * _step_sizes(scaling, conversion, kernel, bits)


def _step_sizes(scaling: Scaling, conversion: Conversion, kernel: RbfKernel, bits: Bits) -> Floats:
    """What a 1 in each integer term stands for in the float model's term."""
    by_input = inverse(steps_per_unit(conversion.gain, scaling)) / 2 ** (WEIGHT_BITS - bits)
    return np.append(np.full(len(kernel.centres), 0.5**kernel.peak_bits), by_input)

"""Quantising an RBF scorer."""

import math
from functools import partial

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, Conversion, FloatRbf, Scaling
from lufe_edge.model.conversion import GAIN_BITS
from lufe_edge.model.fields import MAX_CENTRES
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import Rbf, largest
from lufe_edge.model.scorers.rbf import (
    HALVING_BITS,
    MAX_PEAK_BITS,
    MAX_RATE,
    WEIGHT_BITS,
    RbfKernel,
    input_bound,
    score_bounds,
)
from lufe_edge.training.quantise.conversion import (
    filled,
    fixed_point,
    linear_conversion,
    steps_per_unit,
)
from lufe_edge.training.quantise.weights import TooFewBits, round_weights

_HALVINGS_PER_UNIT = 2**HALVING_BITS / math.log(2)  # exp(-d) is 0.5 ** (d / ln 2)


def quantise(scaling: Scaling, scorer: FloatRbf, bits: Bits) -> tuple[Conversion, Rbf]:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    kernel = kernel.replace(peak_bits=balanced_peak_bits(scorer.weights))
    per_step = scorer.weights / 2**kernel.peak_bits
    bounds = partial(score_bounds, peak_bits=kernel.peak_bits)
    weights, biases, unit = round_weights(per_step, scorer.biases, WEIGHT_BITS, bounds)
    return conversion, Rbf(bits=bits, unit=unit, kernel=kernel, weights=weights, biases=biases)


def basis(scaling: Scaling, scorer: FloatRbf, bits: Bits, values: Floats) -> Floats:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    inputs, _ = conversion.from_floats(values)
    return np.asarray(kernel.values(inputs) / 2**kernel.peak_bits)


def quantise_kernel(scaling: Scaling, centres: Floats, bits: Bits) -> tuple[Conversion, RbfKernel]:
    """Distances need one step size for all inputs, so the kernel decides the conversion."""
    if len(centres) > MAX_CENTRES:
        raise LufeError(
            f"The model has {len(centres):,} centres, and the limit is {MAX_CENTRES:,}",
            "Use fewer centres",
        )
    top = min(largest(bits), input_bound(len(scaling.scale)))
    conversion = linear_conversion(scaling, top)
    scaled_per_fixed = scaling.scale / fixed_point(scaling)[1]
    most_steps = steps_per_unit(conversion.gain, scaling)[scaled_per_fixed > 0]
    with np.errstate(divide="ignore"):
        by_centres = top / np.abs(centres).max()
    rate = _kernel_rate(most_steps.min(initial=by_centres), bits)
    shared = math.sqrt(_HALVINGS_PER_UNIT / rate)
    gain = nearest(shared * scaled_per_fixed * 2**GAIN_BITS).clip(max=conversion.gain)
    # A gain may have rounded up.
    whole = nearest(centres * steps_per_unit(gain, scaling)).clip(-top, top)
    kernel = RbfKernel(centres=whole, rate=rate, peak_bits=MAX_PEAK_BITS)
    return filled(conversion.replace(gain=gain, fill=np.zeros_like(gain)), scaling), kernel


def _kernel_rate(most_steps: float, bits: Bits) -> int:
    """The least rate, so the finest steps, that is allowed."""
    rate = max(1, math.ceil(_HALVINGS_PER_UNIT / most_steps**2))
    if rate > MAX_RATE:
        raise TooFewBits(
            f"The RBF kernel is too narrow for {bits} bits", "Use more bits, or a smaller gamma"
        )
    return rate


def balanced_peak_bits(weights: Floats) -> int:
    """Share a score's 31 bits so that rounding the weights and the kernel do equal harm."""
    total = np.abs(weights).sum(axis=1).max()
    if total == 0:
        return MAX_PEAK_BITS
    typical = math.sqrt(np.square(weights).sum() / np.count_nonzero(weights))
    # The 4 is a typical kernel value of 1/4, which scales a weight's rounding error down.
    return min(MAX_PEAK_BITS, round((32 + math.log2(4 * typical / total)) / 2))

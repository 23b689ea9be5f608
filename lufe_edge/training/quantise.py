"""From a float model to the conversion and scorer nearest to it that cannot overflow."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, Conversion, FloatLinear, FloatModel, FloatRbf, Scaling
from lufe_edge.model.conversion import (
    GAIN_BITS,
    KNEE_BITS,
    MAX_EXPONENT,
    MAX_GAIN,
    MAX_OFFSET,
    MAX_SPAN,
    MIN_EXPONENT,
)
from lufe_edge.model.fields import MAX_CENTRES, MAX_INPUTS
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, AnyScorer, Linear, Rbf, largest
from lufe_edge.model.scorers.linear import score_bounds as linear_bounds
from lufe_edge.model.scorers.nearest import SCALE_BITS, FloatNearest, Nearest
from lufe_edge.model.scorers.rbf import (
    HALVING_BITS,
    MAX_PEAK_BITS,
    MAX_RATE,
    WEIGHT_BITS,
    RbfKernel,
    input_bound,
)
from lufe_edge.model.scorers.rbf import score_bounds as rbf_bounds
from lufe_edge.model.scorers.rbf_linear import FloatRbfLinear, RbfLinear, widened
from lufe_edge.model.scorers.rbf_linear import score_bounds as rbf_linear_bounds


def linear_conversion(scaling: Scaling, top: int) -> Conversion:
    """The conversion by which each input's range fills -top to top."""
    exponent, fixed_per_unit = fixed_point(scaling)
    span = nearest((scaling.reach * fixed_per_unit).clip(1, MAX_SPAN))
    conversion = Conversion(
        exponent=exponent,
        curved=(scaling.knee > 0).astype(np.int64),
        offset=nearest(scaling.centre * fixed_per_unit),
        span=span,
        gain=np.minimum(MAX_GAIN, (top << GAIN_BITS) // span),
        fill=np.zeros_like(span),
    )
    return filled(conversion, scaling)


def steps_per_unit(gain: Ints, scaling: Scaling) -> Floats:
    """Each input's integer steps for one unit of its scaled value."""
    steps_per_gain = inverse(scaling.scale / fixed_point(scaling)[1]) / 2**GAIN_BITS
    return np.asarray(gain * steps_per_gain)


def filled(conversion: Conversion, scaling: Scaling) -> Conversion:
    fill, _ = conversion.from_floats(scaling.fill[None, :])
    return conversion.replace(fill=fill[0])


def fixed_point(scaling: Scaling) -> tuple[Ints, Floats]:
    """Each input's exponent, and its fixed-point steps per unit of `centre` and `reach`."""
    curved = scaling.knee > 0
    with np.errstate(divide="ignore", over="ignore"):
        finest = np.minimum(MAX_SPAN / scaling.reach, MAX_OFFSET / np.abs(scaling.centre))
        exponent = np.where(
            curved,
            KNEE_BITS - np.log2(scaling.knee),
            np.floor(np.log2(finest)).clip(max=MAX_EXPONENT),
        )
    if exponent.min() < MIN_EXPONENT or exponent.max() > MAX_EXPONENT:
        raise LufeError(
            "A feature's values are too large or too small for the device's 32-bit floats",
            "Change its unit, or leave it out with --ignore",
        )
    return exponent.astype(np.int64), np.where(curved, 2.0**KNEE_BITS, 2.0**exponent)


def inverse(values: Floats) -> Floats:
    """`1 / values`, and zero for an input that has been scaled away."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


# Rounding the weights of a weighted sum, so that no score can overflow.


class TooFewBits(LufeError):
    """Rounding would leave nothing of this model, though another may do."""


def round_weights(
    weights: Floats, biases: Floats, bits: int, bounds: Callable[[Floats, Floats], Floats]
) -> tuple[Ints, Ints, float]:
    """Weights and biases times the largest safe factor, and that factor.

    `bounds` gives the size that each score could reach with some weights and biases.
    """
    rounding = bounds(np.full_like(weights, 0.5), np.ones_like(biases))
    with np.errstate(divide="ignore"):
        by_sum = ((MAX_SCORE - rounding) / bounds(weights, biases)).min()
        by_size = largest(bits) / np.abs(weights).max()
    unit = float(min(by_sum, by_size, MAX_SCORE))
    if not (whole := nearest(weights * unit)).any():
        raise TooFewBits(
            f"At {bits} bits every weight rounds to zero, so the answer would never change",
            "Check that the features tell the classes apart",
        )
    return whole, nearest(biases * unit), unit


# Quantising a linear scorer.


def _quantise_linear(
    scaling: Scaling, scorer: FloatLinear, bits: Bits
) -> tuple[Conversion, Linear]:
    conversion = linear_conversion(scaling, largest(bits))
    per_step = scorer.weights * inverse(steps_per_unit(conversion.gain, scaling))
    bounds = partial(linear_bounds, bits=bits)
    weights, biases, unit = round_weights(per_step, scorer.biases, bits, bounds)
    return conversion, Linear(bits=bits, unit=unit, weights=weights, biases=biases)


def _linear_basis(scaling: Scaling, scorer: FloatLinear, bits: Bits, values: Floats) -> Floats:
    conversion = linear_conversion(scaling, largest(bits))
    inputs, _ = conversion.from_floats(values)
    return inputs * inverse(steps_per_unit(conversion.gain, scaling))


# Quantising a nearest-centre scorer.


def _quantise_nearest(
    scaling: Scaling, scorer: FloatNearest, bits: Bits
) -> tuple[Conversion, Nearest]:
    conversion = linear_conversion(scaling, largest(bits))
    steps = steps_per_unit(conversion.gain, scaling)
    return conversion, round_centres(scorer.centres * steps, inverse(steps), bits, bits)


def _nearest_basis(scaling: Scaling, scorer: FloatNearest, bits: Bits, values: Floats) -> Floats:
    conversion = linear_conversion(scaling, largest(bits))
    inputs, _ = conversion.from_floats(values)
    return inputs * inverse(steps_per_unit(conversion.gain, scaling))


def round_centres(centres: Floats, weights: Floats, bits: Bits, place_bits: Bits) -> Nearest:
    """`centres` are in the inputs' own steps, and a step of each input counts for its `weights`."""
    if not weights.any():
        raise TooFewBits("No input varies", "Check that the sensors were connected")
    top, one = 2**SCALE_BITS - 1, 2 ** (SCALE_BITS + bits - place_bits)
    scale = nearest(weights / weights.max() * top)
    # The device drops the fraction of a place, which lowers it by a half on average.
    places = nearest((centres + 2 ** (bits - 1)) * scale / one - 0.5).clip(0, 2**place_bits - 1)
    unit = top / one / weights.max()
    return Nearest(bits=bits, unit=unit, place_bits=place_bits, scale=scale, centres=places)


# Quantising an RBF scorer.


_HALVINGS_PER_UNIT = 2**HALVING_BITS / math.log(2)  # exp(-d) is 0.5 ** (d / ln 2)


def _quantise_rbf(scaling: Scaling, scorer: FloatRbf, bits: Bits) -> tuple[Conversion, Rbf]:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    kernel = kernel.replace(peak_bits=balanced_peak_bits(scorer.weights))
    per_step = scorer.weights / 2**kernel.peak_bits
    bounds = partial(rbf_bounds, peak_bits=kernel.peak_bits)
    weights, biases, unit = round_weights(per_step, scorer.biases, WEIGHT_BITS, bounds)
    return conversion, Rbf(bits=bits, unit=unit, kernel=kernel, weights=weights, biases=biases)


def _rbf_basis(scaling: Scaling, scorer: FloatRbf, bits: Bits, values: Floats) -> Floats:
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


# Quantising an RBF scorer that has a linear term.


def _quantise_rbf_linear(
    scaling: Scaling, scorer: FloatRbfLinear, bits: Bits
) -> tuple[Conversion, RbfLinear]:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    n_centres = len(scorer.centres)
    kernel = kernel.replace(peak_bits=balanced_peak_bits(scorer.weights[:, :n_centres]))
    per_step = scorer.weights * _step_sizes(scaling, conversion, kernel, bits)
    bounds = partial(rbf_linear_bounds, peak_bits=kernel.peak_bits, n_centres=n_centres)
    weights, biases, unit = round_weights(per_step, scorer.biases, WEIGHT_BITS, bounds)
    rounded = RbfLinear(bits=bits, unit=unit, kernel=kernel, weights=weights, biases=biases)
    return conversion, rounded


def _rbf_linear_basis(
    scaling: Scaling, scorer: FloatRbfLinear, bits: Bits, values: Floats
) -> Floats:
    conversion, kernel = quantise_kernel(scaling, scorer.centres, bits)
    inputs, _ = conversion.from_floats(values)
    terms = np.hstack([kernel.values(inputs), widened(inputs, bits)])
    return terms * _step_sizes(scaling, conversion, kernel, bits)


def _step_sizes(scaling: Scaling, conversion: Conversion, kernel: RbfKernel, bits: Bits) -> Floats:
    """What a 1 in each integer term stands for in the float model's term."""
    by_input = inverse(steps_per_unit(conversion.gain, scaling)) / 2 ** (WEIGHT_BITS - bits)
    return np.append(np.full(len(kernel.centres), 0.5**kernel.peak_bits), by_input)


# From a float model to the conversion and scorer nearest to it that cannot overflow.


# For each kind of scorer: how its float twin is rounded, and what its weights then multiply.
_QUANTISERS: dict[
    str, tuple[Callable[..., tuple[Conversion, AnyScorer]], Callable[..., Floats]]
] = {
    "linear": (_quantise_linear, _linear_basis),
    "rbf": (_quantise_rbf, _rbf_basis),
    "rbf_linear": (_quantise_rbf_linear, _rbf_linear_basis),
    "nearest": (_quantise_nearest, _nearest_basis),
}


@dataclass(frozen=True)
class Quantised:
    conversion: Conversion
    scorer: AnyScorer

    def scores(self, values: Floats) -> Ints:
        """The device's scores for rows of feature values."""
        inputs, _ = self.conversion.from_floats(values)
        return self.scorer.scores(inputs)


def quantise(model: FloatModel, bits: Bits) -> Quantised:
    """Round `model` to `bits`, or refuse it.

    The conversion and any centres do not depend on the weights. So weights refitted to
    `quantised_basis` can be put into `model`, and quantised again.
    """
    if (count := model.scorer.n_inputs) > MAX_INPUTS:
        raise LufeError(
            f"The model has {count:,} features, and the limit is {MAX_INPUTS:,}",
            "Use fewer features",
        )
    rounded, _ = _QUANTISERS[model.scorer.kind]
    return Quantised(*rounded(model.scaling, model.scorer, bits))


def quantised_basis(model: FloatModel, bits: Bits, values: Floats) -> Floats:
    """What the float model's weights multiply, with the device's rounding errors."""
    _, basis = _QUANTISERS[model.scorer.kind]
    return basis(model.scaling, model.scorer, bits, values)

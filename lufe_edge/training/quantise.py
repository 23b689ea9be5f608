"""From a float model to the integer model nearest to it that cannot overflow."""

import math

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, FloatModel, IntegerModel, Scaling
from lufe_edge.model.conversion import (
    GAIN_BITS,
    KNEE_BITS,
    MAX_EXPONENT,
    MAX_GAIN,
    MAX_OFFSET,
    MAX_SPAN,
    MIN_EXPONENT,
    Conversion,
)
from lufe_edge.model.fields import MAX_CENTRES, MAX_CLASSES, MAX_INPUTS
from lufe_edge.model.integer import MAX_SCORE, largest, score_bounds, weight_bits
from lufe_edge.model.rbf import HALVING_BITS, MAX_PEAK_BITS, MAX_RATE, Kernel, input_bound
from lufe_edge.model.rounding import nearest

_HALVINGS_PER_UNIT = 2**HALVING_BITS / math.log(2)  # exp(-d) is 0.5 ** (d / ln 2)


class TooFewBits(LufeError):
    """Rounding would leave nothing of this model, though another may do."""


def quantise(model: FloatModel, bits: Bits) -> IntegerModel:
    """Round `model` to `bits`, or refuse it.

    The conversion and the centres do not depend on the weights. So weights refitted to
    `quantised_basis` can be put into `model`, and quantised again.
    """
    _check_size(model)
    conversion, kernel, steps = _quantise_inputs(model, bits)
    if kernel is None:
        weights = model.weights * _inverse(steps)
    else:
        kernel = kernel.replace(peak_bits=_balanced_peak_bits(model.weights))
        weights = model.weights / 2**kernel.peak_bits
    unit = _score_unit(weights, model.biases, bits, kernel)
    whole_weights = nearest(weights * unit)
    if not whole_weights.any():
        raise TooFewBits(
            f"At {bits} bits every weight rounds to zero, so the answer would never change",
            "Check that the features tell the classes apart",
        )
    return IntegerModel(
        bits=bits,
        conversion=conversion,
        kernel=kernel,
        weights=whole_weights,
        biases=nearest(model.biases * unit),
        decision=model.decision,
        n_classes=model.n_classes,
        unit=unit,
    )


def quantised_basis(model: FloatModel, bits: Bits, values: Floats) -> Floats:
    """`model.basis(values)` as the device will see it, with its rounding errors."""
    conversion, kernel, steps = _quantise_inputs(model, bits)
    inputs, _ = conversion.from_floats(values)
    if kernel is None:
        return inputs * _inverse(steps)
    return np.asarray(kernel.values(inputs) / 2**kernel.peak_bits)


def linear_conversion(scaling: Scaling, top: int) -> Conversion:
    """The conversion by which each input's range fills -top to top."""
    exponent, fixed_per_unit = _fixed_point(scaling)
    span = nearest((scaling.reach * fixed_per_unit).clip(1, MAX_SPAN))
    conversion = Conversion(
        exponent=exponent,
        curved=(scaling.knee > 0).astype(np.int64),
        offset=nearest(scaling.centre * fixed_per_unit),
        span=span,
        gain=np.minimum(MAX_GAIN, (top << GAIN_BITS) // span),
        fill=np.zeros_like(span),
    )
    return _filled(conversion, scaling)


def _check_size(model: FloatModel) -> None:
    for noun, count, limit in (
        ("features", len(model.scaling.scale), MAX_INPUTS),
        ("centres", 0 if model.centres is None else len(model.centres), MAX_CENTRES),
        ("classes", model.n_classes, MAX_CLASSES),
    ):
        if count > limit:
            raise LufeError(
                f"The model has {count:,} {noun}, and the limit is {limit:,}", f"Use fewer {noun}"
            )


def _quantise_inputs(model: FloatModel, bits: Bits) -> tuple[Conversion, Kernel | None, Floats]:
    """The conversion, the kernel, and each input's integer steps per unit of its scaled value."""
    scaling = model.scaling
    top = largest(bits)
    if model.centres is not None:
        top = min(top, input_bound(len(scaling.scale)))
    conversion = linear_conversion(scaling, top)
    scaled_per_fixed = scaling.scale / _fixed_point(scaling)[1]
    steps_per_gain = _inverse(scaled_per_fixed) / 2**GAIN_BITS
    most_steps = conversion.gain * steps_per_gain
    if model.centres is None:
        return conversion, None, most_steps

    # Distances need one step size for all inputs.
    with np.errstate(divide="ignore"):
        by_centres = top / np.abs(model.centres).max()
    rate = _kernel_rate(most_steps[scaled_per_fixed > 0].min(initial=by_centres), bits)
    shared = math.sqrt(_HALVINGS_PER_UNIT / rate)
    gain = nearest(shared * scaled_per_fixed * 2**GAIN_BITS).clip(max=conversion.gain)
    steps = gain * steps_per_gain
    centres = nearest(model.centres * steps).clip(-top, top)  # a gain may have rounded up
    kernel = Kernel(centres=centres, rate=rate, peak_bits=MAX_PEAK_BITS)
    return _filled(conversion.replace(gain=gain, fill=np.zeros_like(gain)), scaling), kernel, steps


def _filled(conversion: Conversion, scaling: Scaling) -> Conversion:
    fill, _ = conversion.from_floats(scaling.fill[None, :])
    return conversion.replace(fill=fill[0])


def _fixed_point(scaling: Scaling) -> tuple[Ints, Floats]:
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


def _kernel_rate(most_steps: float, bits: Bits) -> int:
    """The least rate, so the finest steps, that is allowed."""
    rate = max(1, math.ceil(_HALVINGS_PER_UNIT / most_steps**2))
    if rate > MAX_RATE:
        raise TooFewBits(
            f"The RBF kernel is too narrow for {bits} bits", "Use more bits, or a smaller gamma"
        )
    return rate


def _balanced_peak_bits(weights: Floats) -> int:
    """Share a score's 31 bits so that rounding the weights and the kernel do equal harm."""
    total = np.abs(weights).sum(axis=1).max()
    if total == 0:
        return MAX_PEAK_BITS
    typical = math.sqrt(np.square(weights).sum() / np.count_nonzero(weights))
    # The 4 is a typical kernel value of 1/4, which scales a weight's rounding error down.
    return min(MAX_PEAK_BITS, round((32 + math.log2(4 * typical / total)) / 2))


def _score_unit(weights: Floats, biases: Floats, bits: Bits, kernel: Kernel | None) -> float:
    """The largest factor on the weights that leaves every score safe once they are rounded."""
    rounding = score_bounds(np.full_like(weights, 0.5), np.ones_like(biases), bits, kernel)
    with np.errstate(divide="ignore"):
        by_sum = ((MAX_SCORE - rounding) / score_bounds(weights, biases, bits, kernel)).min()
        by_size = largest(weight_bits(bits, kernel)) / np.abs(weights).max()
    return float(min(by_sum, by_size, MAX_SCORE))


def _inverse(values: Floats) -> Floats:
    """`1 / values`, and zero for an input that has been scaled away."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)

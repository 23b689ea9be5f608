"""From a float model's scaling to the conversion nearest to it."""

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import Scaling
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
from lufe_edge.model.rounding import nearest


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

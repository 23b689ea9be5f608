"""Quantising a nearest-centre scorer."""

from lufe_edge.arrays import Floats
from lufe_edge.model import Bits, Conversion, Scaling
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import largest
from lufe_edge.model.scorers.nearest import SCALE_BITS, FloatNearest, Nearest
from lufe_edge.training.quantise.conversion import inverse, linear_conversion, steps_per_unit
from lufe_edge.training.quantise.weights import TooFewBits


def quantise(scaling: Scaling, scorer: FloatNearest, bits: Bits) -> tuple[Conversion, Nearest]:
    conversion = linear_conversion(scaling, largest(bits))
    steps = steps_per_unit(conversion.gain, scaling)
    return conversion, round_centres(scorer.centres * steps, inverse(steps), bits, bits)


def basis(scaling: Scaling, scorer: FloatNearest, bits: Bits, values: Floats) -> Floats:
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

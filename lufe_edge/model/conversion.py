"""From sensor units to a model's inputs: in floating point, and in integers as the C core does."""

from typing import Self

import numpy as np
from pydantic import model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.fields import MAX_INPUTS, FloatVector, IntVector, Part, require, within
from lufe_edge.model.flags import Flag
from lufe_edge.model.rounding import nearest, shift_down


def compand(values: Floats, knee: Floats | float) -> Floats:
    """Tame heavy tails: `x / knee` up to the knee, then one more for each doubling.

    The curve is straight within each doubling, so a chip reads it off a float's own bits.
    A knee of zero means no curve.
    """
    if np.all(knee):
        with np.errstate(invalid="ignore", over="ignore"):
            size = np.abs(values) / knee
            fraction, exponent = np.frexp(size)
            return np.copysign(np.where(size < 1, size, exponent + 2 * fraction - 1), values)
    found = np.array(values, np.float64)
    if len(curved := np.flatnonzero(knee)):  # few of a bank's thousands of columns are
        found[..., curved] = compand(found[..., curved], np.take(knee, curved))
    return found


def expand(curved: Floats) -> Floats:
    """The inverse of `compand`, in units of the knee."""
    doublings, within = np.divmod(np.abs(curved), 1)
    with np.errstate(over="ignore"):
        size = np.where(doublings == 0, within, (1 + within) * 2 ** (doublings - 1))
    return np.copysign(size, curved)


class Scaling(Part):
    """For each input: `clip(compand(x, knee) - centre, -reach, reach) * scale`."""

    fill: FloatVector  # stands in for NaN; in the sensor's units
    knee: FloatVector  # a power of two, or zero
    centre: FloatVector
    reach: FloatVector  # at most 8 where there is a knee, or the integer model saturates sooner
    scale: FloatVector

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len({len(field) for _, field in self}) == 1, "the lists differ in length")
        require(np.isin(np.frexp(self.knee)[0], (0, 0.5)).all(), "a knee is not a power of two")
        require((self.reach > 0).all(), "a reach is not above zero")
        require((self.scale >= 0).all(), "a scale is below zero")
        return self

    def offsets(self, values: Floats) -> Floats:
        """How far each value lies from its centre, before clipping."""
        return compand(np.where(np.isnan(values), self.fill, values), self.knee) - self.centre

    def apply(self, values: Floats) -> Floats:
        return np.clip(self.offsets(values), -self.reach, self.reach) * self.scale

    def unapply(self, scaled: Floats) -> Floats:
        """Values in the sensor's units, of which `apply` gives these again if they are in reach."""
        curved = scaled / np.where(self.scale > 0, self.scale, np.inf) + self.centre
        with np.errstate(invalid="ignore"):
            return np.where(self.knee > 0, expand(curved) * self.knee, curved)

    def take(self, inputs: Ints) -> Self:
        """The scaling of only these inputs."""
        return type(self)(**{name: field[inputs] for name, field in self})


GAIN_BITS = 16
KNEE_BITS = 13  # a curved input bends at 2**13, and gains 2**13 with each doubling
MAX_EXPONENT = 120  # keeps subnormal floats rounding to zero, and infinity out of range
MIN_EXPONENT = -97
MAX_OFFSET = 2**29
MAX_SPAN = MAX_GAIN = 2**16 - 1
_CEILING = 2.0**30  # beyond any offset plus any span


class Conversion(Part):
    """Per input: `round(clip(round(x * 2**exponent) - offset, -span, span) * gain / 2**16)`."""

    exponent: IntVector
    curved: IntVector  # 1 where `x * 2**exponent` is companded before it is rounded
    offset: IntVector
    span: IntVector
    gain: IntVector
    fill: IntVector  # the result for NaN

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len({len(field) for _, field in self}) == 1, "the lists differ in length")
        require(1 <= len(self) <= MAX_INPUTS, f"a model takes 1 to {MAX_INPUTS} inputs")
        for name, low, high in (
            ("exponent", MIN_EXPONENT, MAX_EXPONENT),
            ("curved", 0, 1),
            ("offset", -MAX_OFFSET, MAX_OFFSET),
            ("span", 0, MAX_SPAN),
            ("gain", 0, MAX_GAIN),
        ):
            require(within(getattr(self, name), low, high), f"{name} is out of range")
        require(within(self.limits, 0, 2**15 - 1), "an input can outgrow 16 bits")
        require(((-self.limits <= self.fill) & (self.fill <= self.limits)).all(), "fill is too big")
        return self

    def __len__(self) -> int:
        return len(self.exponent)

    @property
    def limits(self) -> Ints:
        """The largest size of each result."""
        return shift_down(self.span * self.gain, GAIN_BITS)

    @property
    def wide(self) -> bool:
        """Whether some input's range needs more than 24 bits, which costs an AVR a fourth byte."""
        return bool((np.abs(self.offset) + self.span >= 2**23 - 1).any())

    def range(self, index: int) -> tuple[float, float]:
        """The values, in the sensor's units, beyond which an input saturates."""
        ends = self.offset[index] + np.array([-1.0, 1.0]) * self.span[index]
        if self.curved[index]:
            ends = expand(ends / 2**KNEE_BITS) * 2**KNEE_BITS
        low, high = ends / 2.0 ** self.exponent[index]
        return float(low), float(high)

    def from_floats(self, values: Floats) -> tuple[Ints, Ints]:
        """Inputs and each row's flags. Values are first narrowed to the device's 32-bit floats."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self._convert(values.astype(np.float32).astype(np.float64))

    def from_integers(self, readings: Ints) -> tuple[Ints, Ints]:
        """The same for 32-bit readings, which lose no digits on the way."""
        return self._convert(readings.astype(np.float64))

    def _convert(self, values: Floats) -> tuple[Ints, Ints]:
        # Every step is exact in float64, so this equals the core's work on the bits.
        missing, infinite = np.isnan(values), np.isinf(values)
        fixed = np.ldexp(np.where(missing, 0, values), self.exponent.astype(np.int32))
        if self.curved.any():
            knee = 2.0**KNEE_BITS
            fixed = np.where(self.curved, compand(fixed, knee) * knee, fixed)
        away = nearest(fixed.clip(-_CEILING, _CEILING)) - self.offset
        inputs = shift_down(away.clip(-self.span, self.span) * self.gain, GAIN_BITS)
        flags = (
            Flag.SATURATED * ((np.abs(away) > self.span) & ~missing).any(axis=1)
            + Flag.MISSING * missing.any(axis=1)
            + Flag.INFINITE * infinite.any(axis=1)
        )
        return np.where(missing, self.fill, inputs), np.asarray(flags, dtype=np.int64)

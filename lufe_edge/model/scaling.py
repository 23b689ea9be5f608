"""How the float model scales its inputs. `Conversion` approximates this in integers."""

from typing import Self

import numpy as np
from pydantic import model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.fields import FloatVector, Part, require


def compand(values: Floats, knee: Floats | float) -> Floats:
    """Tame heavy tails: `x / knee` up to the knee, then one more for each doubling.

    The curve is straight within each doubling, so a chip reads it off a float's own bits.
    A knee of zero means no curve.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        size = np.abs(values) / knee
        fraction, exponent = np.frexp(size)
        curved = np.where(size < 1, size, exponent + 2 * fraction - 1)
    return np.where(np.equal(knee, 0), values, np.copysign(curved, values))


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

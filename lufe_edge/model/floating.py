"""The model as trained, in floating point. The integer model approximates this one."""

from typing import Self

import numpy as np
from pydantic import model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.decision import Decision, decide, score_count
from lufe_edge.model.fields import FloatMatrix, FloatVector, Part, require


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

    def take(self, inputs: Ints) -> Self:
        """The scaling of only these inputs."""
        return type(self)(**{name: field[inputs] for name, field in self})


class FloatModel(Part):
    """Scaled inputs `z`, then `exp(-|z - c|**2)` for each centre `c` if any, then the scores.

    The kernel's width is part of the scaling, which gives each input a width of its own.
    """

    scaling: Scaling
    centres: FloatMatrix | None  # centres x inputs
    weights: FloatMatrix  # scores x (centres, or inputs)
    biases: FloatVector
    decision: Decision
    n_classes: int

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_shapes(len(self.scaling.scale), self.centres, self.weights, self.biases)
        require(
            len(self.biases) == score_count(self.decision, self.n_classes),
            "the number of scores does not suit the number of classes",
        )
        return self

    def basis(self, values: Floats) -> Floats:
        """What the weights multiply: the scaled inputs, or the kernel at each centre."""
        scaled = self.scaling.apply(values)
        if self.centres is None:
            return scaled
        return np.asarray(np.exp(-squared_distances(scaled, self.centres).clip(min=0)))

    def scores(self, values: Floats) -> Floats:
        return self.basis(values) @ self.weights.T + self.biases

    def predict(self, values: Floats) -> Ints:
        return decide(self.scores(values), self.decision, self.n_classes)


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    return np.asarray(
        np.square(rows).sum(axis=1)[:, None] - 2 * rows @ centres.T + np.square(centres).sum(axis=1)
    )


def check_shapes(
    n_inputs: int, centres: Floats | Ints | None, weights: Floats | Ints, biases: Floats | Ints
) -> None:
    require(centres is None or centres.shape[1] == n_inputs, "the centres do not suit the inputs")
    width = n_inputs if centres is None else len(centres)
    require(weights.shape == (len(biases), width), "the weights have the wrong shape")

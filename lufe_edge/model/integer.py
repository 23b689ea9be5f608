"""The model that the device computes. None can be made whose accumulators could overflow."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.confidence import Calibration
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.decision import Decision, decide, score_count
from lufe_edge.model.fields import MAX_CLASSES, IntMatrix, IntVector, Part, require, within
from lufe_edge.model.floating import check_shapes
from lufe_edge.model.rbf import Kernel

Bits = Literal[8, 16]
MAX_SCORE = 2**31 - 1


def largest(bits: int) -> int:
    return (1 << (bits - 1)) - 1


def weight_bits(bits: Bits, kernel: Kernel | None) -> Bits:
    """Kernel values cancel one another in a score, so their weights always get 16 bits."""
    return bits if kernel is None else 16


def score_bounds(
    weights: Ints | Floats, biases: Ints | Floats, bits: Bits, kernel: Kernel | None
) -> Floats:
    """For each score, a size that no partial sum can pass, whatever the inputs' type holds."""
    if kernel is None:
        reach = np.abs(weights).sum(axis=1) * 2.0 ** (bits - 1)
    else:
        # Kernel values are never negative, so only weights of one sign can add up.
        sides = weights.clip(min=0).sum(axis=1), -weights.clip(max=0).sum(axis=1)
        reach = np.maximum(*sides) * 2.0**kernel.peak_bits
    return np.asarray(reach + np.abs(biases.astype(np.float64)))


class IntegerModel(Part):
    bits: Bits  # of the inputs, the centres, and a linear model's weights
    conversion: Conversion
    kernel: Kernel | None
    weights: IntMatrix  # scores x (centres, or inputs)
    biases: IntVector
    decision: Decision
    n_classes: int = Field(ge=2, le=MAX_CLASSES)
    calibration: Calibration | None = None
    unit: float = Field(gt=0)  # the integer score that stands for a float score of 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        centres = None if self.kernel is None else self.kernel.centres
        check_shapes(len(self.conversion), centres, self.weights, self.biases)
        require(
            len(self.biases) == score_count(self.decision, self.n_classes),
            "the number of scores does not suit the number of classes",
        )
        limits, top = self.conversion.limits, largest(self.bits)
        require(within(limits, 0, top), f"an input can outgrow {self.bits} bits")
        if self.kernel is not None:
            require(within(self.kernel.centres, -top, top), f"a centre outgrows {self.bits} bits")
            require(within(limits, 0, self.kernel.bound), "a distance can overflow")
        top = largest(weight_bits(self.bits, self.kernel))
        require(within(self.weights, -top, top), "a weight is out of range")
        bounds = score_bounds(self.weights, self.biases, self.bits, self.kernel)
        require(within(bounds, 0, MAX_SCORE), "a score can overflow")
        return self

    def basis(self, inputs: Ints) -> Ints:
        """What the weights multiply: the inputs, or the kernel at each centre."""
        return inputs if self.kernel is None else self.kernel.values(inputs)

    def scores(self, inputs: Ints) -> Ints:
        # No sum passes 2**31, so float64 is exact, and BLAS does the work.
        sums = self.basis(inputs).astype(np.float64) @ self.weights.T.astype(np.float64)
        return sums.astype(np.int64) + self.biases

    def predict(self, values: Floats) -> Ints:
        """The class of each row of raw values."""
        inputs, _ = self.conversion.from_floats(values)
        return decide(self.scores(inputs), self.decision, self.n_classes)

"""Each score is a weighted sum of an RBF kernel at some centres, as the C core computes it."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import (
    MAX_CENTRES,
    FloatMatrix,
    FloatVector,
    IntMatrix,
    IntVector,
    Part,
    require,
    within,
)
from lufe_edge.model.rounding import nearest, shift_down
from lufe_edge.model.scorers.base import MAX_SCORE, FloatScorer, Scorer, largest, weighted_sums

HALVING_BITS = 24  # distance * rate counts halvings of the kernel, with this many fraction bits
MAX_PEAK_BITS = 14
MAX_RATE = 2**23
WEIGHT_BITS = 16  # whatever the inputs have, since kernel values cancel one another in a score

_HALVING_CURVE = nearest(2**MAX_PEAK_BITS * 0.5 ** np.linspace(0, 1, 65))


def input_bound(n_inputs: int) -> int:
    """The largest coordinate at which a difference fits 16 bits, and a squared distance 32."""
    return min(2**14 - 1, math.isqrt((2**32 - 1) // (4 * n_inputs)))


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    return np.asarray(
        np.square(rows).sum(axis=1)[:, None] - 2 * rows @ centres.T + np.square(centres).sum(axis=1)
    )


def score_bounds(weights: Ints | Floats, biases: Ints | Floats, peak_bits: int) -> Floats:
    """For each score, a size that no partial sum can pass."""
    # Kernel values are never negative, so only weights of one sign can add up.
    sides = weights.clip(min=0).sum(axis=1), -weights.clip(max=0).sum(axis=1)
    return np.asarray(np.maximum(*sides) * 2.0**peak_bits + np.abs(biases.astype(np.float64)))


class RbfKernel(Part):
    """`2**peak_bits * 0.5**(rate * |q - c|**2 / 2**24)` for each centre `c`."""

    centres: IntMatrix
    rate: int = Field(ge=1, le=MAX_RATE)
    peak_bits: int = Field(ge=1, le=MAX_PEAK_BITS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.centres) <= MAX_CENTRES, f"a model has at most {MAX_CENTRES} centres")
        require(within(self.centres, -self.bound, self.bound), "a distance can overflow")
        return self

    @property
    def bound(self) -> int:
        return input_bound(self.centres.shape[1])

    @property
    def farthest(self) -> int:
        """A squared distance at which the kernel has rounded to zero. Longer ones count as this."""
        return (((self.peak_bits + 2) << HALVING_BITS) - 1) // self.rate

    def values(self, inputs: Ints) -> Ints:
        # Whole numbers this small are exact in float64, where BLAS does the work.
        distances = squared_distances(inputs.astype(np.float64), self.centres.astype(np.float64))
        halvings = distances.astype(np.int64).clip(max=self.farthest) * self.rate
        whole, step, between = halvings >> HALVING_BITS, halvings >> 18 & 63, halvings >> 10 & 255
        high, low = _HALVING_CURVE[step], _HALVING_CURVE[step + 1]
        curve = high - shift_down((high - low) * between, 8)
        values = shift_down(curve, whole + MAX_PEAK_BITS - self.peak_bits)
        # Conversion never passes the bound, but inputs that a C caller makes up may.
        return np.where((np.abs(inputs) <= self.bound).all(axis=1, keepdims=True), values, 0)


class Rbf(Scorer):
    kind: Literal["rbf"] = "rbf"
    kernel: RbfKernel  # its centres have `bits` bits
    weights: IntMatrix  # scores x centres
    biases: IntVector

    @model_validator(mode="after")
    def _check(self) -> Self:
        shape = len(self.biases), self.n_terms
        require(self.weights.shape == shape, "the weights have the wrong shape")
        top = largest(self.bits)
        require(within(self.kernel.centres, -top, top), f"a centre outgrows {self.bits} bits")
        top = largest(WEIGHT_BITS)
        require(within(self.weights, -top, top), "a weight is out of range")
        require(within(self.bounds, 0, MAX_SCORE), "a score can overflow")
        return self

    @property
    def n_terms(self) -> int:
        return len(self.kernel.centres)

    @property
    def bounds(self) -> Floats:
        return score_bounds(self.weights, self.biases, self.kernel.peak_bits)

    @property
    def n_scores(self) -> int:
        return len(self.biases)

    @property
    def name(self) -> str:
        return f"RBF with {len(self.kernel.centres)} centres"

    def facts(self) -> dict[str, JsonValue]:
        return {"kernel": "rbf", "n_centres": len(self.kernel.centres)}

    def check_inputs(self, conversion: Conversion) -> None:
        n_inputs = self.kernel.centres.shape[1]
        require(n_inputs == len(conversion), "the centres do not suit the inputs")
        require(within(conversion.limits, 0, largest(self.bits)), "an input can outgrow its bits")
        require(within(conversion.limits, 0, self.kernel.bound), "a distance can overflow")

    def terms(self, inputs: Ints) -> Ints:
        """What the weights multiply."""
        return self.kernel.values(inputs)

    def scores(self, inputs: Ints) -> Ints:
        return weighted_sums(self.terms(inputs), self.weights, self.biases)


class FloatRbf(FloatScorer):
    """The kernel is `exp(-|z - c|**2)`. The scaling gives each input a width of its own."""

    kind: Literal["rbf"] = "rbf"
    centres: FloatMatrix  # centres x inputs
    weights: FloatMatrix
    biases: FloatVector

    @model_validator(mode="after")
    def _check(self) -> Self:
        shape = len(self.biases), self.n_terms
        require(self.weights.shape == shape, "the weights have the wrong shape")
        return self

    @property
    def n_terms(self) -> int:
        return len(self.centres)

    @property
    def n_inputs(self) -> int:
        return int(self.centres.shape[1])

    @property
    def n_scores(self) -> int:
        return len(self.biases)

    def terms(self, scaled: Floats) -> Floats:
        return np.asarray(np.exp(-squared_distances(scaled, self.centres).clip(min=0)))

    def scores(self, scaled: Floats) -> Floats:
        return np.asarray(self.terms(scaled) @ self.weights.T + self.biases)

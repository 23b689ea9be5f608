"""Each score is a weighted sum of the inputs."""

from typing import Literal, Self

import numpy as np
from pydantic import JsonValue, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import FloatMatrix, FloatVector, IntMatrix, IntVector, require, within
from lufe_edge.model.scorers.base import (
    MAX_SCORE,
    Bits,
    FloatScorer,
    Scorer,
    largest,
    weighted_sums,
)


def score_bounds(weights: Ints | Floats, biases: Ints | Floats, bits: Bits) -> Floats:
    """For each score, a size that no partial sum can pass, whatever the inputs' type holds."""
    reach = np.abs(weights).sum(axis=1) * 2.0 ** (bits - 1)
    return np.asarray(reach + np.abs(biases.astype(np.float64)))


class Linear(Scorer):
    kind: Literal["linear"] = "linear"
    weights: IntMatrix  # scores x inputs, of `bits` bits
    biases: IntVector

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.weights) == len(self.biases), "the weights have the wrong shape")
        top = largest(self.bits)
        require(within(self.weights, -top, top), "a weight is out of range")
        bounds = score_bounds(self.weights, self.biases, self.bits)
        require(within(bounds, 0, MAX_SCORE), "a score can overflow")
        return self

    @property
    def n_scores(self) -> int:
        return len(self.biases)

    @property
    def name(self) -> str:
        return "linear"

    def facts(self) -> dict[str, JsonValue]:
        return {"kernel": self.kind, "n_centres": 0}

    def check_inputs(self, conversion: Conversion) -> None:
        require(self.weights.shape[1] == len(conversion), "the weights have the wrong shape")
        require(within(conversion.limits, 0, largest(self.bits)), "an input can outgrow its bits")

    def scores(self, inputs: Ints) -> Ints:
        return weighted_sums(inputs, self.weights, self.biases)


class FloatLinear(FloatScorer):
    kind: Literal["linear"] = "linear"
    weights: FloatMatrix
    biases: FloatVector

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.weights) == len(self.biases), "the weights have the wrong shape")
        return self

    @property
    def n_inputs(self) -> int:
        return int(self.weights.shape[1])

    @property
    def n_scores(self) -> int:
        return len(self.biases)

    def scores(self, scaled: Floats) -> Floats:
        return scaled @ self.weights.T + self.biases

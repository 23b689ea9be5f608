"""An RBF scorer with a linear term, which carries a trend on beyond the last centre."""

from typing import Literal

import numpy as np
from pydantic import JsonValue

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.scorers import linear, rbf
from lufe_edge.model.scorers.rbf import WEIGHT_BITS, FloatRbf, Rbf


def score_bounds(
    weights: Ints | Floats, biases: Ints | Floats, peak_bits: int, n_centres: int
) -> Floats:
    """For each score, a size that no partial sum can pass, whatever the inputs' type holds."""
    by_inputs = linear.score_bounds(weights[:, n_centres:], 0 * biases, bits=16)
    return rbf.score_bounds(weights[:, :n_centres], biases, peak_bits) + by_inputs


def widened(inputs: Ints, bits: int) -> Ints:
    """Inputs of 8 bits are shifted up, so that their weights are as fine as the kernel's."""
    return inputs << WEIGHT_BITS - bits


class RbfLinear(Rbf):
    """Its weights are those of the centres, and then those of the inputs."""

    kind: Literal["rbf_linear"] = "rbf_linear"  # type: ignore[assignment]

    @property
    def n_terms(self) -> int:
        return sum(self.kernel.centres.shape)

    @property
    def bounds(self) -> Floats:
        kernel = self.kernel
        return score_bounds(self.weights, self.biases, kernel.peak_bits, len(kernel.centres))

    @property
    def name(self) -> str:
        return f"{super().name} and a linear term"

    def facts(self) -> dict[str, JsonValue]:
        return super().facts() | {"linear_term": True}

    def terms(self, inputs: Ints) -> Ints:
        return np.hstack([super().terms(inputs), widened(inputs, self.bits)])


class FloatRbfLinear(FloatRbf):
    kind: Literal["rbf_linear"] = "rbf_linear"  # type: ignore[assignment]

    @property
    def n_terms(self) -> int:
        return sum(self.centres.shape)

    def terms(self, scaled: Floats) -> Floats:
        return np.hstack([super().terms(scaled), scaled])

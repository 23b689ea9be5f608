"""The integer RBF kernel, exactly as the C core computes it."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Ints
from lufe_edge.model.fields import MAX_CENTRES, IntMatrix, Part, require, within
from lufe_edge.model.floating import squared_distances
from lufe_edge.model.rounding import nearest, shift_down

HALVING_BITS = 24  # distance * rate counts halvings of the kernel, with this many fraction bits
MAX_PEAK_BITS = 14
MAX_RATE = 2**23

_HALVING_CURVE = nearest(2**MAX_PEAK_BITS * 0.5 ** np.linspace(0, 1, 65))


def input_bound(n_inputs: int) -> int:
    """The largest coordinate at which a difference fits 16 bits, and a squared distance 32."""
    return min(2**14 - 1, math.isqrt((2**32 - 1) // (4 * n_inputs)))


class Kernel(Part):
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

"""The integer RBF kernel, exactly as the C core computes it."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Ints
from lufe_edge.model.fields import MAX_CENTRES, IntMatrix, Part, require, within
from lufe_edge.model.floating import squared_distances
from lufe_edge.model.rounding import nearest, shift_down

HALVING_BITS = 24  # distance * rate counts halvings of the kernel, with this many fraction bits
MAX_PEAK_BITS = 14
MAX_RATE = 2**24
NORM_LIMIT = 2**30  # squared lengths below this keep every squared distance within 32 bits

_HALVING_CURVE = nearest(2**15 * 0.5 ** np.linspace(0, 1, 65))


class Kernel(Part):
    """`2**peak_bits * 0.5**(rate * |q - c|**2 / 2**24)` for each centre `c`."""

    centres: IntMatrix
    rate: int = Field(ge=1, le=MAX_RATE)
    peak_bits: int = Field(ge=1, le=MAX_PEAK_BITS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.centres) <= MAX_CENTRES, f"a model has at most {MAX_CENTRES} centres")
        require(
            within(self.centres, -(2**15), 2**15) and (self.norms < NORM_LIMIT).all(),
            "the distance to a centre can overflow",
        )
        return self

    @property
    def norms(self) -> Ints:
        return np.asarray(np.square(self.centres).sum(axis=1))

    @property
    def cutoff(self) -> int:
        """The squared distance from which the kernel rounds to zero."""
        return -(-((self.peak_bits + 2) << HALVING_BITS) // self.rate)

    def values(self, inputs: Ints) -> Ints:
        # Whole numbers this small are exact in float64, where BLAS does the work.
        distances = squared_distances(inputs.astype(np.float64), self.centres.astype(np.float64))
        halvings = distances.astype(np.int64).clip(max=self.cutoff) * self.rate
        whole, step, between = halvings >> HALVING_BITS, halvings >> 18 & 63, halvings >> 10 & 255
        high, low = _HALVING_CURVE[step], _HALVING_CURVE[step + 1]
        curve = high - shift_down((high - low) * between, 8)
        values = shift_down(curve, whole + 15 - self.peak_bits)
        # Conversion never gives so long a vector, but a C caller may make one up.
        return np.where(np.square(inputs).sum(axis=1, keepdims=True) < NORM_LIMIT, values, 0)

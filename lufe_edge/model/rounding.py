"""The one rounding rule: to the nearest whole number, and halves away from zero."""

import numpy as np

from lufe_edge.arrays import Floats, Ints


def nearest(values: Floats) -> Ints:
    return np.asarray(np.copysign(np.floor(np.abs(values) + 0.5), values), dtype=np.int64)


def shift_down(values: Ints, bits: int | Ints) -> Ints:
    """`values / 2**bits`, rounded."""
    return np.asarray(np.sign(values) * ((np.abs(values) + ((1 << bits) >> 1)) >> bits))

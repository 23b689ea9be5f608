"""Rounding the weights of a weighted sum, so that no score can overflow."""

from collections.abc import Callable

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, largest


class TooFewBits(LufeError):
    """Rounding would leave nothing of this model, though another may do."""


def round_weights(
    weights: Floats, biases: Floats, bits: int, bounds: Callable[[Floats, Floats], Floats]
) -> tuple[Ints, Ints, float]:
    """Weights and biases times the largest safe factor, and that factor.

    `bounds` gives the size that each score could reach with some weights and biases.
    """
    rounding = bounds(np.full_like(weights, 0.5), np.ones_like(biases))
    with np.errstate(divide="ignore"):
        by_sum = ((MAX_SCORE - rounding) / bounds(weights, biases)).min()
        by_size = largest(bits) / np.abs(weights).max()
    unit = float(min(by_sum, by_size, MAX_SCORE))
    if not (whole := nearest(weights * unit)).any():
        raise TooFewBits(
            f"At {bits} bits every weight rounds to zero, so the answer would never change",
            "Check that the features tell the classes apart",
        )
    return whole, nearest(biases * unit), unit

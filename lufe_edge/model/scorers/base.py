"""What every scorer does: integer inputs in, scores out, with no sum that could overflow."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import KindOfPart

Bits = Literal[8, 16]
MAX_SCORE = 2**31 - 1


def largest(bits: int) -> int:
    return (1 << (bits - 1)) - 1


class Scorer(KindOfPart):
    """What the device computes."""

    bits: Bits  # of the inputs
    unit: float = Field(gt=0)  # the integer score that stands for a float score of 1

    @property
    @abstractmethod
    def n_scores(self) -> int: ...

    @property
    @abstractmethod
    def name(self) -> str:
        """For reports, such as "RBF with 32 centres"."""

    @abstractmethod
    def check_inputs(self, conversion: Conversion) -> None:
        """Raise ValueError unless it is safe for all that `conversion` can give."""

    @abstractmethod
    def scores(self, inputs: Ints) -> Ints: ...


class FloatScorer(KindOfPart):
    """The scorer as it was trained. It shares its `kind` with the `Scorer` that approximates it."""

    @property
    @abstractmethod
    def n_inputs(self) -> int: ...

    @property
    @abstractmethod
    def n_scores(self) -> int: ...

    @abstractmethod
    def scores(self, scaled: Floats) -> Floats: ...


def weighted_sums(basis: Ints, weights: Ints, biases: Ints) -> Ints:
    # No sum passes 2**31, so float64 is exact, and BLAS does the work.
    return (basis.astype(np.float64) @ weights.T.astype(np.float64)).astype(np.int64) + biases

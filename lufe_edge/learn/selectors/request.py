"""What every selector is given."""

from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Floats, Ints


@dataclass(frozen=True)
class Request:
    """A selector answers with columns, best first: at least k of them."""

    X: Floats
    labels: Ints  # counted from 0, with none left out
    counts: tuple[int, ...]  # each k for which the ranking's first k will be kept
    weights: Floats  # of the rows, with a mean of 1
    seed: int = 0
    step: float = 0.1  # columns that an elimination drops at a time: a count, or below 1 a share
    is_scaled: bool = False  # whether the columns are centred already, with about unit variance
    teacher: Floats | None = None  # rows x classes; made from X if a selector needs it

    @property
    def k(self) -> int:
        return max(self.counts)

    @property
    def standardised(self) -> Floats:
        return np.asarray((self.X - self.X.mean(axis=0)) / self.X.std(axis=0))

    @property
    def scaled(self) -> Floats:
        return self.X if self.is_scaled else self.standardised

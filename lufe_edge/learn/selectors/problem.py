"""What every selector is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.teaching.soft_rows import StudentRows

Discounts = Callable[[Sequence[int]], Floats]
"""Given the columns chosen so far, the share of each column's gain that its cost leaves."""


def no_discounts(chosen: Sequence[int]) -> Floats:
    return np.ones(1)


@dataclass(frozen=True)
class SelectionProblem:
    """A selector answers with columns, best first: at least k of them."""

    X: Floats
    labels: Ints  # counted from 0, with none left out
    counts: tuple[int, ...]  # each k for which the ranking's first k will be kept
    weights: Floats  # of the rows, with a mean of 1
    seed: int = 0
    step: float = 0.1  # columns that an elimination drops at a time: a count, or below 1 a share
    is_scaled: bool = False  # whether the columns are centred already, with about unit variance
    teacher: Floats | None = None  # rows x classes; made from X if a selector needs it
    discounts: Discounts = no_discounts  # only the greedy selectors ask
    student_rows: StudentRows | None = None  # made from X if a selector needs them
    places: Ints | None = None  # of X's columns among those rows'; None if they are the first

    def only(self, columns: Ints) -> "SelectionProblem":
        if len(columns) == self.X.shape[1]:
            return self

        def discounts(chosen: Sequence[int]) -> Floats:
            every = self.discounts(columns[list(chosen)].tolist())
            return np.broadcast_to(every, self.X.shape[1])[columns]

        counts = tuple(min(k, len(columns)) for k in self.counts)
        places = columns if self.places is None else self.places[columns]
        return replace(
            self, X=self.X[:, columns], counts=counts, discounts=discounts, places=places
        )

    @property
    def k(self) -> int:
        return max(self.counts)

    @property
    def standardised(self) -> Floats:
        return np.asarray((self.X - self.X.mean(axis=0)) / self.X.std(axis=0))

    @property
    def scaled(self) -> Floats:
        return self.X if self.is_scaled else self.standardised

"""Synthetic rows, which vary real ones in the ways that real rows vary within a class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.multiclass import class_means

_COUNT = 700
_MOST_CELLS = 8_000_000  # a very wide table gets fewer rows
_DEVIATION = 0.7  # the spread of the multiples in which a deviation is added
_NOISE = 0.4  # of each column's spread within the classes
_NOISE_POOL = 2**16


@dataclass(frozen=True)
class SyntheticRows:
    """Each is a parent row, plus a multiple of a donor's deviation from its class, plus noise.

    The deviation moves the features together, as another person or mounting would. The noise
    moves them apart, so that a model cannot lean on a small difference between two of them.
    Only these draws are kept, and any columns can be made from them: a bank has thousands.
    """

    labels: Ints  # of the real rows
    parents: Ints
    donors: Ints
    multiples: Floats
    noise: Floats  # each column reads its own stretch of this
    starts: Ints  # of those stretches

    @classmethod
    def drawn(cls, labels: Ints, weights: Floats, n_columns: int, seed: int) -> Self:
        """A row is a parent in proportion to its weight."""
        rng, count = np.random.default_rng(seed), min(_COUNT, _MOST_CELLS // n_columns)
        return cls(
            labels,
            parents=rng.choice(len(labels), count, p=weights / weights.sum()),
            donors=rng.integers(len(labels), size=count),
            multiples=rng.normal(0, _DEVIATION, count),
            noise=rng.normal(0, _NOISE, _NOISE_POOL + count),
            starts=np.resize(rng.permutation(_NOISE_POOL), n_columns),
        )

    def __len__(self) -> int:
        return len(self.parents)

    def values(self, X: Floats, columns: Ints) -> Floats:
        """In these columns, where X has every column of the real rows."""
        real = X[:, columns]
        deviations = real - class_means(real, self.labels)[self.labels]
        noise = sliding_window_view(self.noise, len(self))[self.starts[columns]].T
        made: Floats = real[self.parents]
        made += self.multiples[:, None] * deviations[self.donors]
        made += noise * deviations.std(axis=0)
        return made

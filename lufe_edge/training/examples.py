"""Rows, with what a model should answer to each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.evaluation.splits import Fold, Splitter


@dataclass(frozen=True)
class Examples:
    table: Table
    targets: NDArray[Any]  # in the task's own terms
    splitter: Splitter

    def __len__(self) -> int:
        return len(self.targets)

    def values(self, columns: Ints) -> Floats:
        # One memory order, because the order of a sum would otherwise change the model's hash.
        return np.ascontiguousarray(self.table.dense(columns))

    def take(self, rows: Ints) -> Self:
        return type(self)(self.table.take(rows), self.targets[rows], self.splitter.take(rows))

    def sample(self, at_most: int, seed: int) -> Self:
        return self if len(self) <= at_most else self.take(self.splitter.sample(at_most, seed))

    def split(self, fold: Fold) -> tuple[Self, Self]:
        return self.take(fold.train), self.take(fold.test)


@dataclass(frozen=True)
class StandIns(Examples):
    """Other values for one model's columns, so that a wide table need not be copied."""

    inputs: Floats

    @classmethod
    def of(cls, examples: Examples, inputs: Floats) -> Self:
        return cls(examples.table, examples.targets, examples.splitter, inputs)

    def values(self, columns: Ints) -> Floats:
        return self.inputs

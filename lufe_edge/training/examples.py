"""Rows with what a model should answer to each, and what it did answer."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.evaluation.splits import Fold, Splitter
from lufe_edge.model import FloatModel
from lufe_edge.training.quantise import Quantised


def values_of(table: Table, columns: Ints) -> Floats:
    # One memory order, because the order of a sum would otherwise change the model's hash.
    return np.ascontiguousarray(table.dense(columns))


@dataclass(frozen=True)
class Examples:
    table: Table
    targets: NDArray[Any]  # in the task's own terms
    splitter: Splitter

    def __len__(self) -> int:
        return len(self.targets)

    def values(self, columns: Ints) -> Floats:
        return values_of(self.table, columns)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.table.take(rows), self.targets[rows], self.splitter.take(rows))

    def sample(self, at_most: int, seed: int) -> Self:
        return self if len(self) <= at_most else self.take(self.splitter.sample(at_most, seed))

    def split(self, fold: Fold) -> tuple[Self, Self]:
        return self.take(fold.train), self.take(fold.test)


@dataclass(frozen=True)
class Predictions:
    """The integer model's answers. Each field has an entry for each row."""

    truth: NDArray[Any]
    answers: NDArray[Any]
    evidence: Floats  # whatever else the head is calibrated from, such as a classifier's margins
    faithful: Bools  # where the float model answers the same
    groups: Ints | None = None  # of rows that may be right or wrong together

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        def join(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(each is None for each in arrays) else np.concatenate(arrays)

        return cls(*(join(field.name) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def fidelity(self) -> float:
        return float(self.faithful.mean())


class Fitted(Protocol):
    """A float model and its integer twin, with no names and no calibration yet."""

    @property
    def columns(self) -> Ints:
        """Those of the table that it reads, in order."""

    @property
    def floating(self) -> FloatModel: ...

    @property
    def integer(self) -> Quantised: ...

    def predict(self, examples: Examples, values: Floats) -> Predictions:
        """`values` has a row for each example, in the model's columns."""

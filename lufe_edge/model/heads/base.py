"""What every head does: scores in, an answer out."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Floats, Ints, Strings
from lufe_edge.errors import LufeError
from lufe_edge.model.fields import KindOfPart

Fields = Mapping[str, Ints]
"""The whole numbers that a device answers with, by name. One of them is `flags`."""

Cell = str | int | float | None


class Head(KindOfPart):
    task: ClassVar[str]  # as `train --task` names it
    noun: ClassVar[str]  # what a model with this head is called, such as "classifier"
    headings: ClassVar[tuple[str, ...]]  # of the columns that `predict` prints before the flags
    ordered_by: ClassVar[str | None] = None  # the field that ranks its answers, if any does

    @property
    @abstractmethod
    def n_scores(self) -> int: ...

    @property
    def label_names(self) -> tuple[str, ...]:
        """The labels that it can answer with, spelt as in the data. None if it gives numbers."""
        return ()

    @property
    def known_labels(self) -> tuple[str, ...]:
        """Those that later data may have as its truth, by which names of files are understood."""
        return self.label_names

    @abstractmethod
    def answer(self, scores: Ints, flags: Ints, exact: Floats | None = None) -> Fields:
        """`exact` holds the float model's scores, if `scores` are only those rounded."""

    @abstractmethod
    def cells(self, fields: Fields) -> dict[str, list[Cell]]:
        """What `predict` prints under each of `headings`. None is an empty cell."""

    @abstractmethod
    def predictions(self, fields: Fields) -> NDArray[Any]:
        """What Python's `predict` returns."""

    def probabilities(self, fields: Fields, scores: Floats) -> Floats:
        """What Python's `predict_proba` returns. `scores` are in the float model's units."""
        raise LufeError(f"This {self.noun} gives no probabilities", "Call predict or answers")

    def details(self, fields: Fields, features: tuple[str, ...]) -> dict[str, list[Cell]]:
        """The columns that it adds to `predict --details`, for a model with these features."""
        return {}

    def fixed(self) -> list[Any]:
        """What an update cannot change, as JSON."""
        return [self.kind]

    def with_added(self, classes: tuple[str, ...]) -> Self:
        """With these as the classes that an adapter has added. Itself, if they already are."""
        return self

    def with_normal(self, labels: tuple[str, ...]) -> Self:
        """The same head, to be judged with these labels as the normal ones."""
        raise LufeError(f"--normal does not apply to a {self.noun}", "Leave it out")

    def agreement(self, ours: Fields, theirs: Fields) -> float:
        """The share of answers on which two models, such as integer and float, say the same."""
        return float(np.mean(self.predictions(ours) == self.predictions(theirs)))

    def accuracy(self, fields: Fields, truth: Strings) -> float | None:
        """The share of the labelled answers that are right, where that has a meaning."""
        return None

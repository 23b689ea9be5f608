"""A fitted recipe, and what it answers to rows that it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.training.examples import Examples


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

    def predict(self, examples: Examples) -> Predictions: ...

"""What every front does: rows or samples in, feature values out. A table's is the plainest."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import KindOfPart


@dataclass(frozen=True)
class Features:
    """One entry for each answer that is due."""

    rows: Ints  # the input row that completed it
    values: Floats  # answers x features, as the float model takes them
    inputs: Ints  # the same after the conversion
    flags: Ints
    watched: Ints | None = None  # answers x the further values that a guard looks at
    spans: Ints | None = None  # answers x the first and last row of each, where lengths differ


@dataclass(frozen=True)
class Feed:
    """The rows that a device is given."""

    values: Floats
    starts: Bools
    sources: Ints  # the row of the data that each one stands for


class Front(KindOfPart):
    """Wherever a method takes `starts`, it marks the rows at which a recording begins."""

    unit: ClassVar[str]  # what one answer is for, in reports
    row_name: ClassVar[str]  # what the device is given at a time
    keeps_samples: ClassVar[bool]  # whether an answer depends on earlier rows
    is_triggered: ClassVar[bool] = False  # whether the values decide when it answers

    @abstractmethod
    def extract(self, values: Floats, starts: Bools, conversion: Conversion) -> Features:
        """`conversion` is the model's. Only the front knows if it gets floats or integers."""

    def feed(self, values: Floats, starts: Bools, *, has_ended: bool = True) -> Feed:
        """What makes a device answer as `extract` does. Unless `has_ended`, more may follow."""
        return Feed(values, starts, np.arange(len(starts)))

    @abstractmethod
    def due(self, values: Floats, starts: Bools) -> Ints:
        """The rows of a feed that get an answer."""

    @abstractmethod
    def first_needed(self, taken: Floats) -> int:
        """Of a recording's rows so far, the first that an answer still to come rests on."""

    @abstractmethod
    def input_names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        """The columns that the device is given, for a model with these features."""

    @abstractmethod
    def input_conversion(self, conversion: Conversion) -> Conversion:
        """The conversion that those columns meet first, for a model with this one."""

    @abstractmethod
    def gives(self, n_features: int) -> bool:
        """Whether it suits a model with this many features."""

    def fixed(self) -> dict[str, Any]:
        """What an update cannot change, as JSON. A kind leaves out the keys that training sets."""
        return self.model_dump(mode="json")

    def lead_in(self, low: Floats, high: Floats) -> Floats:
        """Rows, within these limits, after which the next are sure to go towards an answer."""
        return np.empty((0, len(low)))

    def slowest_rows(self) -> Floats | None:
        """Rows that take it longest, where plain patterns would get no answer."""
        return None

    @property
    def unanswered_class(self) -> str | None:
        """The class of all that is to be ignored."""
        return None

    @property
    def is_continuous(self) -> bool:
        """Whether its answers follow one another at a steady pace, about the same signal."""
        return self.keeps_samples and not self.is_triggered

    @property
    def overlapping(self) -> int | None:
        """The most answers that rest on any one sample, if it keeps samples."""
        return None

    @property
    def sample_rate(self) -> float | None:
        """The rows a second that it must be given, if time matters to it and that is known."""
        return None

    def answer_rate(self, row_rate: float | None) -> float | None:
        """Answers a second at that many rows a second, if either is known."""
        return row_rate

    @property
    def n_watched(self) -> int:
        """How many values it computes for a guard, beside the features."""
        return 0

    def watching(self) -> Self:
        """The same front, with whatever further values it can offer a guard."""
        return self

    @property
    @abstractmethod
    def needed_for_an_answer(self) -> str:
        """Completes "The data has no ..."."""


class Columns(Front):
    """The front of a table's model: each row holds the features already."""

    unit: ClassVar[str] = "row"
    row_name: ClassVar[str] = "row"
    keeps_samples: ClassVar[bool] = False

    kind: Literal["columns"] = "columns"

    def extract(self, values: Floats, starts: Bools, conversion: Conversion) -> Features:
        return Features(self.due(values, starts), values, *conversion.from_floats(values))

    def due(self, values: Floats, starts: Bools) -> Ints:
        return np.arange(len(starts))

    def first_needed(self, taken: Floats) -> int:
        return len(taken)

    def input_names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return features

    def input_conversion(self, conversion: Conversion) -> Conversion:
        return conversion

    def gives(self, n_features: int) -> bool:
        return True

    @property
    def needed_for_an_answer(self) -> str:
        return "rows"

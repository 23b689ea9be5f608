"""What the shape of each part answers. A shape holds only what is known before training."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

from lufe_edge.codegen.cost.bound import Bound
from lufe_edge.codegen.tables import Table

Tables = list[Table]
"""Those that an answer reads, each in flash."""


class Feeding(NamedTuple):
    """What a front takes when an interrupt queues its rows, as integers."""

    interrupt: float  # the time to queue one
    slot_bytes: int
    times: Sequence[float]  # to take each row from one answer to the next, which the last gets


class FrontShape(Protocol):
    keeps_samples: ClassVar[bool]  # if so, its features are integers and it takes `model_push`

    @property
    def n_values(self) -> int:
        """How many the application supplies at a time."""

    @property
    def rows_per_answer(self) -> int:
        """The fewest rows or samples from one answer to the next."""

    @property
    def rows_in_answer(self) -> int:
        """The most rows or samples that one answer rests on."""

    @property
    def tables(self) -> Tables: ...

    def bound(self, cpu: str) -> Bound:
        """From raw values to feature values. The time is that of a row that gets an answer."""

    def mean_time(self, cpu: str) -> float:
        """A bound on that time when it is averaged over all rows."""

    def feeding(self, cpu: str) -> Feeding: ...


class ScorerShape(Protocol):
    @property
    def size(self) -> str:
        """For messages, in the terms of train's flags: "k = 4, 8 centres, 16 bits"."""

    @property
    def tables(self) -> Tables: ...

    def bound(self, cpu: str, n_computed: int) -> Bound:
        """From inputs to scores, where the head asks for a score `n_computed` times."""


class HeadShape(Protocol):
    row_call: ClassVar[str]  # from a row to the whole answer; the exported examples make it

    @property
    def n_labels(self) -> int: ...

    @property
    def label_size(self) -> int:
        """The bytes of the longest label with its terminator, or 0 if it has no labels."""

    @property
    def tables(self) -> Tables: ...

    @property
    def scores_computed(self) -> int:
        """Scores are not stored, so one that is needed twice counts twice."""

    def bound(self, cpu: str) -> Bound:
        """From scores to the answer, without the scorer's work."""


class ExtraShape(Protocol):
    """A part that a model may lack, such as a guard."""

    @property
    def tables(self) -> Tables: ...

    def bound(self, cpu: str) -> Bound: ...

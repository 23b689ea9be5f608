"""What a piece of C takes at most on each family of CPU, and what each part's shape answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, Literal, NamedTuple, Protocol, Self, TypeVar

from lufe_edge.codegen.tables import Table

T = TypeVar("T")

Family = Literal["avr", "plain", "dsp"]

FAMILIES: dict[str, Family] = {
    "avr": "avr",
    "cortex-m0": "plain",
    "rp2040": "plain",
    "rv32": "plain",
    "xtensa": "plain",
    "esp32": "plain",
    "cortex-m4": "dsp",
    "cortex-m7": "dsp",
    "cortex-m33": "dsp",
}
"""The CPUs of a family run the same path through the runtime, and share their bounds."""


def family(cpu: str) -> Family:
    if cpu not in FAMILIES:
        raise LookupError(f"No costs are stated for the CPU {cpu!r}")
    return FAMILIES[cpu]


@dataclass(frozen=True)
class Bound:
    """No input makes the code take more than this, when gcc builds it with -Os."""

    code: float = 0  # bytes of flash, without the model's tables
    state: float = 0  # bytes of RAM that last from one call to the next
    stack: float = 0  # bytes
    time: float = 0  # cycles on AVR, and instructions elsewhere

    def __add__(self, other: Self) -> Self:
        # Stacks add too, because the compiler may merge one part's frame into another's.
        return type(self)(
            self.code + other.code,
            self.state + other.state,
            self.stack + other.stack,
            self.time + other.time,
        )

    def repeated(self, count: float) -> Self:
        """The same code, run `count` times."""
        return replace(self, time=count * self.time)


@dataclass(frozen=True)
class ByCpu(Generic[T]):
    """A constant for each family, looked up by a CPU's name."""

    avr: T
    plain: T  # the portable C on a 32-bit chip
    dsp: T | None = None  # a Cortex-M with SMLAD, where that differs from `plain`

    def __getitem__(self, cpu: str) -> T:
        dsp = self.plain if self.dsp is None else self.dsp
        return {"avr": self.avr, "plain": self.plain, "dsp": dsp}[family(cpu)]


Tables = list[Table]
"""Those that an answer reads, each in flash."""


class Feeding(NamedTuple):
    """What a front takes when an interrupt queues its rows, as integers."""

    interrupt: float  # the time to queue one
    slot_bytes: int
    times: Sequence[float]  # to take each row from one answer to the next, which the last gets
    spared: int = 0  # bytes of the firmware's RAM that an example with a queue does without


class FrontShape(Protocol):
    keeps_samples: ClassVar[bool]  # if so, its features are integers and it takes `model_push`
    runs_apart: ClassVar[bool]  # if so, its calls have returned before the scorer's begin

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

    def for_updates(self) -> Self:
        """With room for all that training the same recipe again may give."""


class ExtraShape(Protocol):
    """A part that a model may lack, such as a guard."""

    @property
    def tables(self) -> Tables: ...

    def bound(self, cpu: str) -> Bound: ...

"""What a piece of C takes at most, on each family of CPU."""

from dataclasses import dataclass, replace
from typing import Generic, Literal, Self, TypeVar

T = TypeVar("T")

Family = Literal["avr", "plain", "dsp"]

FAMILIES: dict[str, Family] = {
    "avr": "avr",
    "cortex-m0": "plain",
    "rp2040": "plain",
    "rv32": "plain",
    "xtensa": "plain",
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

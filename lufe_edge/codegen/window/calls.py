"""Calls of the runtime's C functions. A model's update is a list of them, and so is its cost."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lufe_edge.model.fronts.window import Track


class Price(NamedTuple):
    """The most that a C function takes on an AVR."""

    cycles: int  # of one call, with its arguments and all that it calls in turn
    site: int  # bytes of flash for each call
    body: int = 0  # bytes of flash, once
    stack: int = 0  # bytes, with all that it calls
    each: int = 0  # further cycles for each item or piece that it is given


@dataclass(frozen=True, eq=False)
class Routine:
    """A hand-written C function. Calling it here writes a call of it."""

    name: str
    header: str
    price: Price
    uses: tuple["Routine", ...]  # whose bodies it needs

    def __call__(self, *arguments: Hashable, items: int = 0) -> "Call":
        return Call(self, arguments, items)

    def with_all_it_uses(self) -> Iterator["Routine"]:
        yield self
        for routine in self.uses:
            yield from routine.with_all_it_uses()


def routines_in(header: str) -> Callable[..., Routine]:
    def routine(name: str, price: Price, *uses: Routine) -> Routine:
        return Routine(name, header, price, uses)

    return routine


class Call(NamedTuple):
    routine: Routine
    arguments: tuple[Hashable, ...]  # calls, samples, reads, numbers, or C as text
    items: int  # that it loops over, beside the pieces that it reads


class Sample(NamedTuple):
    """A track's value now, or `lag` samples ago."""

    track: Track
    lag: int = 0


@dataclass(frozen=True)
class Past:
    """The ring of a track's last samples. In C it is two arguments: the ring, and its mask."""

    track: Track


def walk(expression: Hashable) -> Iterator[Hashable]:
    """An expression and everything inside it."""
    yield expression
    if isinstance(expression, Call):
        for argument in expression.arguments:
            yield from walk(argument)

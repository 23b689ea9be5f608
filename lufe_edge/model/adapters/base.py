"""What every adapter does: it learns a few bytes from examples, and moves the answers by them.

The bytes are laid out as on the chip. All zeros means that nothing is learnt, and any others are
safe to compute with, so a chip need check only their envelope.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.fields import KindOfPart, require
from lufe_edge.model.guard import Guard
from lufe_edge.model.heads import Fields, Head
from lufe_edge.model.scorers import Scorer

State = NDArray[Any]
"""One item of an adapter's `layout`."""


class Trained(Protocol):
    """The parts of a model that an adapter works beside."""

    @property
    def features(self) -> tuple[str, ...]: ...
    @property
    def scorer(self) -> Scorer: ...
    @property
    def head(self) -> Head: ...
    @property
    def guard(self) -> Guard | None: ...


@dataclass(frozen=True)
class Examples:
    inputs: Ints  # examples x features, converted
    flags: Ints
    truths: Sequence[Any]  # a class's name or a value for each; a detector reads none


class Adapter(KindOfPart):
    usual_examples: ClassVar[int]  # that an example sketch takes at one command

    learnt: str = Field(default="", pattern=r"^([0-9a-f]{2})*$")  # in hex; empty for all zeros

    @property
    @abstractmethod
    def layout(self) -> np.dtype[Any]: ...

    @abstractmethod
    def suits(self, model: Trained) -> bool: ...

    @abstractmethod
    def answer(
        self, model: Trained, inputs: Ints, scores: Ints, flags: Ints, exact: Floats | None
    ) -> Fields:
        """In place of the head's `answer`, once something is learnt."""

    @abstractmethod
    def learn(self, model: Trained, state: State, examples: Examples) -> None:
        """Change `state` by each example in turn."""

    @abstractmethod
    def learnt_words(self, model: Trained) -> str:
        """Completes "It has learnt ..."."""

    @property
    def added_classes(self) -> tuple[str, ...]:
        return ()

    @property
    def contents(self) -> bytes:
        return bytes.fromhex(self.learnt) or bytes(self.layout.itemsize)

    def state(self) -> State:
        """A copy, which may be changed."""
        return np.frombuffer(bytearray(self.contents), self.layout).reshape(())

    def holding(self, contents: bytes) -> Self:
        return self.replace(learnt=contents.hex() if any(contents) else "")

    def check(self, model: Trained) -> None:
        require(self.suits(model), "the adapter does not suit the model")
        require(len(self.contents) == self.layout.itemsize, "what was learnt has the wrong length")
        require(any(self.contents) or not self.learnt, "nothing learnt is written as no bytes")
        require(model.head.with_added(self.added_classes) is model.head, "the added classes differ")


def divided(numbers: Ints | int, count: int) -> Ints:
    """Rounded, with halves away from zero."""
    return np.asarray(np.sign(numbers) * ((np.abs(numbers) + count // 2) // count))

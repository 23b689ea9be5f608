"""A classifier's adapter: a prototype for each class, which examples move.

The inputs are projected on axes along which one wearer's examples of a class have a spread of 16.
A distance along them is in sixteenths, and 32 of those are one unit of log-likelihood.
"""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model.adapters.base import Adapter, Examples, State, Trained
from lufe_edge.model.fields import MAX_CLASSES, IntMatrix, require, within
from lufe_edge.model.flags import Flag
from lufe_edge.model.heads import Fields
from lufe_edge.model.heads.classes import Calibration, ClassHead, class_support
from lufe_edge.model.rounding import shift_down
from lufe_edge.model.scorers import Linear

N_SPARE = 2  # slots for new classes
NAME_SIZE = 20  # bytes of a new class's name
LONGEST_MEAN = 10  # examples; after as many, a prototype slowly forgets the oldest
MAX_AXES = 32
SPREAD, MIDDLE, MAX_PLACE = 16, 2048, 4095
MAX_STEP = 16
MAX_PENALTY = 15_000  # so that a distance, a penalty and a deficit add up within 16 bits
CURVE_SHIFT = 2
SOME, EVERY = range(2)  # which of the trained classes have examples

_FAR, _BEND = 255, 2 * SPREAD  # a difference counts as a square up to the bend, then as a line
_SURPRISE = 4 * SPREAD
_MAX_DEFICIT = 1023
_UNUSED = 2**16 - 1  # the distance to a spare slot with no example


class Prototypes(Adapter):
    usual_examples: ClassVar[int] = 5
    n_spare: ClassVar[int] = N_SPARE
    name_size: ClassVar[int] = NAME_SIZE

    kind: Literal["prototypes"] = "prototypes"
    axes: Linear
    shift: int = Field(ge=0, le=31)  # from a score of `axes` to a place
    means: IntMatrix  # classes x axes: where each prototype starts, in steps from the middle
    step: int = Field(ge=1, le=MAX_STEP)
    # By the count of a class's examples. The last column of each is for a spare slot.
    weights: IntMatrix  # of each axis, in 256ths. An example moves a prototype by the rest
    penalties: IntMatrix  # added to a distance, for a prototype that is less certain
    near: int = Field(ge=0, lt=2**16)  # this close to a learnt prototype, nothing is unknown
    score_shift: int = Field(ge=0, le=31)  # from the trained model's scores to a deficit
    trust: tuple[int, int]  # a deficit's distance in sixteenths, for SOME and for EVERY
    calibration: Calibration  # with a curve for each of the two

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_axes, rows, curves = self.axes.n_scores, LONGEST_MEAN + 1, self.calibration
        shapes = self.means.shape[1], self.weights.shape, self.penalties.shape
        require(shapes == (n_axes, (rows, n_axes + 1), (rows, 2)), "a table has the wrong shape")
        require(n_axes <= MAX_AXES and self.axes.bits == 16, "the axes are too many or too coarse")
        require(within(self.means, -128, 127), "a mean is out of range")
        require(within(np.append(self.weights, self.trust), 0, 255), "a weight is out of range")
        require(within(self.penalties, 0, MAX_PENALTY), "a penalty is out of range")
        require((curves.n_curves, curves.shift) == (2, CURVE_SHIFT), "the curves are of other use")
        return self

    @property
    def layout(self) -> np.dtype[Any]:
        return prototypes_layout(*self.means.shape)

    def suits(self, model: Trained) -> bool:
        return (
            isinstance(model.head, ClassHead)
            and model.head.calibration is not None
            and len(model.head.classes) == len(self.means) <= MAX_CLASSES - N_SPARE
            and self.axes.weights.shape[1] == len(model.features)
        )

    @property
    def added_classes(self) -> tuple[str, ...]:
        """Slots are taken in order. One that a chip could answer with must have a name."""
        require(len(self.contents) == self.layout.itemsize, "what was learnt has the wrong length")
        state = self.state()
        names = [name.partition(b"\0")[0].decode() for name in state["names"].tolist()]
        n_added = sum(map(bool, names))
        unnamed = state["slots"]["count"][len(self.means) + n_added :]
        require(all(names[:n_added]) and not unnamed.any(), "a new class has no name")
        return tuple(names[:n_added])

    def places(self, inputs: Ints) -> Ints:
        return (self.axes.scores(inputs) >> self.shift).clip(0, MAX_PLACE)

    def answer(
        self, model: Trained, inputs: Ints, scores: Ints, flags: Ints, exact: Floats | None
    ) -> Fields:
        head, slots, n_trained = _head(model), self.state()["slots"], len(self.means)
        distances, is_near = self._distances(slots, self.places(inputs))
        trained, spare = distances[:, :n_trained], distances[:, n_trained:]
        given = slots["count"][:n_trained] > 0
        if given.any():
            curve = EVERY if given.all() else SOME
            totals = trained + self._held_against(head, scores, curve)
            classes, confidence = totals.argmin(axis=1), self._confidence(lead(totals), curve)
        else:
            unmoved = head.answer(scores, flags, exact)
            classes, confidence = unmoved["classes"], unmoved["confidence"]
        if slots["count"][n_trained:].any():
            # The trained model knows nothing of a new class, so the distances alone decide.
            rivals = np.column_stack([trained.min(axis=1), spare])
            winner, sureness = rivals.argmin(axis=1), self._confidence(lead(rivals), EVERY)
            classes = np.where(winner > 0, n_trained + winner - 1, classes)
            confidence = np.where(winner > 0, sureness, np.minimum(sureness, confidence))
        return head.flagged(
            classes, confidence, np.where(is_near, flags & ~int(Flag.UNKNOWN), flags)
        )

    def _held_against(self, head: ClassHead, scores: Ints, curve: int) -> Ints:
        """Each class's deficit beside the trained model's own winner, as a distance."""
        support = class_support(scores, head.decision, len(self.means))
        top = support[np.arange(len(scores)), head.decide(scores), None]
        deficits = (top - support >> self.score_shift).clip(0, _MAX_DEFICIT)
        return np.asarray(deficits * self.trust[curve] >> 4)

    def learn(self, model: Trained, state: State, examples: Examples) -> None:
        names, slots = list(model.head.label_names), state["slots"]
        for place, name in zip(self.places(examples.inputs), examples.truths, strict=True):
            if name not in names:
                _check_new(name, names[len(self.means) :])
                state["names"][len(names) - len(self.means)] = name.encode()
                names.append(name)
            index = names.index(name)
            count, prototype, weights = self._slot(slots, index)
            # A difference beyond all that training saw is followed as a new class's would be.
            usual = (apart := place - prototype).clip(-_SURPRISE, _SURPRISE)
            left = usual * weights + (apart - usual) * self.weights[count, -1]
            moved = place - shift_down(left, 8)
            highs = np.append(moved >> 8, 0)
            slots[index] = (
                min(count + 1, LONGEST_MEAN),
                moved & 255,
                highs[:-1:2] | highs[1::2] << 4,
            )

    def learnt_words(self, model: Trained) -> str:
        counts, n_trained = self.state()["slots"]["count"], len(self.means)
        given = np.count_nonzero(counts[:n_trained])
        words = [f"{given} of its {n_trained} classes"] if given else []
        return ", and ".join(words + [f"the new class {name!r}" for name in self.added_classes])

    def _slot(self, slots: State, index: int) -> tuple[int, Ints, Ints]:
        """Its count, its prototype, and the weight of each axis."""
        count, low, high = slots[index].item()
        count, n_axes = min(count, LONGEST_MEAN), len(low)
        highs = np.column_stack([high & 15, high >> 4]).ravel()[:n_axes].astype(np.int64)
        if index >= len(self.means):
            return count, highs << 8 | low, self.weights[count, n_axes:]
        prototype = highs << 8 | low if count else MIDDLE + self.step * self.means[index]
        return count, prototype, self.weights[count, :n_axes]

    def _distances(self, slots: State, places: Ints) -> tuple[Ints, Any]:
        """Rows x slots, and whether each row is near one that has examples."""
        distances, is_near = (
            np.full((len(places), len(slots)), _UNUSED),
            np.zeros(len(places), bool),
        )
        for index in range(len(slots)):
            count, prototype, weights = self._slot(slots, index)
            is_spare = index >= len(self.means)
            if count or not is_spare:
                apart = np.abs(places - prototype).clip(max=_FAR)
                bent = apart.clip(max=_BEND)
                distance = (bent * (2 * apart - bent) * weights).sum(axis=1) >> 12
                is_near |= (distance <= self.near) & (count > 0)
                distances[:, index] = distance + self.penalties[count, int(is_spare)]
        return distances, is_near

    def _confidence(self, margins: Ints, curve: int) -> Ints:
        return self.calibration.confidence(margins, np.full(len(margins), curve))


def prototypes_layout(n_classes: int, n_axes: int) -> np.dtype[Any]:
    """A place has 12 bits: a low byte, and half of a high one, which even axes take the foot of."""
    slot = [("count", "u1"), ("low", "u1", (n_axes,)), ("high", "u1", ((n_axes + 1) // 2,))]
    names = "names", f"S{NAME_SIZE}", (N_SPARE,)
    return np.dtype([("slots", slot, (n_classes + N_SPARE,)), names])


def lead(totals: Ints) -> Ints:
    """Of the least in each row, over the next."""
    ordered = np.sort(totals, axis=1)
    return np.asarray(ordered[:, 1] - ordered[:, 0])


def _head(model: Trained) -> ClassHead:
    assert isinstance(model.head, ClassHead)
    return model.head


def _check_new(name: str, added: list[str]) -> None:
    if len(added) == N_SPARE:
        raise LufeError(
            f"There is no room for the class {name!r}: {added[0]!r} and {added[1]!r} have taken "
            "both spare slots",
            "If a name is misspelt, mend it with --rename OLD=NEW. Otherwise train with that class",
        )
    if not 0 < len(name.encode()) <= NAME_SIZE or "\0" in name:
        raise LufeError(
            f"The name of a new class can have 1 to {NAME_SIZE} bytes of text, unlike {name!r}",
            "Give it another with --rename OLD=NEW",
        )

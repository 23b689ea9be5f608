"""The head of a classifier: a class, and the chance that it is right."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Floats, Ints, Strings
from lufe_edge.errors import LufeError
from lufe_edge.model.fields import MAX_CLASSES, IntVector, Part, require, within
from lufe_edge.model.flags import Flag
from lufe_edge.model.heads.base import Cell, Fields, Head
from lufe_edge.model.rounding import shift_down

Decision = Literal["votes", "largest"]
"""`votes`: a score for each pair of classes, in the order (0, 1), (0, 2) ... (1, 2) ...; above zero
is a vote for the second, otherwise for the first. Two classes have one such score.
`largest`: a score for each class."""


def score_count(decision: Decision, n_classes: int) -> int:
    return n_classes if decision == "largest" else n_classes * (n_classes - 1) // 2


def decide(scores: NDArray[Any], decision: Decision, n_classes: int) -> Ints:
    """The winning class of each row."""
    if decision == "largest":
        return np.asarray(scores.argmax(axis=1), dtype=np.int64)
    first, second = _pairs(n_classes)
    ballots = np.where(scores > 0, second, first) + n_classes * np.arange(len(scores))[:, None]
    votes = np.bincount(ballots.ravel(), minlength=n_classes * len(scores))
    return np.asarray(votes.reshape(-1, n_classes).argmax(axis=1), dtype=np.int64)


def margins(scores: NDArray[Any], decision: Decision, n_classes: int) -> NDArray[Any]:
    """The winner's lead over its nearest rival, or zero where it lost one of its pairs."""
    if decision == "largest":
        ordered = np.sort(scores, axis=1)
        return np.asarray(ordered[:, -1] - ordered[:, -2])
    winner = decide(scores, decision, n_classes)[:, None]
    first, second = _pairs(n_classes)
    leads = np.where(second == winner, scores, -scores)[(first == winner) | (second == winner)]
    return np.asarray(leads.reshape(-1, n_classes - 1).min(axis=1).clip(min=0))


def class_support(scores: NDArray[Any], decision: Decision, n_classes: int) -> NDArray[Any]:
    """A score for each class. Under votes, that is how it did against its hardest rival."""
    if decision == "largest":
        return scores
    first, second = _pairs(n_classes)
    leads = (
        np.where(second == own, scores, -scores)[:, (first == own) | (second == own)]
        for own in range(n_classes)
    )
    return np.column_stack([lead.min(axis=1) for lead in leads])


@lru_cache(maxsize=4)
def _pairs(n_classes: int) -> tuple[Ints, ...]:
    """The first and the second class of each score."""
    return np.triu_indices(n_classes, 1)


N_POINTS = 17
STEP_BITS = 4


class Calibration(Part):
    """Rising lines through 17 points. Point i stands at a margin of `i * 2**(shift + 4)`."""

    shift: int = Field(ge=0, le=24)
    percent: IntVector  # one curve after another
    n_curves: int = Field(default=1, ge=1)  # one for each class, or one for them all
    unsure_below: int = Field(default=0, ge=0, le=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = self.n_curves * N_POINTS
        require(len(self.percent) == needed, f"percent needs {needed} points")
        require(
            within(self.percent, 0, 100) and (np.diff(self._curves) >= 0).all(),
            "percent must rise, from 0 to 100",
        )
        return self

    def confidence(self, margins: Ints, winners: Ints) -> Ints:
        position = (margins >> self.shift).clip(max=(N_POINTS - 1) << STEP_BITS)
        point, between = np.divmod(position, 1 << STEP_BITS)
        place = winners % self.n_curves, point
        rises = np.diff(self._curves, append=self._curves[:, -1:])
        return np.asarray(self._curves[place] + shift_down(rises[place] * between, STEP_BITS))

    @property
    def _curves(self) -> Ints:
        return self.percent.reshape(-1, N_POINTS)


_RIVAL_LEAD = 0.99  # at most, of the winner's lead over an even share


class ClassHead(Head):
    """Its fields are `classes`, which indexes `label_names`, and `confidence`, in percent."""

    task: ClassVar[str] = "classify"
    noun: ClassVar[str] = "classifier"
    headings: ClassVar[tuple[str, ...]] = ("label", "confidence")

    kind: Literal["class"] = "class"
    classes: tuple[str, ...] = Field(min_length=2, max_length=MAX_CLASSES)
    decision: Decision
    calibration: Calibration | None = None  # without one, the confidence is zero
    added: tuple[str, ...] = ()  # by an adapter, so they have no scores

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(set(self.label_names)) == len(self.label_names), "classes holds a name twice")
        require(
            self.calibration is None or self.calibration.n_curves in (1, len(self.classes)),
            "the confidence needs one curve, or one for each class",
        )
        for name in self.classes:
            name.encode()  # half of a surrogate pair is JSON, but not text
        return self

    @property
    def n_scores(self) -> int:
        return score_count(self.decision, len(self.classes))

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.classes + self.added

    def with_added(self, classes: tuple[str, ...]) -> Self:
        return self if classes == self.added else self.replace(added=classes)

    def decide(self, scores: NDArray[Any]) -> Ints:
        return decide(scores, self.decision, len(self.classes))

    def margins(self, scores: NDArray[Any]) -> NDArray[Any]:
        return margins(scores, self.decision, len(self.classes))

    def answer(self, scores: Ints, flags: Ints, exact: Floats | None = None) -> Fields:
        classes = self.decide(scores if exact is None else exact)
        confidence = np.zeros_like(flags)
        if self.calibration is not None:
            confidence = self.calibration.confidence(self.margins(scores), classes)
        return self.flagged(classes, confidence, flags)

    def flagged(self, classes: Ints, confidence: Ints, flags: Ints) -> Fields:
        if self.calibration is not None:
            flags = flags | Flag.UNSURE * (confidence < self.calibration.unsure_below)
        return {"classes": classes, "confidence": confidence, "flags": flags}

    def probabilities(self, fields: Fields, scores: Floats) -> Floats:
        """The winner gets its confidence, and the rest is shared out by the scores."""
        if self.calibration is None:
            raise LufeError(
                "This model has no confidence, because it was imported",
                "Call the pipeline's own predict_proba, or make the model with train",
            )
        winners = np.arange(len(scores)), fields["classes"]
        support = class_support(scores, self.decision, len(self.classes))
        support = np.hstack([support, *[support.min(axis=1, keepdims=True)] * len(self.added)])
        support[winners] = -np.inf
        shares = np.exp(support - support.max(axis=1, keepdims=True))
        confidence = fields["confidence"][:, None] / 100
        shares *= (1 - confidence) / shares.sum(axis=1, keepdims=True)
        # Where the confidence allows it, the rivals are evened out until the winner leads.
        even = (1 - confidence) / (len(self.label_names) - 1)
        room, excess = _RIVAL_LEAD * (confidence - even), shares.max(axis=1, keepdims=True) - even
        kept = np.divide(room, excess, out=np.ones_like(room), where=(room > 0) & (excess > room))
        shares = kept * shares + (1 - kept) * even
        shares[winners] = confidence[:, 0]
        return np.asarray(shares)

    def cells(self, fields: Fields) -> dict[str, list[Cell]]:
        percent = fields["confidence"].tolist()
        return {
            "label": [self.label_names[index] for index in fields["classes"].tolist()],
            "confidence": percent if self.calibration else [None] * len(percent),
        }

    def predictions(self, fields: Fields) -> NDArray[Any]:
        return typed_labels(self.label_names)[fields["classes"]]

    def accuracy(self, fields: Fields, truth: Strings) -> float | None:
        numbers = {name: number for number, name in enumerate(self.label_names)}
        wanted = np.array([numbers.get(label, -1) for label in truth.tolist()])
        labelled = np.count_nonzero(truth != "")
        return float(np.sum(wanted == fields["classes"]) / labelled) if labelled else None

    def fixed(self) -> list[Any]:
        return [self.kind, self.classes, self.decision]

    def facts(self) -> dict[str, JsonValue]:
        return {
            "classes": list(self.label_names),
            "decision": self.decision,
            "calibrated": self.calibration is not None,
            "unsure_below": self.calibration.unsure_below if self.calibration else 0,
        }

    def summary(self) -> dict[str, str]:
        confidence = "calibrated" if self.calibration else "none"
        if self.calibration and self.calibration.unsure_below:
            confidence += f"; unsure below {self.calibration.unsure_below}%"
        return {"Classes": ", ".join(self.label_names), "Confidence": confidence}


def typed_labels(names: tuple[str, ...]) -> NDArray[Any]:
    """Labels as Python values: numbers or booleans, if that keeps their spelling."""
    for parse in (int, float, "True".__eq__):
        with suppress(ValueError):
            parsed = np.array([parse(name) for name in names])
            if tuple(map(str, parsed.tolist())) == names:
                return parsed
    return np.array(names)

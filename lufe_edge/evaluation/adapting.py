"""Examples for an adapter from a user's data, and what learning some of them does for the rest."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data import Table
from lufe_edge.data.labels import label_key
from lufe_edge.data.words import argument, counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import are_anomalies, normal_beside, normal_labels
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.scores import accuracy
from lufe_edge.model import Flag, Model
from lufe_edge.model.adapters import Examples
from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.model.heads.value import ValueHead

log = logging.getLogger(__name__)

_FEWEST_TESTED = 10


class Gain(NamedTuple):
    """Balanced accuracy, RMSE or the share of false alarms, on examples that were not learnt."""

    before: float
    after: float
    n_tested: int


@dataclass(frozen=True)
class Lesson:
    """Examples in the order that they are shown."""

    inputs: Ints
    flags: Ints
    truths: NDArray[Any]  # classes' names, or values; a detector's are all "normal"

    def __len__(self) -> int:
        return len(self.truths)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.inputs[rows], self.flags[rows], self.truths[rows])

    def taught_to(self, model: Model) -> Model:
        return model.learning(Examples(self.inputs, self.flags, self.truths.tolist()))

    def turns(self) -> tuple[Ints, Ints]:
        """Each example's place among those of its class, and how many those are."""
        kinds = self.truths if self.truths.dtype.kind != "f" else np.zeros(len(self))
        _, kind_of, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
        places = np.argsort(np.argsort(kind_of, kind="stable"), kind="stable")
        return places - (np.cumsum(sizes) - sizes)[kind_of], sizes[kind_of]

    def score(self, model: Model) -> float:
        fields = model.fields_of(self.inputs, model.scorer.scores(self.inputs), self.flags)
        if not model.classes:
            return float(np.sqrt(np.mean((model.head.predictions(fields) - self.truths) ** 2)))
        right = accuracy(self.truths, np.array(model.classes)[fields["classes"]], balanced=True)
        return 1 - right if model.head.task == "anomaly" else right

    def gain(self, model: Model, count: int | Ints, overlap: int = 1) -> Gain | None:
        """From the first `count` of each class, on its later ones. None if there are none.

        Where `overlap` windows share a sample, none that is tested shares one with an example.
        """
        places, _ = self.turns()
        shown, tested = self.take(places < count), self.take(places >= count + overlap - 1)
        if not len(shown) or not len(tested):
            return None
        return Gain(tested.score(model), tested.score(shown.taught_to(model)), len(tested))

    def gain_by_halves(self, model: Model) -> Gain | None:
        gain = self.gain(model, (self.turns()[1] + 1) // 2, model.front.overlapping or 1)
        return gain if gain and gain.n_tested >= _FEWEST_TESTED else None


def lesson_from(model: Model, table: Table, normal: tuple[str, ...] = ()) -> tuple[Model, Lesson]:
    """From the model's inputs with their truth. A detector comes back knowing the normal labels."""
    if normal:
        model.head.with_normal(normal)  # which only a detector allows
    answered = answers_for_learning(model, table)
    if model.head.task == "anomaly":
        return _normal_lesson(answered, normal)
    table, kept = answered.table, _with_truth(answered)
    truths = table.labels if model.classes else table.targets
    assert truths is not None
    if not model.classes:
        _warn_of_range(truths[kept], model)
    return model, Lesson(answered.features[kept], answered.fields["flags"][kept], truths[kept])


def answers_for_learning(model: Model, table: Table) -> Answered:
    model.required_adapter()
    answered = Answered.of(model, table)
    if not len(answered):
        raise LufeError(
            f"{table.source} has no {model.front.needed_for_an_answer}", "Record for longer"
        )
    if table.groups is not None and (count := len(np.unique(table.groups))) > 1:
        log.warning(
            f"{table.source} holds {count} groups. An adapter follows one wearer or machine, so "
            "it will mostly suit the last"
        )
    if count := int(np.sum(answered.fields["flags"] & (Flag.MISSING | Flag.INFINITE) > 0)):
        log.warning(f"A reading is missing or infinite in {counted(count, model.front.unit)}")
    return answered


def _with_truth(answered: Answered) -> Bools:
    known = np.array([cell is not None for cell in answered.details.get("truth", [])], bool)
    if not known.any():
        model = answered.model
        raise LufeError(
            f"{answered.table.source} has no {'labels' if model.classes else 'reference values'} "
            "to learn from",
            f"Put them in a column named {model.label_column or 'label'!r}"
            + ", or have --teacher supply them" * bool(model.classes),
        )
    return known


def _warn_of_range(values: NDArray[Any], model: Model) -> None:
    assert isinstance(model.head, ValueHead)
    low, high = model.head.range
    if count := int(np.sum((values < low) | (values > high))):
        log.warning(
            f"The model answers only from {low:.6g} to {high:.6g}, so it takes "
            f"{counted(count, 'reference value')} as the nearer of those. Check their unit"
        )


def _normal_lesson(answered: Answered, named: tuple[str, ...]) -> tuple[Model, Lesson]:
    """One label throughout names the state to learn. Among several, the normal ones are taken."""
    model, table = answered.model, answered.table
    assert isinstance(model.head, AnomalyHead)
    kept, known = np.ones(len(table), bool), model.head.normal
    if table.labels is not None and (present := [*filter(None, np.unique(table.labels).tolist())]):
        normal = normal_labels(table, named) if named else normal_beside(known, table)
        kept = ~are_anomalies(table.labels, normal)
        is_alarm = label_key(present[0]) in ("anomaly", "fault", "true", 1.0)
        if not kept.any() and len(present) == 1 and not is_alarm:
            normal, kept = (present[0],), ~kept
        if not kept.all() and not named:
            others = np.unique(table.labels[~kept]).tolist()
            raise LufeError(
                f"Nothing says that {listed(others)} in {table.source} is normal",
                f"Name each label to learn, as in --normal {argument(present[0])}",
            )
        if new := [name for name in normal if name in present and name not in known]:
            model = model.replace(head=model.head.with_normal((*known, *new)))
    lesson = Lesson(answered.features, answered.fields["flags"], np.full(len(table), "normal"))
    return model, lesson.take(kept)

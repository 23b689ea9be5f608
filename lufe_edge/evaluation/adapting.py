"""Examples for an adapter from a user's data, and what learning some of them does for the rest."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.labels import check_lookalikes, label_key, names_a_fault
from lufe_edge.data.words import argument, counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import are_anomalies, normal_beside, normal_labels
from lufe_edge.evaluation.answered import Answered, exact_features
from lufe_edge.evaluation.scores import accuracy
from lufe_edge.evaluation.wild import wild_rows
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

    def spelt_as(self, classes: tuple[str, ...]) -> Self:
        """A board may have learnt a class that the model file has not."""
        if self.truths.dtype.kind == "f":
            return self
        known = {label_key(name): name for name in classes}
        names = self.truths.tolist()
        truths = [name if name in classes else known.get(label_key(name), name) for name in names]
        return replace(self, truths=np.array(truths))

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


def lesson_from(
    model: Model, table: Table, normal: tuple[str, ...], apart: list[str]
) -> tuple[Model, Lesson]:
    """From the model's inputs with their truth. A detector comes back knowing the normal labels."""
    if normal:
        model.head.with_normal(normal)  # which only a detector allows
    answered = answers_for_learning(model, table)
    if model.head.task == "anomaly":
        model, kept = _taken_as_normal(answered, normal)
        truths: NDArray[Any] | None = np.full(len(answered), "normal")
    else:
        kept = _with_truth(answered)
        truths = answered.table.labels if model.classes else answered.table.targets
    assert truths is not None
    kept = _readable(answered, exact_features(model, table), kept, truths)
    if not model.classes:
        _warn_of_range(truths[kept], model)
    else:
        names = Counter(truths[kept].tolist()).most_common()
        check_lookalikes([name for name, _ in names if name not in model.classes], apart)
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


def _readable(answered: Answered, features: Floats, kept: Bools, truths: NDArray[Any]) -> Bools:
    """Of those kept, all but the examples of a dead sensor, and those with an error code."""
    table, unit, rows = answered.table, answered.model.front.unit, np.flatnonzero(kept)
    values, truths = features[rows], truths[rows]
    is_number = truths.dtype.kind == "f"
    strata = np.unique(np.zeros(len(rows)) if is_number else truths, return_inverse=True)[1]
    values = np.where(np.isfinite(values), values, np.median(np.nan_to_num(values), axis=0))
    is_wild = wild_rows(values, strata) & (answered.fields["flags"][rows] & Flag.SATURATED > 0)
    if is_number:
        is_wild |= wild_rows(truths[:, None], strata)
    is_empty = np.isnan(table.dense()[rows]).all(axis=1)
    for bad, why in (is_empty, "no reading"), (is_wild, "a value far from all the rest"):
        if bad.any():
            where = table.where(rows[bad.argmax()])
            log.warning(f"Left out {counted(int(bad.sum()), unit)} with {why}, such as {where}")
    if is_empty.all():
        raise LufeError(f"{table.source} has no reading to learn from", "Check the sensors")
    return np.isin(np.arange(len(kept)), rows[~(is_empty | is_wild)])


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


def _taken_as_normal(answered: Answered, named: tuple[str, ...]) -> tuple[Model, Bools]:
    """One label throughout names the state to learn. Among several, the normal ones are taken."""
    model, table = answered.model, answered.table
    assert isinstance(model.head, AnomalyHead)
    known = model.head.normal
    normal = normal_labels(table, named) if named else normal_beside(known, table)
    if table.labels is None or not (present := [*filter(None, np.unique(table.labels).tolist())]):
        return model, np.ones(len(table), bool)
    kept = ~are_anomalies(table.labels, normal)
    is_alarm = names_a_fault(present[0]) or label_key(present[0]) in ("true", 1.0)
    if not kept.any() and len(present) == 1 and not is_alarm:
        log.info(f"Taking {listed(present)} as normal")
        normal, kept = (present[0],), ~kept
    if not kept.all() and not named:
        others, usual = (np.unique(table.labels[side]).tolist() for side in (~kept, kept))
        raise LufeError(
            f"Nothing says that {listed(others)} in {table.source} is normal",
            f"Name each label to learn, as in --normal {argument(usual[0]) if usual else 'NAME'}",
        )
    if new := [name for name in normal if name in present and name not in known]:
        model = model.replace(head=model.head.with_normal((*known, *new)))
    return model, kept

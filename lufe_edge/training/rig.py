"""Examples from a rig: a teacher that reads every sensor labels the rows of the cheap ones."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import ReadOptions, Source, Table, labelling_for, read_table, read_unlabelled
from lufe_edge.data.resampling import for_model_at
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.adapting import Lesson, answers_for_learning
from lufe_edge.evaluation.scores import class_numbers, row_weights
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn.teaching import Teacher
from lufe_edge.model import Model, Scaling, Signal
from lufe_edge.model.adapters.prototypes import LONGEST_MEAN, Prototypes
from lufe_edge.threads import one_thread
from lufe_edge.training.scaling import fit_scaling
from lufe_edge.training.sources.bank import whole_bank

log = logging.getLogger(__name__)

_MOST_ROWS = 4000  # that the teacher is trained on
_SURE_SHARE = 0.75
_FEWEST_EXAMPLES = 2  # fewer rows of a class are more likely the teacher's mistakes


def lesson_by_teacher(
    model: Model, source: Source, labelled: Source, reading: ReadOptions
) -> Lesson:
    """`source` has the columns of `labelled`, and needs no labels."""
    if model.head.task != "classify":
        raise LufeError(
            f"--teacher supplies classes, which a {model.head.noun} does not learn",
            "Leave it out"
            + ", and give the reference's readings as the target" * (not model.classes),
        )
    if model.front.keeps_samples and not isinstance(model.front, Signal):
        raise LufeError(
            f"A {model.front.unit} has no other sensors for --teacher to go by",
            "Leave it out, and label a few examples",
        )
    reading = reading.as_for(model)
    known = read_table(
        labelled,
        label=model.label_column,
        recording=model.recording_column,
        labelling=labelling_for("classify", model.classes),
        options=reading,
    )
    new = read_unlabelled(source, known, reading)
    with one_thread():
        return Rig.of(model, known).lesson(new)


@dataclass(frozen=True)
class Rig:
    model: Model
    bank: Signal | None  # every feature of every channel, if the rows are samples
    classes: Ints  # the model's, that the teacher knows
    scaling: Scaling
    teacher: Teacher

    @classmethod
    def of(cls, model: Model, known: Table) -> Self:
        if lacking := [name for name in model.inputs if name not in known.names]:
            raise LufeError(
                f"{known.source} lacks {listed(lacking)}, which the model reads",
                "Give --teacher data with every sensor, such as the model was trained on",
            )
        if len(known.names) == len(model.inputs):
            log.warning(f"{known.source} has no more sensors than the model, so expect little")
        known, bank = _at_rate(model, known), None
        if isinstance(model.front, Signal):
            bank, _ = whole_bank(known, model.front.window, model.front.window)
        rows = model.answer(_own(model, known).dense(), known.starts()).rows
        assert known.labels is not None
        numbers = class_numbers(known.labels[rows], model.classes)
        if (numbers < 0).any():
            others = np.unique(known.labels[rows][numbers < 0]).tolist()
            log.info(f"The teacher leaves out {listed(others)}, which the model does not have")
        rows, numbers = rows[numbers >= 0], numbers[numbers >= 0]
        classes, labels = np.unique(numbers, return_inverse=True)
        if len(classes) < 2:
            raise LufeError(
                f"{known.source} has fewer than two of the model's classes",
                f"Give --teacher data that is labelled with {listed(model.classes)}",
            )
        taken = Splitter.of(known.take(rows), labels).sample(_MOST_ROWS, 0)
        values, labels = _features(known, bank, rows[taken]), labels[taken]
        scaling = fit_scaling(values, labels)
        teacher = Teacher(scaling.apply(values), labels, row_weights(labels, True), seed=0)
        return cls(model, bank, classes, scaling, teacher)

    def lesson(self, new: Table) -> Lesson:
        model, new = self.model, _at_rate(self.model, new)
        answered = answers_for_learning(
            model, replace(_own(model, new), serials=np.arange(len(new)))
        )
        assert answered.table.serials is not None
        X = self.scaling.apply(_features(new, self.bank, answered.table.serials))
        rows, labels = surest(self.teacher.probabilities(X))
        if not len(rows):
            raise LufeError(
                f"The teacher is sure of no class in {new.source}",
                "Record for longer, with every sensor working; or label a few examples yourself",
            )
        names = np.array(model.classes)[self.classes[labels]]
        return Lesson(answered.features[rows], answered.fields["flags"][rows], names)


def surest(probabilities: Floats) -> tuple[Ints, Ints]:
    """Some rows of each class that is there, and their classes. No class is assumed to be."""
    labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    chosen = np.zeros(len(labels), bool)
    for label in np.flatnonzero(np.bincount(labels) >= _FEWEST_EXAMPLES):
        rows = np.flatnonzero(labels == label)
        n_sure = max(Prototypes.usual_examples, int(_SURE_SHARE * len(rows)))
        sure = np.sort(rows[np.argsort(-confidence[rows], kind="stable")[:n_sure]])
        # From all through the recording, since the adapter would remember only the last few.
        chosen[sure[np.linspace(0, len(sure) - 1, LONGEST_MEAN).round().astype(int)]] = True
    return np.flatnonzero(chosen), labels[chosen]


def _own(model: Model, table: Table) -> Table:
    columns = np.array([table.names.index(name) for name in model.inputs])
    return replace(table, names=model.inputs, values=table.dense(columns))


def _at_rate(model: Model, table: Table) -> Table:
    rate = model.front.sample_rate
    return table if rate is None else for_model_at(rate, table)


def _features(table: Table, bank: Signal | None, rows: Ints) -> Floats:
    """Those of each row, or of the window that ends with it."""
    if bank is None:
        return table.take(rows).dense()
    # A recording may end during an event, and so before a whole window has come.
    padding, starts = bank.window - 1, table.starts()
    samples = np.pad(bank.samples(table.dense(), starts)[0], ((padding, 0), (0, 0)), "edge")
    return bank.computed_at(samples, rows + padding).astype(np.float64)

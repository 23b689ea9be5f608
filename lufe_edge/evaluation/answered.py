"""A model's answers to a user's data, beside what the data says about each."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Answers, Flag, Model
from lufe_edge.model.heads import Cell, Fields
from lufe_edge.model.recordings import first_rows
from lufe_edge.model.smoothing import smoothed


@dataclass(frozen=True)
class Answered:
    model: Model
    table: Table  # for each answer, the row that completed it
    fields: Fields
    features: Ints  # as the scorer took them
    novelty: Floats | None  # the guard's score
    silent: Table  # the first row of each recording that started no event
    seconds: Floats | None = None  # at which each sound began, in its recording

    @classmethod
    def of(cls, model: Model, table: Table, *, use_float: bool = False, smooth: int = 1) -> Self:
        answers = answers_to(model, table, use_float=use_float, smooth=smooth)
        numbers = np.arange(len(table)) + 1 if table.row_numbers is None else table.row_numbers
        # Every boundary is marked first, since the rows either side of it may not be kept.
        marked = replace(table, row_numbers=numbers, stretches=np.cumsum(table.starts()))
        rows, firsts, seconds = answers.rows, np.flatnonzero(table.starts()), None
        if answers.spans is not None:
            rows, seconds = (
                rows_of_sounds(table, answers.spans),
                onsets_of(model, table, answers.spans),
            )
        table = replace(marked.take(rows), row_numbers=numbers[answers.rows])
        is_silent = ~np.isin(np.arange(len(firsts)) + 1, np.asarray(table.stretches))
        silent = marked.take(firsts[is_silent & model.front.is_triggered])
        if silent.labels is not None:  # to which silence is the right answer
            silent = silent.take(silent.labels != model.front.unanswered_class)
        return cls(model, table, answers.fields, answers.inputs, answers.novelty, silent, seconds)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def timing(self) -> dict[str, list[Cell]]:
        return {} if self.seconds is None else {"seconds": self.seconds.round(2).tolist()}

    @property
    def details(self) -> dict[str, list[Cell]]:
        """Each answer's `row`, and its `recording`, `truth` and `novelty` where they exist."""
        table = self.table
        assert table.row_numbers is not None
        details: dict[str, list[Cell]] = self.timing | {"row": table.row_numbers.tolist()}
        if table.recordings is not None and (table.files is not None or table.recordings.any()):
            details["recording"] = [*names_by_number(table.recordings, table.recording_names)]
        if table.labels is not None:
            details["truth"] = [label or None for label in table.labels.tolist()]
        if table.targets is not None:
            details["truth"] = [None if math.isnan(x) else x for x in table.targets.tolist()]
        if self.novelty is not None:
            details["novelty"] = self.novelty.round(3).tolist()
        return details | self.model.head.details(self.fields, self.model.features)

    @property
    def flag_shares(self) -> dict[str, float]:
        flags = self.fields["flags"]
        return {
            str(flag.name).lower(): np.count_nonzero(flags & flag) / max(1, len(flags))
            for flag in Flag
        }

    def with_truth(self) -> Self:
        """Only the answers that can be judged, and the labelled recordings that got none."""
        silent, column = self.silent, self.model.label_column
        silent = silent.take(np.zeros(0, int) if silent.labels is None else silent.labels != "")
        known = np.array([cell is not None for cell in self.details.get("truth", [])], bool)
        if not known.any() and not len(silent):
            self.require_answers()
            raise LufeError(
                f"{self.table.source} has no labels to compare the answers with",
                f"Put them in a column named {column or 'label'!r}, or use predict",
            )
        fields = {name: values[known] for name, values in self.fields.items()}
        novelty = None if self.novelty is None else self.novelty[known]
        seconds = None if self.seconds is None else self.seconds[known]
        table = self.table.take(known)
        return type(self)(self.model, table, fields, self.features[known], novelty, silent, seconds)

    def require_answers(self) -> Self:
        if not len(self):
            raise LufeError(
                f"{self.table.source} has no {self.model.front.needed_for_an_answer}",
                "Record for longer",
            )
        return self


def answers_to(model: Model, table: Table, *, use_float: bool = False, smooth: int = 1) -> Answers:
    """Smoothing goes on across a change of label, since a device would not be told of one."""
    answers = model.answer(table.dense(), _starts(table), use_float=use_float)
    if smooth == 1:
        return answers
    recordings = np.cumsum(replace(table, labels=None).starts())[answers.rows]
    chosen = smoothed(model, answers.fields, np.diff(recordings, prepend=0) > 0, smooth)
    fields = {name: values[chosen] for name, values in answers.fields.items()}
    novelty = None if answers.novelty is None else answers.novelty[chosen]
    return replace(answers, fields=fields, scores=answers.scores[chosen], novelty=novelty)


def exact_features(model: Model, table: Table) -> Floats:
    """Of each answer, before they are rounded or saturate."""
    return model.front.extract(table.dense(), _starts(table), model.conversion).values


def _starts(table: Table) -> Bools:
    return sound_starts(table) if table.as_read.sound_rate else table.starts()


def sound_starts(levels: Table) -> Bools:
    """A device listens on from one labelled range to the next."""
    return replace(levels, labels=None, targets=None).starts()


def rows_of_sounds(table: Table, spans: Ints) -> Ints:
    """The row that stands for each: the middle of those that have a label, if any has."""
    rows = spans[:, 0].copy()
    if table.labels is not None:
        for sound, (first, last) in enumerate(spans.tolist()):
            if len(labelled := np.flatnonzero(table.labels[first : last + 1] != "")):
                rows[sound] += labelled[len(labelled) // 2]
    return rows


def onsets_of(model: Model, table: Table, spans: Ints) -> Floats:
    """In seconds, from the start of each sound's recording."""
    rows = spans[:, 0]
    if table.as_read.sound_rate:
        return np.asarray(np.asarray(table.times)[rows].clip(min=0))
    return (rows - first_rows(table.starts())[rows]) / (model.front.sample_rate or 1)


def names_by_number(numbers: Ints, names: tuple[str, ...]) -> list[str]:
    """Recordings or groups that have no names are counted from 1."""
    return [names[number] if names else str(number + 1) for number in numbers.tolist()]

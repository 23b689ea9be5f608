"""A result's figures, once there is a whole model to give them for: front, trigger and all."""

import math
from dataclasses import replace

import numpy as np

from lufe_edge.data import Table
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.judging import class_scores, value_scores, with_silent
from lufe_edge.evaluation.scores import ClassScores
from lufe_edge.model import Model
from lufe_edge.training.request import Data
from lufe_edge.training.result import Measured, TestedRows
from lufe_edge.training.tasks.base import Scores
from lufe_edge.training.tasks.regressor import RegressorScores


def as_evaluated(measured: Measured, model: Model, readings: Data) -> Measured:
    """On a test file they are `evaluate`'s. A recording that started no event counts as wrong."""
    scores = measured.scores
    if readings.test is not None:
        answered = _answered(model, readings.test)
        measured = replace(measured, on_test_file=answered)
        if isinstance(scores, ClassScores):
            judged = answered.with_truth()
            found, units = class_scores(judged)
            measured = _counting(measured, judged.silent, model, units.unit)
            return replace(measured, scores=replace(found, metric=scores.metric))
        if isinstance(scores, RegressorScores):
            return replace(measured, scores=_value_scores(answered.with_truth()))
    elif model.front.is_triggered and isinstance(scores, ClassScores):
        silent = _held_out_silent(_answered(model, readings.table), scores, measured.rows)
        return _counting(measured, silent, model, measured.rows.unit)
    return measured


def _answered(model: Model, table: Table) -> Answered:
    return Answered.of(model, table.as_inputs(model.inputs))


def _value_scores(judged: Answered) -> RegressorScores:
    found, cells = value_scores(judged)[0], judged.model.head.cells(judged.fields)
    low, high = (np.array(cells[name], np.float64) for name in ("low", "high"))
    # Only whether an error lies within the saved width is asked of these.
    widths = np.where((low <= found.truth) & (found.truth <= high), 0, np.inf)
    times = np.arange(found.n_rows, dtype=np.float64)
    return RegressorScores(found.truth, found.answers, found.groups, widths=widths, times=times)


def _held_out_silent(answered: Answered, scores: ClassScores, rows: TestedRows) -> Table:
    """Of the recordings that started no event, those of the tested groups, or a like share."""
    silent = answered.with_truth().silent
    if rows.in_turn:
        return silent
    if rows.unit == "group" and silent.groups is not None and scores.groups is not None:
        # A group with no event at all is on neither side, and must not go uncounted.
        trained_on = np.setdiff1d(np.asarray(answered.table.groups), scores.groups)
        return silent.take(~np.isin(silent.groups, trained_on))
    count = math.ceil(len(silent) * scores.n_rows / len(answered))
    return silent.take(np.arange(count) * len(silent) // max(1, count))


def _counting(measured: Measured, silent: Table, model: Model, unit: str) -> Measured:
    """The references share the trigger, so they miss the same recordings."""

    def counted(scores: Scores) -> Scores:
        assert isinstance(scores, ClassScores)
        return with_silent(scores, silent, model.classes, unit)

    if not len(silent):
        return measured
    return replace(
        measured,
        scores=counted(measured.scores),
        changed={name: counted(scores) for name, scores in measured.changed.items()},
        baseline=measured.baseline and counted(measured.baseline),
    )

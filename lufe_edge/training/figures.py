"""A result's figures, once there is a whole model to give them for: front, trigger and all."""

import math
from dataclasses import replace

import numpy as np

from lufe_edge.data import Table
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.classification import ClassScores
from lufe_edge.evaluation.judging import class_scores, value_scores, with_silent
from lufe_edge.model import Model
from lufe_edge.training.record import held_out_figures
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.tasks import Scores, Task
from lufe_edge.training.tasks.regressor import RegressorScores


def with_final_figures(
    result: TrainingResult, task: Task, table: Table, test: Table | None
) -> TrainingResult:
    """On `test` they are `evaluate`'s. A recording that started no event counts as wrong."""
    model, scores = result.model, result.held_out
    if test is not None:
        answered = _answered(model, test)
        result = replace(result, on_test_file=answered)
        if isinstance(scores, ClassScores):
            judged = answered.with_truth()
            found, units = class_scores(judged)
            result = _counting(result, judged.silent, units.unit)
            result = replace(result, held_out=replace(found, metric=scores.metric))
        elif isinstance(scores, RegressorScores):
            result = replace(result, held_out=_value_scores(answered.with_truth()))
    elif model.front.is_triggered and isinstance(scores, ClassScores):
        silent = _held_out_silent(_answered(model, table), scores, result)
        result = _counting(result, silent, result.unit)
    if result.held_out is scores:
        return result
    training = model.training | held_out_figures(result.held_out, task)
    return replace(result, model=model.replace(training=training))


def _answered(model: Model, table: Table) -> Answered:
    values = table.dense(np.array([table.names.index(name) for name in model.inputs]))
    return Answered.of(model, replace(table, names=model.inputs, values=values))


def _value_scores(judged: Answered) -> RegressorScores:
    found, cells = value_scores(judged)[0], judged.model.head.cells(judged.fields)
    low, high = (np.array(cells[name], np.float64) for name in ("low", "high"))
    # Only whether an error lies within the saved width is asked of these.
    widths = np.where((low <= found.truth) & (found.truth <= high), 0, np.inf)
    times = np.arange(found.n_rows, dtype=np.float64)
    return RegressorScores(found.truth, found.answers, found.groups, widths=widths, times=times)


def _held_out_silent(answered: Answered, scores: ClassScores, result: TrainingResult) -> Table:
    """Of the recordings that started no event, those of the tested groups, or a like share."""
    silent = answered.silent
    if result.cross_validated:
        return silent
    if result.unit == "group" and silent.groups is not None and scores.groups is not None:
        # A group with no event at all is on neither side, and must not go uncounted.
        trained_on = np.setdiff1d(np.asarray(answered.table.groups), scores.groups)
        return silent.take(~np.isin(silent.groups, trained_on))
    count = math.ceil(len(silent) * scores.n_rows / len(answered))
    return silent.take(np.arange(count) * len(silent) // max(1, count))


def _counting(result: TrainingResult, silent: Table, unit: str) -> TrainingResult:
    """The references share the trigger, so they miss the same recordings."""

    def counted(scores: Scores) -> Scores:
        assert isinstance(scores, ClassScores)
        return with_silent(scores, silent, result.model.classes, unit)

    if not len(silent):
        return result
    plain, every, signal = result.plain_svm, result.all_features_svm, result.signal
    if signal is not None and signal.unlimited is not None:
        signal = replace(signal, unlimited=counted(signal.unlimited))
    return replace(
        result,
        held_out=counted(result.held_out),
        changed={name: counted(scores) for name, scores in result.changed.items()},
        plain_svm=plain and counted(plain),
        all_features_svm=every and counted(every),
        signal=signal,
    )

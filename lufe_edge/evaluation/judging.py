"""A model's scores on a file, and so their intervals, for `evaluate` and `train --test` alike."""

from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.evaluation.anomaly import AlarmScores, are_anomalies, normal_beside
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.scores import NO_ANSWER, ClassScores, ValueScores, class_numbers
from lufe_edge.evaluation.separation import Separation, separate
from lufe_edge.model.heads.anomaly import AnomalyHead


def independent_units(answered: Answered, strata: Ints | None = None) -> Separation:
    """Which answers may be right or wrong together, as the groups of an interval."""
    table, overlap = answered.table, None
    if not len(table):  # no recording started an event
        return Separation(replace(table, groups=None), "row", "")
    if table.groups is not None and not np.ptp(table.groups):
        table = replace(table, groups=None)  # the figure is then for that group alone
    if answered.model.front.keeps_samples:
        values = answered.features.astype(np.float64)
        table, overlap = replace(table, names=answered.model.features, values=values), 0
    return separate(table, strata, overlap=overlap)


def class_scores(answered: Answered) -> tuple[ClassScores, Separation]:
    """Of the answers, and after them of the recordings that started no event."""
    classes, labels = answered.model.classes, answered.table.labels
    assert labels is not None
    units = independent_units(answered, np.unique(labels, return_inverse=True)[1])
    truth, answers = class_numbers(labels, classes), answered.fields["classes"]
    scores = ClassScores(truth, answers, len(classes), "accuracy", units.table.groups)
    return with_silent(scores, answered.silent, classes, units.unit), units


def value_scores(answered: Answered) -> tuple[ValueScores, Separation]:
    truth, units = answered.table.targets, independent_units(answered)
    assert truth is not None
    values = np.array(answered.model.head.cells(answered.fields)["value"], np.float64)
    return ValueScores(truth, values, units.table.groups), units


def alarm_scores(answered: Answered) -> tuple[AlarmScores, Separation]:
    """Where nothing says which labels are normal, every row is taken to be."""
    head, labels = answered.model.head, answered.table.labels
    assert isinstance(head, AnomalyHead)
    is_anomaly = np.zeros(len(answered), bool)
    if labels is not None and (normal := normal_beside(head.normal, answered.table)):
        is_anomaly = are_anomalies(labels, normal)
    units = independent_units(answered, is_anomaly.astype(np.int64))
    return AlarmScores(is_anomaly, head.score(answered.fields), 1, units.table.groups), units


def with_silent(
    scores: ClassScores, silent: Table, classes: tuple[str, ...], unit: str
) -> ClassScores:
    """With a wrong answer for each row of `silent`. `unit` is what the groups of `scores` are."""
    if silent.labels is None or not len(silent):
        return scores
    groups = scores.groups
    if groups is not None:
        apart = groups.max() + 1 + np.arange(len(silent))
        groups = np.append(
            groups, apart if unit != "group" or silent.groups is None else silent.groups
        )
    return replace(
        scores,
        truth=np.append(scores.truth, class_numbers(silent.labels, classes)),
        answers=np.append(scores.answers, np.full(len(silent), NO_ANSWER)),
        groups=groups,
    )

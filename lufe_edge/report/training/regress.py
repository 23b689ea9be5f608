"""What `train` says of a regressor."""

import math

import numpy as np

from lufe_edge.data.words import quoted
from lufe_edge.evaluation.scores import ValueScores
from lufe_edge.model.heads.value import COVERAGE, ValueHead
from lufe_edge.report.evaluation import regress
from lufe_edge.report.training.verdict import Scale, Verdict, tested_on
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.tasks.regressor import RegressorScores

_SCALE = Scale("R²", is_share=False)
_FEWEST_ROWS = 30  # so that a few errors lie outside the interval


def verdict(result: TrainingResult) -> Verdict:
    scores, model, head = result.measured.scores, result.model, result.model.head
    assert isinstance(scores, RegressorScores)
    assert isinstance(head, ValueHead)
    assert head.spread is not None
    order = np.argsort(scores.times, kind="stable")
    covered = scores.widths <= head.spread.gain / head.gain
    coverage, *too_narrow = regress.coverage_sentences(covered, scores.groups)
    shown = None if result.measured.rows.in_turn else covered[order]
    if (
        result.measured.rows.in_turn
    ):  # each fold had a recipe of its own, which this width is not for
        coverage = f"The {COVERAGE:.0%} interval is fitted to these rows. Check it with evaluate."
        too_narrow = []
    elif result.measured.refitted:
        coverage += " Those had a say in its width, so check it on new data with evaluate."
    if result.search.n_rows < _FEWEST_ROWS:
        too_narrow = [f"The interval needs at least {_FEWEST_ROWS} {model.front.unit}s to hold."]
    in_order = ValueScores(scores.truth[order], scores.answers[order])
    return Verdict(
        scale=_SCALE,
        answers=f"a value of {quoted(model.label_column)}" if model.label_column else "a value",
        headline=regress.headline(scores)
        if math.isnan(scores.r2)
        else f"R² {_SCALE.with_interval(scores.r2, scores.interval)}, {tested_on(result)}.",
        warnings=[*regress.like_guessing(scores), *too_narrow],
        findings=[regress.errors_sentence(scores)],
        remarks=[coverage],
        svm="SVR",
        trivial=("Always the mean", 0),
        charts=regress.charts_of(in_order, shown, f"held-out {model.front.unit}"),
    )

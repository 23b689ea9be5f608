"""What `train` says of a regressor."""

import numpy as np

from lufe_edge.data.words import quoted
from lufe_edge.evaluation.regression import ValueScores
from lufe_edge.model.heads.value import COVERAGE, ValueHead
from lufe_edge.report.evaluation import regress
from lufe_edge.report.training.verdict import Scale, Verdict
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.tasks.regressor import RegressorScores

_FEWEST_ROWS = 30  # so that a few errors lie outside the interval


def verdict(result: TrainingResult) -> Verdict:
    scores, model, head = result.held_out, result.model, result.model.head
    assert isinstance(scores, RegressorScores)
    assert isinstance(head, ValueHead)
    assert head.spread is not None
    order = np.argsort(scores.times, kind="stable")
    covered = scores.widths <= head.spread.gain / head.gain
    coverage, *too_narrow = regress.coverage_sentences(covered, scores.groups)
    shown = None if result.cross_validated else covered[order]
    if result.cross_validated:  # each fold had a recipe of its own, which this width is not for
        coverage = f"The {COVERAGE:.0%} interval is fitted to these rows. Check it with evaluate."
        too_narrow = []
    elif result.refitted:
        coverage += " Those had a say in its width, so check it on new data with evaluate."
    if result.n_rows < _FEWEST_ROWS:
        too_narrow = [f"The interval needs at least {_FEWEST_ROWS} {model.front.unit}s to hold."]
    in_order = ValueScores(scores.truth[order], scores.answers[order])
    return Verdict(
        scale=Scale("R²", is_share=False),
        answers=f"a value of {quoted(model.label_column)}" if model.label_column else "a value",
        headline=regress.headline(scores),
        warnings=[*regress.like_guessing(scores), *too_narrow],
        remarks=[regress.errors_sentence(scores), coverage],
        svm="SVR",
        trivial=("Always the mean", 0),
        charts=regress.charts_of(in_order, shown, f"held-out {model.front.unit}"),
    )

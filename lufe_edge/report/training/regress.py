"""What `train` says of a regressor."""

import numpy as np

from lufe_edge.data.words import quoted
from lufe_edge.evaluation.regression import ValueScores
from lufe_edge.model.heads.value import ValueHead
from lufe_edge.report.evaluation import regress
from lufe_edge.report.training.verdict import Scale, Verdict
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.tasks.regress.scores import RegressorScores


def verdict(result: TrainingResult) -> Verdict:
    scores, model, head = result.held_out, result.model, result.model.head
    assert isinstance(scores, RegressorScores)
    assert isinstance(head, ValueHead)
    assert head.spread is not None
    covered = scores.widths <= head.spread.gain / head.gain
    coverage, *too_narrow = regress.coverage_sentences(covered, scores.groups)
    if result.cross_validated or result.refitted:
        coverage += " Those had a say in its width, so check it on new data with evaluate."
    order = np.argsort(scores.times, kind="stable")
    in_order = ValueScores(scores.truth[order], scores.answers[order])
    return Verdict(
        scale=Scale("R²", is_share=False),
        answers=f"a value of {quoted(model.label_column)}" if model.label_column else "a value",
        headline=regress.headline(scores),
        warnings=[*regress.like_guessing(scores), *too_narrow],
        remarks=[regress.errors_sentence(scores), coverage],
        svm="SVR",
        trivial=("Always the mean", 0),
        charts=regress.charts_of(in_order, covered[order], f"held-out {model.front.unit}"),
    )

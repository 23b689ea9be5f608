"""The page that `train --report` writes."""

from pathlib import Path

import numpy as np

from lufe_edge.evaluation.classification import ClassScores, class_figures
from lufe_edge.model import Model
from lufe_edge.report.html.page import write_page
from lufe_edge.report.html.trade_offs import against_flash, against_k
from lufe_edge.report.signals import signal_sentences
from lufe_edge.report.training import (
    board_sentences,
    metric_name,
    privileged_sentence,
    with_measured_cost,
)
from lufe_edge.training.result import TrainingResult

_LARGEST_MATRIX = 40  # classes; beyond that the table of classes alone is readable


def write_training_report(result: TrainingResult, path: Path, *, subject: str = "") -> None:
    """The verdict, then the evidence for it. `subject` names the data, in the page's title."""
    result = with_measured_cost(result)
    model, metric = result.model, metric_name(result)
    assert isinstance(result.held_out, ClassScores)
    classes = class_figures(result.held_out.confusion, model.classes)
    tested = [each for each in classes if each.recall is not None]
    write_page(
        "training.html.j2",
        path,
        subject=subject,
        result=result,
        model=model,
        metric=metric,
        classes=classes,
        has_matrix=len(classes) <= _LARGEST_MATRIX,
        weakest=min(tested, key=lambda each: each.recall or 0, default=None),
        guess=_guess(result.held_out),
        ranges=_ranges(model),
        privileged_sentence=privileged_sentence(result),
        board_sentences=board_sentences(result.fit),
        signal_sentences=signal_sentences(result),
        against_k=against_k(result, metric) if len(result.by_k) > 1 else None,
        against_flash=against_flash(result, metric),
    )


def _guess(scores: ClassScores) -> float:
    """The score of always giving one answer, the best one."""
    _, counts = np.unique(scores.truth, return_counts=True)
    return 1 / len(counts) if scores.metric == "balanced" else float(counts.max() / counts.sum())


def _ranges(model: Model) -> dict[str, tuple[float, float]]:
    conversion = model.input_conversion
    return {name: conversion.range(place) for place, name in enumerate(model.inputs)}

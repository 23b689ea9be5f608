"""The page that `train --report` writes."""

from pathlib import Path

from lufe_edge.model import Model
from lufe_edge.report.html.page import write_page
from lufe_edge.report.html.signals import signal_pictures
from lufe_edge.report.html.sounds import sound_pictures
from lufe_edge.report.html.trade_offs import against_flash, against_k
from lufe_edge.report.signals import battery_section, change_sentences, signal_sentences
from lufe_edge.report.training import common
from lufe_edge.report.training.tasks import verdict_of
from lufe_edge.training.result import TrainingResult


def write_training_report(result: TrainingResult, path: Path, *, subject: str = "") -> None:
    """The verdict, then the evidence for it. `subject` names the data, in the page's title."""
    result = common.with_measured_cost(result)
    verdict = verdict_of(result)
    write_page(
        "training.html.j2",
        path,
        subject=subject,
        result=result,
        model=result.model,
        verdict=verdict,
        ranges=_ranges(result.model),
        method_sentences=common.method_sentences(result) + common.guard_sentences(result.model),
        references=common.references(result, verdict),
        privileged_sentences=common.privileged_sentences(result),
        board_sentences=common.board_sentences(result.fit),
        signal_sentences=signal_sentences(result),
        change_sentences=change_sentences(result, verdict.scale),
        battery=battery_section(result, verdict.scale),
        pictures=signal_pictures(result) + sound_pictures(result),
        against_k=against_k(result, verdict.scale) if len(result.search.by_k) > 1 else None,
        against_flash=against_flash(result, verdict.scale),
    )


def _ranges(model: Model) -> dict[str, tuple[float, float]]:
    conversion = model.input_conversion
    return {name: conversion.range(place) for place, name in enumerate(model.inputs)}

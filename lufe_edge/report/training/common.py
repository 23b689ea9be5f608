"""What the terminal and the page both say, whatever the task."""

from dataclasses import replace

from lufe_edge.data.words import counted
from lufe_edge.device.run.cost import model_cost
from lufe_edge.model import Model
from lufe_edge.report.inspection import cost_sentences
from lufe_edge.report.training.verdict import Verdict
from lufe_edge.training.result import BoardFit, TrainingResult


def with_measured_cost(result: TrainingResult) -> TrainingResult:
    """Training itself builds nothing, so that its model is the same with or without a compiler."""
    cost = model_cost(result.model, result.fit.board)
    return replace(result, fit=replace(result.fit, model=cost))


def method_sentences(result: TrainingResult) -> list[str]:
    """How the rows were split, and what the saved model has seen since."""
    measured, unit = result.measured, result.model.front.unit
    sentences = [f"Measured on {counted(measured.rows.count, unit)}."]
    if measured.rows.test_file is None:
        sentences.append(f"{measured.rows.reason}.")
    if measured.refitted:
        rows = counted(result.search.n_rows, unit)
        sentences.append(f"The saved model was then trained the same way on {rows}.")
    return sentences


def guard_sentences(model: Model) -> list[str]:
    if model.guard is None:
        return []
    watched = " It also watches each channel's level and spread." * bool(model.guard.channels)
    return [f"A guard flags {model.front.unit}s unlike any in training as unknown.{watched}"]


def references(result: TrainingResult, verdict: Verdict) -> list[tuple[str, float]]:
    """Other models, and their scores on the same unseen rows."""
    found = []
    if (baseline := result.measured.baseline) is not None:
        every = counted(result.search.n_features, "feature")
        found.append((f"{verdict.svm} on all {every}", baseline.score))
    return found if verdict.trivial is None else [*found, verdict.trivial]


def privileged_sentences(result: TrainingResult) -> list[str]:
    """One, if the search tried it. Whether a difference is more than luck is for `compare`."""
    search, recipe = result.search, result.search.recipe
    others = counted(search.n_privileged, "other feature")
    if search.n_unlabelled:
        rows = counted(search.n_unlabelled, f"more {result.model.front.unit}")
        return [f"A teacher that sees every feature labelled {rows} for it."]
    if not search.n_privileged or not any(each.recipe.is_privileged for each in search.candidates):
        return []
    if recipe.is_privileged:
        return [f"It also learnt from the {others}, as privileged information ({recipe.learner})."]
    return [f"Privileged learning from the {others} was tried, and did no better."]


def board_sentences(fit: BoardFit) -> list[str]:
    firmware, board = fit.firmware, fit.board
    cost = cost_sentences(fit.model, board)
    if fit.misfit is not None:
        return [cost, f"It does not fit that board: {fit.misfit}. Name yours with --board."]
    return [
        cost,
        f"With the serial firmware it needs at most {firmware.flash:,} of {board.flash:,} bytes of "
        f"flash, and {firmware.ram:,} of {board.ram:,} of RAM.",
    ]

"""What the terminal and the page both say, whatever the task."""

from dataclasses import replace

from lufe_edge.data.words import counted
from lufe_edge.device.run.cost import model_cost
from lufe_edge.model import Model
from lufe_edge.report.cost import cost_sentences
from lufe_edge.report.training.verdict import Scale, Verdict
from lufe_edge.training.result import BoardFit, PrivilegedEffect, TeacherEffect, TrainingResult


def with_measured_cost(result: TrainingResult) -> TrainingResult:
    """Training itself builds nothing, so that its model is the same with or without a compiler."""
    cost = model_cost(result.model, result.fit.board)
    return replace(result, fit=replace(result.fit, model=cost))


def method_sentences(result: TrainingResult) -> list[str]:
    """Which rows the figures come from, and what the saved model has seen since."""
    sentences = [f"Measured on {result.held_out_by}."]
    if result.split is not None:
        sentences.append(f"{result.split}.")
    if result.refitted or result.cross_validated:
        rows = counted(result.n_rows, result.model.front.unit)
        sentences.append(f"The saved model was then trained the same way on {rows}.")
    return sentences


def guard_sentences(model: Model) -> list[str]:
    if model.guard is None:
        return []
    watched = " It also watches each channel's level and spread." * bool(model.guard.channels)
    return [f"A guard flags {model.front.unit}s unlike any in training as unknown.{watched}"]


def references(result: TrainingResult, verdict: Verdict) -> list[tuple[str, float]]:
    """Other models, and their scores on the same unseen rows."""
    same, every = (counted(n, "feature") for n in (len(result.model.features), result.n_features))
    svms = (
        (f"Plain {verdict.svm} on the same {same}", result.plain_svm),
        (f"{verdict.svm} on all {every}", result.all_features_svm),
    )
    found = [(name, scores.score) for name, scores in svms if verdict.svm and scores is not None]
    return found if verdict.trivial is None else [*found, verdict.trivial]


def privileged_sentences(result: TrainingResult, verdict: Verdict) -> list[str]:
    """There are none if the task has no privileged learning."""
    if verdict.svm is None:
        return []
    if result.no_privileged:
        return ["Privileged learning was left out, as --no-privileged asks."]
    sentences = (
        [] if result.privileged is None else [_learner_sentence(result, result.privileged, verdict)]
    )
    if result.teacher is not None:
        sentences.append(_teacher_sentence(result.teacher, verdict.scale, result.model.front.unit))
    why = (
        "was not tried, or gave no model"
        if result.n_privileged
        else "needs features that are left out"
    )
    return sentences or [f"Privileged learning was not measured: it {why}."]


def _teacher_sentence(effect: TeacherEffect, scale: Scale, noun: str) -> str:
    untaught, narrow = (
        f"{scale.gain(each.gain)} ({_p(each.p_value)})"
        for each in (effect.no_teacher, effect.selected_only)
    )
    labelled = f", which labelled {counted(effect.n_unlabelled, f'more {noun}')},"
    return (
        f"A teacher that sees every feature{labelled * bool(effect.n_unlabelled)} "
        f"{effect.verdict}: its best student scored {untaught} against the same training with no "
        f"teacher, and {narrow} against a teacher that sees only the selected features. "
        f"The search chose a model {'with' if effect.was_chosen else 'without'} a teacher."
    )


def _learner_sentence(result: TrainingResult, effect: PrivilegedEffect, verdict: Verdict) -> str:
    gain = verdict.scale.gain
    return (
        f"Privileged learning {effect.verdict}: with {result.n_privileged:,} privileged features, "
        f"{effect.learner} scored {gain(effect.gain)} against the plain {verdict.svm} on these "
        f"rows ({_p(effect.p_value)}), and {gain(effect.validation_gain)} in validation."
    )


def _p(value: float) -> str:
    return "p < 0.01" if value < 0.01 else f"p = {value:.2f}"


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

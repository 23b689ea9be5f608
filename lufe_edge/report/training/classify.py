"""What `train` says of a classifier."""

import numpy as np

from lufe_edge.data.words import counted, quoted
from lufe_edge.evaluation.scores import ClassFigures, ClassScores, class_figures
from lufe_edge.report.evaluation.classify import LARGEST_MATRIX, matrix_section
from lufe_edge.report.evaluation.findings import percent
from lufe_edge.report.tables import Section
from lufe_edge.report.training.verdict import Scale, Verdict, tested_on
from lufe_edge.training.result import TrainingResult


def verdict(result: TrainingResult) -> Verdict:
    scores, model = result.measured.scores, result.model
    assert isinstance(scores, ClassScores)
    scale = Scale("balanced accuracy" if scores.metric == "balanced" else "accuracy", is_share=True)
    classes, noun = class_figures(scores, model.classes), model.front.unit
    sections = [_each_class(classes, scores, noun)]
    if len(classes) <= LARGEST_MATRIX:
        sections.insert(0, matrix_section(list(model.classes), scores.confusion.tolist(), noun))
    return Verdict(
        scale=scale,
        answers=counted(len(classes), "class"),
        headline=f"{scale.heading} {scale.with_interval(scores.score, scores.interval)}, "
        f"{tested_on(result)}. "
        f"Guessing gets {scores.guessing:.0%}.",
        warnings=_like_guessing(scores),
        findings=[*_silent(scores), *_weakest(classes)],
        remarks=_plain(scores),
        svm="SVM",
        trivial=("Always the commonest class", scores.guessing),
        sections=sections,
    )


def _like_guessing(scores: ClassScores) -> list[str]:
    if scores.beats_guessing or scores.guessing == 1:
        return []
    if scores.score <= scores.guessing:
        return [
            "This model is no better than guessing the commonest class. Check the labels, and that "
            "the sensors can tell the classes apart."
        ]
    return ["This model may be no better than guessing the commonest class."]


def _silent(scores: ClassScores) -> list[str]:
    if not scores.n_silent:
        return []
    return [f"That counts as wrong {counted(scores.n_silent, 'recording')} that started no event."]


def _plain(scores: ClassScores) -> list[str]:
    return [f"Plain accuracy is {scores.accuracy:.1%}."] if scores.metric == "balanced" else []


def _weakest(classes: list[ClassFigures]) -> list[str]:
    mistaken = [(each.recall, each.name, each.taken_for) for each in classes if each.taken_for]
    if not mistaken:
        return []
    recall, name, taken_for = min(mistaken)
    return [
        f"The weakest class is {quoted(name)}: {recall:.0%} are found, and it is most often taken "
        f"for {quoted(taken_for)}."
    ]


def _each_class(classes: list[ClassFigures], scores: ClassScores, noun: str) -> Section:
    rows = [
        [each.name, f"{each.n_rows:,}", *map(percent, (each.recall, each.precision, each.f1))]
        for each in classes
    ]
    note = (
        f"Recall: the share of a class's {noun}s that were found. Precision: the share of its "
        f"answers that were right.\nAccuracy is {scores.accuracy:.1%}, and balanced accuracy, the "
        f"mean recall, {scores.balanced_accuracy:.1%}."
    )
    if unknown := int(np.sum(scores.truth < 0)):
        note += f"\nNo table has the {counted(unknown, noun)} whose label training did not see."
    header = ["Class", f"{noun.capitalize()}s", "Recall", "Precision", "F1"]
    return Section("Each class", header, rows, note)

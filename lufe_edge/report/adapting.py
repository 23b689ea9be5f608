"""What an adapter learnt and gained, in words."""

from collections.abc import Sequence

import numpy as np

from lufe_edge.data.words import counted
from lufe_edge.evaluation.adapting import Gain, Lesson
from lufe_edge.model import Model

_SCORES = {
    "classify": ("balanced accuracy", "{:.1%}", 1),
    "regress": ("the RMSE", "{:.4g}", -1),
    "anomaly": ("false alarms", "{:.1%}", -1),
}
"""By task: the name of a gain's score, its format, and the sign of a change for the better."""


def training_sentences(model: Model, gains: Sequence[Gain], n_examples: int) -> list[str]:
    if model.adapter is None:
        return []
    state = f"It can adapt, with {len(model.saved_learning()):,} bytes of state"
    if not gains:
        return [f"{state}. To measure that, give --group, and over {n_examples} examples in each."]
    sign, each = _SCORES[model.head.task][2], " of each class" * (model.head.task == "classify")
    mean = Gain(*np.mean(gains, axis=0))
    n_worse = sum(sign * (gain.after - gain.before) < 0 for gain in gains)
    return [
        f"{state}. On {counted(len(gains), 'held-out group')}, {n_examples} examples{each} took "
        f"{_change(model, mean)}{f'; {n_worse} did worse' if n_worse else ''}."
    ]


def lesson_sentences(before: Model, after: Model, lesson: Lesson, *, by_teacher: bool) -> list[str]:
    unit, given = before.front.unit, ""
    if before.head.task == "classify":
        names, counts = np.unique(lesson.truths, return_counts=True)
        pairs = zip(names.tolist(), counts.tolist(), strict=True)
        given = ": " + ", ".join(f"{count:,} of {name!r}" for name, count in pairs)
    given = " that the teacher labelled" * by_teacher + given
    sentences = [
        f"Learnt from {counted(len(lesson), unit)}{given}.",
        f"It has now learnt {after.required_adapter().learnt_words(after)}.",
    ]
    if by_teacher:
        return [*sentences, "With no true labels, there is no score. `evaluate` gives one."]
    if (gain := lesson.gain_by_halves(before)) is None:
        return [*sentences, "There are too few examples to score it by."]
    is_worse = _SCORES[before.head.task][2] * (gain.after - gain.before) < 0
    return [
        *sentences,
        f"As a check, learning only the first half took {_change(before, gain)} on the later "
        f"{counted(gain.n_tested, unit)}."
        + " That is worse, so check the labels before you use it."
        * is_worse,
    ]


def _change(model: Model, gain: Gain) -> str:
    name, style, _ = _SCORES[model.head.task]
    return f"{name} from {style.format(gain.before)} to {style.format(gain.after)}"

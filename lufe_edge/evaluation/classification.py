"""How well a classifier answered. Shares run from 0 to 1."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.evaluation.intervals import Interval, effective_trials, wilson

Metric = Literal["accuracy", "balanced"]

NO_ANSWER = -2  # to a recording that started no event; it equals no truth, not even -1


def class_numbers(labels: Strings, classes: tuple[str, ...]) -> Ints:
    """Indices into the classes; -1 for a label that is not among them."""
    number = {name: index for index, name in enumerate(classes)}
    return np.array([number.get(label, -1) for label in labels.tolist()], np.int64)


def accuracy(truth: Ints | Strings, answers: Ints | Strings, balanced: bool = False) -> float:
    """The share of right answers, or its mean over the classes."""
    right = truth == answers
    if balanced:
        return float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))
    return float(right.mean())


def macro_f1(truth: Ints | Strings, answers: Ints | Strings) -> float:
    """The mean of F1 over the classes that are among the truth or the answers."""
    masks = ((truth == label, answers == label) for label in np.union1d(truth, answers))
    return float(np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in masks]))


def row_weights(truth: Ints | Strings, balanced: bool) -> Floats:
    """Each row's share of the accuracy, with a mean of 1."""
    if not balanced:
        return np.ones(len(truth))
    _, places, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return np.asarray(len(truth) / (len(counts) * counts[places]))


@dataclass(frozen=True)
class ClassScores:
    """A classifier's answers to rows that it has not seen, beside the true classes."""

    truth: Ints  # indices into the classes; -1 for a label that training did not see
    answers: Ints  # negative where there was none
    n_classes: int
    metric: Metric
    groups: Ints | None = None  # of rows that may be right or wrong together

    @property
    def n_rows(self) -> int:
        return len(self.truth)

    @property
    def right(self) -> Bools:
        return np.asarray(self.truth == self.answers)

    @property
    def accuracy(self) -> float:
        return accuracy(self.truth, self.answers)

    @property
    def balanced_accuracy(self) -> float:
        return accuracy(self.truth, self.answers, balanced=True)

    @property
    def score(self) -> float:
        """Whichever of the two is the metric."""
        return accuracy(self.truth, self.answers, self.metric == "balanced")

    @property
    def interval(self) -> Interval:
        """For `score`."""
        return wilson(self.score, self._trials())

    @property
    def n_units(self) -> int:
        """Groups, or rows where there are none."""
        return self.n_rows if self.groups is None else len(np.unique(self.groups))

    @property
    def guessing(self) -> float:
        """The score of always answering with the commonest class."""
        counts = np.unique(self.truth, return_counts=True)[1]
        return 1 / len(counts) if self.metric == "balanced" else float(counts.max() / self.n_rows)

    @property
    def beats_guessing(self) -> bool:
        return self.interval.low > self.guessing

    @property
    def confusion(self) -> Ints:
        """Rows of each true class (down) that were given each answer (across)."""
        known = (self.truth >= 0) & (self.answers >= 0)
        cells = self.truth[known] * self.n_classes + self.answers[known]
        return np.bincount(cells, minlength=self.n_classes**2).reshape(self.n_classes, -1)

    @property
    def n_silent(self) -> int:
        return int(np.sum(self.answers == NO_ANSWER))

    def _trials(self) -> float:
        weights = row_weights(self.truth, self.metric == "balanced")
        return effective_trials(self.right, self.groups, weights)


@dataclass(frozen=True)
class ClassFigures:
    """A share is None where there is nothing to divide by."""

    name: str
    n_rows: int  # with those that got no answer
    recall: float | None
    precision: float | None
    f1: float | None
    taken_for: str | None  # its commonest wrong answer


def class_figures(scores: ClassScores, names: tuple[str, ...]) -> list[ClassFigures]:
    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    figures, confusion = [], scores.confusion
    for index, (name, answers) in enumerate(zip(names, confusion, strict=True)):
        right, answered = answers[index], confusion[:, index].sum()
        rows = int(np.sum(scores.truth == index))
        wrong = np.where(np.arange(len(names)) == index, 0, answers)
        figures.append(
            ClassFigures(
                name,
                rows,
                recall=share(right, rows),
                precision=share(right, answered),
                f1=share(2 * right, rows + answered),
                taken_for=names[wrong.argmax()] if wrong.any() else None,
            )
        )
    return figures

"""How well a classifier answered. Shares run from 0 to 1."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.stats import binomtest

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.evaluation.intervals import Interval, wilson

Metric = Literal["accuracy", "balanced"]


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


def row_weights(truth: Ints | Strings, balanced: bool) -> Floats:
    """Each row's share of the accuracy, with a mean of 1."""
    if not balanced:
        return np.ones(len(truth))
    _, places, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return np.asarray(len(truth) / (len(counts) * counts[places]))


def mcnemar(right: Bools, other_right: Bools) -> float:
    """The p of McNemar's exact test, on the rows that only one of two models got right."""
    wins, losses = int((right & ~other_right).sum()), int((other_right & ~right).sum())
    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


@dataclass(frozen=True)
class ClassScores:
    """A classifier's answers to rows that it has not seen, beside the true classes."""

    truth: Ints  # indices into the classes; -1 for a label that training did not see
    answers: Ints
    n_classes: int
    metric: Metric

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
        """For `score`. It takes the rows to be independent."""
        weights = row_weights(self.truth, self.metric == "balanced")
        return wilson(self.score, self.n_rows**2 / (weights @ weights))

    @property
    def confusion(self) -> Ints:
        """Rows of each true class (down) that were given each answer (across)."""
        known = self.truth >= 0
        cells = self.truth[known] * self.n_classes + self.answers[known]
        return np.bincount(cells, minlength=self.n_classes**2).reshape(self.n_classes, -1)

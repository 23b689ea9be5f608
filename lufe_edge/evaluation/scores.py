"""How well a classifier or a regressor answered, and how sure that figure is."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from lufe_edge.arrays import Bools, Floats, Ints, Strings

# How far a measured figure may lie from the true one. Every interval is at 95%.
#
# Rows of one group tend to be right or wrong together, so `groups` decides how much they tell.


_Z = 1.96
_DOUBT = 0.15  # the variance of an imagined extra group, whose rows are all right or all wrong
_RESAMPLES = 400


class Interval(NamedTuple):
    low: float
    high: float


def wilson(share: float, trials: float) -> Interval:
    """Wilson's interval for a share of independent trials."""
    pull = _Z**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    middle = share + pull / 2
    return Interval(max(0, (middle - half) / (1 + pull)), min(1, (middle + half) / (1 + pull)))


def share_interval(hits: Bools, groups: Ints | None, weights: Floats | None = None) -> Interval:
    """For the share of rows that are hits."""
    share = float(np.average(hits, weights=weights))
    return wilson(share, effective_trials(hits, groups, weights))


def effective_trials(hits: Bools, groups: Ints | None, weights: Floats | None = None) -> float:
    """How many independent trials the rows are worth: from one for each group to one for each row.

    The more the groups' shares differ, the fewer (Kish's design effect). Groups with hardly any
    misses cannot show whether misses come in bursts, so they are taken to.
    """
    weights = np.full(len(hits), 1 / len(hits)) if weights is None else weights / weights.sum()
    rows = float(1 / (weights @ weights))
    if groups is None:
        return rows
    places, share = np.unique(groups, return_inverse=True)[1], weights @ hits
    count = 1 / (np.bincount(places, weights) ** 2).sum()
    between = count**2 * (np.bincount(places, weights * (hits - share)) ** 2).sum()
    together = (between + _DOUBT) / ((count - 1) * share * (1 - share) + _DOUBT)
    return min(rows, float(count / min(1, together)))


def resampled_interval(
    figure: Callable[[Ints], float], n_rows: int, groups: Ints | None
) -> Interval | None:
    """For any figure of some rows, by drawing groups with replacement. One group allows none."""
    groups = np.arange(n_rows) if groups is None else groups
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if (count := len(sizes)) < 2:
        return None
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    rows = np.arange(n_rows)
    figures = np.array([figure(np.repeat(rows, times[places])) for times in draws])
    if not np.isfinite(figures).any():
        return None
    # The plain percentiles are too narrow for few groups (Hesterberg 2015).
    tail = stats.norm.cdf(math.sqrt(count / (count - 1)) * stats.t.ppf(0.025, count - 1))
    return Interval(*np.quantile(figures[np.isfinite(figures)], [tail, 1 - tail]).tolist())


# How well a classifier answered. Shares run from 0 to 1.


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


# How well a regressor answered.


_FEWEST_UNITS = 5  # to resample; fewer can agree by chance


def r2(truth: Floats, answers: Floats) -> float:
    """The share of the truth's variance that the answers explain. NaN if it has none."""
    if not np.ptp(truth):
        return math.nan
    return float(1 - np.mean(np.square(answers - truth)) / truth.var())


def width_for(needed: Floats, coverage: float) -> float:
    """The least width that covers this share of new rows, if they are like these.

    `needed` holds the width that each held-out row needed. This is split conformal prediction.
    """
    return float(np.sort(needed)[min(math.ceil((len(needed) + 1) * coverage), len(needed)) - 1])


@dataclass(frozen=True)
class ValueScores:
    """A regressor's answers to rows that it has not seen, beside the true values."""

    truth: Floats
    answers: Floats
    groups: Ints | None = None  # of rows whose errors may go together

    @property
    def n_rows(self) -> int:
        return len(self.truth)

    @property
    def errors(self) -> Floats:
        return self.answers - self.truth

    @property
    def r2(self) -> float:
        return r2(self.truth, self.answers)

    @property
    def mae(self) -> float:
        return float(np.abs(self.errors).mean())

    @property
    def rmse(self) -> float:
        return math.sqrt(np.square(self.errors).mean())

    @property
    def score(self) -> float:
        """R², and 0 where that has no meaning."""
        return 0 if math.isnan(self.r2) else self.r2

    @cached_property
    def interval(self) -> Interval:
        """For `score`. It has no lower end if the rows are too few to tell."""

        def figure(rows: Ints) -> float:
            return r2(self.truth[rows], self.answers[rows])

        units = self.n_rows if self.groups is None else len(np.unique(self.groups))
        found = (
            resampled_interval(figure, self.n_rows, self.groups) if units >= _FEWEST_UNITS else None
        )
        return found or Interval(-math.inf, 1)

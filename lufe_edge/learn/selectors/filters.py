"""What every selector is given, and those that score every column in one pass."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import entr
from scipy.stats import rankdata
from sklearn.feature_selection import chi2, f_classif, mutual_info_classif

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.teaching import StudentRows

RIDGE = 1e-3  # against columns of unit length

Discounts = Callable[[Sequence[int]], Floats]
"""Given the columns chosen so far, the share of each column's gain that its cost leaves."""


def no_discounts(chosen: Sequence[int]) -> Floats:
    return np.ones(1)


@dataclass(frozen=True)
class SelectionProblem:
    """A selector answers with columns, best first: at least k of them."""

    X: Floats
    labels: Ints  # counted from 0, with none left out
    counts: tuple[int, ...]  # each k for which the ranking's first k will be kept
    weights: Floats  # of the rows, with a mean of 1
    seed: int = 0
    step: float = 0.1  # columns that an elimination drops at a time: a count, or below 1 a share
    is_scaled: bool = False  # whether the columns are centred already, with about unit variance
    discounts: Discounts = no_discounts  # only the greedy selectors ask
    ridge: float = RIDGE  # only `forward` asks
    student_rows: StudentRows | None = None  # made from X if a selector needs them
    places: Ints | None = None  # of X's columns among those rows'; None if they are the first

    def only(self, columns: Ints) -> "SelectionProblem":
        if len(columns) == self.X.shape[1]:
            return self

        def discounts(chosen: Sequence[int]) -> Floats:
            every = self.discounts(columns[list(chosen)].tolist())
            return np.broadcast_to(every, self.X.shape[1])[columns]

        counts = tuple(min(k, len(columns)) for k in self.counts)
        places = columns if self.places is None else self.places[columns]
        return replace(
            self, X=self.X[:, columns], counts=counts, discounts=discounts, places=places
        )

    @property
    def k(self) -> int:
        return max(self.counts)

    @property
    def standardised(self) -> Floats:
        return np.asarray((self.X - self.X.mean(axis=0)) / self.X.std(axis=0))

    @property
    def scaled(self) -> Floats:
        return self.X if self.is_scaled else self.standardised


def anova(problem: SelectionProblem) -> Ints:
    return best_first(f_scores(problem.standardised, problem.labels))


def chi_squared(problem: SelectionProblem) -> Ints:
    X = problem.standardised
    return best_first(chi2(X - X.min(axis=0), problem.labels)[0])


def mutual_information(problem: SelectionProblem) -> Ints:
    """Columns with few distinct values are counted; the rest go by nearest neighbours."""
    X, labels = problem.X, problem.labels
    codes = rankdata(X, method="dense", axis=0).astype(np.int64) - 1
    discrete = codes.max(axis=0) < math.sqrt(len(X))
    scores = np.empty(X.shape[1])
    scores[discrete] = _counted_information(codes[:, discrete], labels)
    if not discrete.all():
        scores[~discrete] = mutual_info_classif(X[:, ~discrete], labels, random_state=problem.seed)
    return best_first(scores)


def random(problem: SelectionProblem) -> Ints:
    return np.random.default_rng(problem.seed).permutation(problem.X.shape[1])


def best_first(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")


def f_scores(X: Floats, y: Any) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        scores = f_classif(X, y)[0]
    # A column that is constant within each class divides by zero, or by rounding of either sign.
    return np.asarray(np.abs(scores))


def _counted_information(codes: Ints, labels: Ints) -> Floats:
    """What scikit-learn gives for discrete columns, but for all at once: text has thousands."""
    width, values = codes.shape[1], codes.max(initial=0) + 1
    cells = codes + values * np.arange(width)

    def entropy(rows: Ints) -> Floats:
        counts = np.bincount(rows.ravel(), minlength=width * values).reshape(width, values)
        return np.asarray(entr(counts / len(rows)).sum(axis=1))

    within = (np.mean(labels == c) * entropy(cells[labels == c]) for c in np.unique(labels))
    return entropy(cells) - sum(within)

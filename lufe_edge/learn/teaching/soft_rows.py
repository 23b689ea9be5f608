"""The rows that a student learns from, each with a probability for each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.teaching.synthetic import SyntheticRows
from lufe_edge.learn.teaching.teacher import Teacher

Sight = Literal["all", "selected", "none"]
"""Which features the teacher sees. The last two are controls: with "none" there is no teacher."""

SIGHTS: tuple[Sight, ...] = ("all", "selected", "none")


@dataclass(frozen=True)
class SoftLabels:
    probabilities: Floats  # rows x classes
    weights: Floats  # of the rows, as a number of real ones


@dataclass(frozen=True)
class StudentRows:
    """The labelled rows, then synthetic ones, then any that were recorded but not labelled."""

    X: Floats  # scaled, with every column that a teacher may see
    labels: Ints  # counted from 0, with none left out
    weights: Floats
    unlabelled: Floats  # with the columns of X, and NaN where a privileged one was not read
    seed: int

    def values(self, columns: Ints, soft: SoftLabels) -> Floats:
        """Of the rows that `soft` labels."""
        unlabelled = self.unlabelled[: len(soft.weights) - len(self._weights), columns]
        return np.vstack([self._with_synthetic(columns), unlabelled])

    def labelled_by(self, sight: Sight, selected: Ints) -> SoftLabels:
        if sight == "selected":
            return self._taught(selected)
        return self._by_all_columns if sight == "all" else self._inherited

    @cached_property
    def _synthetic(self) -> SyntheticRows:
        return SyntheticRows.drawn(self.labels, self.weights, self.X.shape[1], self.seed)

    @cached_property
    def _weights(self) -> Floats:
        """The synthetic rows add no evidence, so they share the labelled rows' weight."""
        n_real, n_synthetic = len(self.X), len(self._synthetic)
        weights = np.append(self.weights, np.full(n_synthetic, self.weights.mean()))
        return weights * (n_real / (n_real + n_synthetic))

    @cached_property
    def _inherited(self) -> SoftLabels:
        """A synthetic row has its parent's label, and the unlabelled ones are left out."""
        labels = np.append(self.labels, self.labels[self._synthetic.parents])
        return SoftLabels(np.eye(labels.max() + 1)[labels], self._weights)

    @cached_property
    def _by_all_columns(self) -> SoftLabels:
        return self._taught(np.arange(self.X.shape[1]))

    def _taught(self, columns: Ints) -> SoftLabels:
        teacher = self._teacher(columns)
        probabilities = teacher.probabilities(self._with_synthetic(columns))
        if not len(self.unlabelled):
            return SoftLabels(probabilities, self._weights)
        more = self._of_unlabelled(columns, teacher)
        # An unlabelled row weighs as a labelled one of the class that the teacher gives it.
        by_class = np.bincount(self.labels, self.weights) / np.bincount(self.labels)
        weights = np.append(self._weights, by_class[more.argmax(axis=1)])
        return SoftLabels(np.vstack([probabilities, more]), weights)

    def _of_unlabelled(self, columns: Ints, teacher: Teacher) -> Floats:
        """A row that lacks some readings is labelled from the columns that no row lacks."""
        is_read = ~np.isnan(self.unlabelled[:, columns])
        ever, always = is_read.any(axis=0), is_read.all(axis=0)
        is_whole = is_read[:, ever].all(axis=1)
        probabilities = np.empty((len(is_read), self.labels.max() + 1))
        for rows, seen in (is_whole, columns[ever]), (~is_whole, columns[always]):
            if rows.any():
                able = teacher if len(seen) == len(columns) else self._teacher(seen)
                probabilities[rows] = able.probabilities(self.unlabelled[np.ix_(rows, seen)])
        return probabilities

    def _teacher(self, columns: Ints) -> Teacher:
        return Teacher(self.X[:, columns], self.labels, self.weights, self.seed)

    def _with_synthetic(self, columns: Ints) -> Floats:
        return np.vstack([self.X[:, columns], self._synthetic.values(self.X, columns)])

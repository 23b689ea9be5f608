"""Learning from a teacher: a large model of every feature, which never leaves the host."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve
from scipy.special import softmax
from sklearn.preprocessing import scale
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils import check_random_state

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import rbf, sample_rows
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.softmax import ClassScorer, fit_softmax

# Synthetic rows, which vary real ones in the ways that real rows vary within a class.


_COUNT = 700
_MOST_CELLS = 8_000_000  # a very wide table gets fewer rows
_DEVIATION = 0.7  # the spread of the multiples in which a deviation is added
_NOISE = 0.4  # of each column's spread within the classes
_NOISE_POOL = 2**16


@dataclass(frozen=True)
class SyntheticRows:
    """Each is a parent row, plus a multiple of a donor's deviation from its class, plus noise.

    The deviation moves the features together, as another person or mounting would. The noise
    moves them apart, so that a model cannot lean on a small difference between two of them.
    Only these draws are kept, and any columns can be made from them: a bank has thousands.
    """

    labels: Ints  # of the real rows
    parents: Ints
    donors: Ints
    multiples: Floats
    noise: Floats  # each column reads its own stretch of this
    starts: Ints  # of those stretches

    @classmethod
    def drawn(cls, labels: Ints, weights: Floats, n_columns: int, seed: int) -> Self:
        """A row is a parent in proportion to its weight."""
        rng, count = np.random.default_rng(seed), min(_COUNT, _MOST_CELLS // n_columns)
        return cls(
            labels,
            parents=rng.choice(len(labels), count, p=weights / weights.sum()),
            donors=rng.integers(len(labels), size=count),
            multiples=rng.normal(0, _DEVIATION, count),
            noise=rng.normal(0, _NOISE, _NOISE_POOL + count),
            starts=np.resize(rng.permutation(_NOISE_POOL), n_columns),
        )

    def __len__(self) -> int:
        return len(self.parents)

    def values(self, X: Floats, columns: Ints) -> Floats:
        """In these columns, where X has every column of the real rows."""
        real = X[:, columns]
        deviations = real - class_means(real, self.labels)[self.labels]
        noise = sliding_window_view(self.noise, len(self))[self.starts[columns]].T
        made: Floats = real[self.parents]
        made += self.multiples[:, None] * deviations[self.donors]
        made += noise * deviations.std(axis=0)
        return made


# The teacher: three models that err in different ways, and the mean of their scores.


_STEPS = 40
_TREES = 32
_GAMMA, _RIDGE = 0.3, 0.03  # gamma times the number of columns
_KERNEL_ROWS = 1200  # a solve costs their cube
_SHARPNESS = 8  # brings scores between 0 and 1 to the size of the softmax model's


class Teacher:
    """A softmax model, kernel ridge regression and extra trees, on columns of unit variance."""

    def __init__(self, X: Floats, labels: Ints, costs: Floats, seed: int) -> None:
        self._planes = fit_softmax(X, labels, costs, _STEPS)
        # One by one and unchecked, since a forest's own overhead exceeds the work on a short log.
        single, random = np.asfortranarray(X, np.float32), np.random.RandomState(seed)
        self._trees = [
            ExtraTreeClassifier(random_state=random).fit(single, labels, costs, check_input=False)
            for _ in range(_TREES)
        ]
        rows = sample_rows(len(X), _KERNEL_ROWS)
        self._centres, self._gamma = X[rows], _GAMMA / X.shape[1]
        kernel = rbf(self._centres, self._centres, self._gamma)
        kernel += np.diag(_RIDGE * costs.mean() / costs[rows])
        n_classes = len(self._planes)
        targets = np.eye(n_classes)[labels[rows]] - 1 / n_classes
        self._coefficients = solve(kernel, targets, assume_a="pos")

    def probabilities(self, X: Floats) -> Floats:
        """Rows x classes."""
        linear = X @ self._planes[:, :-1].T + self._planes[:, -1]
        kernel = rbf(X, self._centres, self._gamma) @ self._coefficients
        single = np.ascontiguousarray(X, np.float32)
        votes = sum(tree.predict_proba(single, check_input=False) for tree in self._trees)
        scores = linear + _SHARPNESS * (kernel + votes / _TREES)
        return np.asarray(softmax(scores / 3, axis=1))


# The rows that a student learns from, each with a probability for each class.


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
        unlabelled = self.unlabelled[: len(soft.weights) - len(self.shared_weights), columns]
        return np.vstack([self._with_synthetic(columns), unlabelled])

    @cached_property
    def synthetic(self) -> SyntheticRows:
        return SyntheticRows.drawn(self.labels, self.weights, self.X.shape[1], self.seed)

    @cached_property
    def shared_weights(self) -> Floats:
        """The synthetic rows add no evidence, so they share the labelled rows' weight."""
        n_real, n_synthetic = len(self.X), len(self.synthetic)
        weights = np.append(self.weights, np.full(n_synthetic, self.weights.mean()))
        return weights * (n_real / (n_real + n_synthetic))

    @cached_property
    def taught(self) -> SoftLabels:
        """What a teacher of every column answers to each row."""
        columns = np.arange(self.X.shape[1])
        teacher = self._teacher(columns)
        probabilities = teacher.probabilities(self._with_synthetic(columns))
        if not len(self.unlabelled):
            return SoftLabels(probabilities, self.shared_weights)
        more = self._of_unlabelled(columns, teacher)
        # An unlabelled row weighs as a labelled one of the class that the teacher gives it.
        by_class = np.bincount(self.labels, self.weights) / np.bincount(self.labels)
        weights = np.append(self.shared_weights, by_class[more.argmax(axis=1)])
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
        return np.vstack([self.X[:, columns], self.synthetic.values(self.X, columns)])


# The student.


_STUDENT_STEPS = 60


@dataclass(repr=False, eq=False, kw_only=True)
class Taught(ClassScorer):
    """A softmax model of the answers that a teacher gives to real and synthetic rows.

    The teacher sees both X and `X_star`.

    Parameters
    ----------
    C : the cost of the cross-entropy, against half the squared weights.
    class_weight : None, "balanced", or a weight for each label; it multiplies C.
    random_state : the seed of the synthetic rows and of the teacher's trees.
    """

    random_state: int = 0

    def _planes(self, X: Floats, labels: Ints, Z: Floats | None, weights: Floats) -> Floats:
        scaled = scale(X if Z is None else np.hstack([X, Z]))
        seed = check_random_state(self.random_state).randint(2**31)
        rows = StudentRows(scaled, labels, weights, scaled[:0], seed)
        own, soft = np.arange(X.shape[1]), self._soft_labels(rows)
        return fit_student(rows.values(own, soft) * X.std(axis=0) + X.mean(axis=0), soft, self.C)

    def _soft_labels(self, rows: StudentRows) -> SoftLabels:
        return rows.taught


def fit_student(X: Floats, soft: SoftLabels, C: float) -> Floats:
    """A row of weights for each class. The last column is the biases."""
    return fit_softmax(X, soft.probabilities, C * soft.weights, _STUDENT_STEPS)

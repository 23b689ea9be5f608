"""Selectors that add one column at a time, each for what it adds to those before it."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.selectors.filters import Discounts, SelectionProblem, best_first
from lufe_edge.learn.softmax import fit_softmax
from lufe_edge.learn.teaching import SoftLabels, StudentRows

_SHRINKAGE = 0.1  # added to each variance within the classes
_SHORTLIST = 48
_JUDGED_SCORES = 30_000  # rows x classes
_NEGLIGIBLE = -30  # exp of anything lower is slow, and changes nothing
_HOPELESS = 0.02  # a row whose class gets less belief than this hardly counts
_STUDENT_C = 5.0
_STUDENT_STEPS = 5  # after each change of columns; the model goes on from where it was
_MOST_SWAPS = 12
_STUDENT_RIDGE = 1e-3


def forward(problem: SelectionProblem) -> Ints:
    """Greedy ridge regression on one-hot labels."""
    targets = np.eye(problem.labels.max() + 1)[problem.labels]
    return by_ridge(problem.standardised, targets, problem.k, problem.discounts, problem.ridge)


def by_ridge(X: Floats, targets: Floats, k: int, discounts: Discounts, ridge: float) -> Ints:
    """Add, k times, the column with which ridge regression best reproduces the targets.

    Each adds a row to a Cholesky factor. The columns left over are ranked by what each would add
    next.
    """
    X = (X - X.mean(axis=0)) / math.sqrt(len(X))
    covariance = X.T @ targets
    variance = np.square(X).sum(axis=0) + ridge  # both hold what the chosen columns leave over
    factor = np.zeros((k, X.shape[1]))
    chosen: list[int] = []
    while True:
        gain = np.square(covariance).sum(axis=1) / variance
        gain[chosen] = -np.inf
        if len(chosen) == k:
            return np.concatenate([chosen, best_first(gain)[:-k]]).astype(np.int64)
        best = int((gain * discounts(chosen)).argmax())
        length = math.sqrt(variance[best])
        row = (X[:, best] @ X - factor[:, best] @ factor) / length
        covariance -= np.outer(row, covariance[best] / length)
        variance = (variance - row * row).clip(min=ridge)
        factor[len(chosen)] = row
        chosen.append(best)


def discriminant(problem: SelectionProblem) -> Ints:
    """Add the feature that most lowers a linear discriminant's log loss.

    Unlike least squares, this loss ignores classes that are already told apart.
    """
    X, labels, weights = problem.scaled, problem.labels, problem.weights
    means = class_means(X, labels)
    within = (X - means[labels]) * np.sqrt(weights / len(X))[:, None]
    variance = np.square(within).sum(axis=0) + _SHRINKAGE
    prior = np.bincount(labels, weights)
    judged = sample_rows(len(X), max(_JUDGED_SCORES // len(prior), 5 * len(prior)))
    X, labels, weights = X[judged], labels[judged], weights[judged]
    own = labels, np.arange(len(X))
    scores = np.tile(np.log(prior)[:, None], len(X))

    # `X - parts @ factor`, means and variance hold what the chosen features leave unexplained.
    factor, parts = np.zeros((problem.k, X.shape[1])), np.zeros((len(X), problem.k))
    chosen: list[int] = []
    while len(chosen) < problem.k:
        belief = softmax(scores, axis=0)
        errors = -belief
        errors[own] += 1
        errors *= weights
        pull = errors @ X - errors @ parts @ factor
        slope = (means * (pull - means * errors.sum(axis=1)[:, None] / 2)).sum(axis=0)
        discounts = np.broadcast_to(problem.discounts(chosen), len(slope))
        promise = np.abs(slope) / variance * discounts
        promise[chosen] = -1
        short = np.argsort(-promise, kind="stable")[: min(_SHORTLIST, X.shape[1] - len(chosen))]

        left, slopes = X[:, short] - parts @ factor[:, short], means[:, short] / variance[short]
        offsets = -slopes * means[:, short] / 2
        gain = _log_beliefs(scores, left, slopes, offsets, labels) @ weights
        gain -= np.log(belief[own] + _HOPELESS) @ weights
        winner = int((gain * discounts[short] ** np.sign(gain)).argmax())
        scores = scores + np.outer(slopes[:, winner], left[:, winner]) + offsets[:, [winner]]
        best = int(short[winner])

        covariance = within[:, best] @ within - factor[:, best] @ factor
        parts[:, len(chosen)] = left[:, winner] / np.sqrt(variance[best])
        means = means - np.outer(means[:, best], covariance / variance[best])
        factor[len(chosen)] = covariance / np.sqrt(variance[best])
        variance = (variance - factor[len(chosen)] ** 2).clip(min=_SHRINKAGE)
        chosen.append(best)
    return np.array(chosen)


def _log_beliefs(
    scores: Floats, X: Floats, slopes: Floats, offsets: Floats, labels: Ints
) -> Floats:
    """Columns x rows: in each row's own class, were the column's line added to the scores."""
    single = np.float32  # this is most of the selector's work
    trials = slopes.astype(single)[:, :, None] * np.ascontiguousarray(X.T, single)
    trials += offsets.astype(single)[:, :, None]
    trials += scores.astype(single)[:, None, :]
    trials -= trials.max(axis=0)
    np.exp(np.maximum(trials, _NEGLIGIBLE, out=trials), out=trials)
    own = trials[labels, :, np.arange(len(labels))].T
    return np.asarray(np.log(own / trials.sum(axis=0) + _HOPELESS))


def taught(problem: SelectionProblem) -> Ints:
    """Add the column with which a softmax model best learns the answers of a teacher."""
    return by_student(problem, lambda rows: rows.taught)


def by_student(problem: SelectionProblem, labelled: Callable[[StudentRows], SoftLabels]) -> Ints:
    """Adds k columns. Then it swaps the earliest, which were chosen with least knowledge."""
    rows, places = problem.student_rows, problem.places
    if rows is None:
        X = problem.scaled
        rows, places = StudentRows(X, problem.labels, problem.weights, X[:0], problem.seed), None
    columns = np.arange(problem.X.shape[1]) if places is None else places
    soft = labelled(rows)
    student = _Student(rows.values(columns, soft), soft)
    n_swaps = min(2 * problem.k, _MOST_SWAPS) if 1 < problem.k < len(columns) else 0
    for step in range(problem.k + n_swaps):
        if step >= problem.k:
            student.drop_earliest()
        gains = student.gains() * problem.discounts(student.chosen)
        gains[student.chosen] = -1
        student.add(int(gains.argmax()))
    return np.array(student.chosen)


class _Student:
    """A softmax model of the columns chosen so far."""

    def __init__(self, X: Floats, soft: SoftLabels) -> None:
        # A row for each column, and a last one for the bias. Single precision doubles the speed.
        self._design = np.vstack([(X - X.mean(axis=0)).T, np.ones(len(X))], dtype=np.float32)
        self._squares = np.square(self._design)
        self._targets, self._costs = soft.probabilities, _STUDENT_C * soft.weights
        self._planes = np.zeros((soft.probabilities.shape[1], 1))
        self.chosen: list[int] = []

    def add(self, column: int) -> None:
        self.chosen.append(column)
        self._refit(np.insert(self._planes, -1, 0, axis=1))

    def drop_earliest(self) -> None:
        del self.chosen[0]
        self._refit(self._planes[:, 1:])

    def gains(self) -> Floats:
        """How far one Newton step on each column would lower the loss.

        The step is along the part of the column that the chosen ones do not explain. The classes'
        curvatures are taken to weigh the rows alike, so that one regression serves them all.
        """
        used = self._design[[*self.chosen, -1]]
        believed = softmax(self._planes @ used, axis=0)
        errors = (self._targets.T - believed) * self._costs
        curvatures = believed * (1 - believed) * self._costs + 1e-12
        emphasis = (curvatures.sum(axis=0) / curvatures.sum()).astype(np.float32)
        products = np.vstack([errors, used * emphasis], dtype=np.float32) @ self._design.T
        slopes, covariances = np.split(products, [len(errors)])
        among = covariances[:, [*self.chosen, -1]] + _STUDENT_RIDGE * np.eye(len(used))
        explained = (covariances * (np.linalg.inv(among) @ covariances)).sum(axis=0)
        variances = (self._squares @ emphasis - explained).clip(min=0)
        gains = np.square(slopes) / (np.outer(curvatures.sum(axis=1), variances) + 1)
        return np.asarray(gains.sum(axis=0)[:-1])

    def _refit(self, start: Floats) -> None:
        X = self._design[self.chosen].T
        self._planes = fit_softmax(X, self._targets, self._costs, _STUDENT_STEPS, start)

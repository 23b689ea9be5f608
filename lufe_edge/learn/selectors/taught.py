"""Selecting the columns with which a softmax model best learns real and synthetic rows."""

import numpy as np
from scipy.special import softmax

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.selectors.filters import SelectionProblem
from lufe_edge.learn.softmax import fit_softmax
from lufe_edge.learn.teaching import Sight, SoftLabels, StudentRows

_C = 5.0
_STEPS = 5  # after each change of columns; the model goes on from where it was
_MOST_SWAPS = 12
_RIDGE = 1e-3


def taught(problem: SelectionProblem) -> Ints:
    """By the answers of a teacher that sees every column."""
    return _select(problem, "all")


def untaught(problem: SelectionProblem) -> Ints:
    """The control: the same synthetic rows, with their parents' labels."""
    return _select(problem, "none")


def _select(problem: SelectionProblem, sight: Sight) -> Ints:
    """Adds k columns. Then it swaps the earliest, which were chosen with least knowledge."""
    rows, places = problem.student_rows, problem.places
    if rows is None:
        X = problem.scaled
        rows, places = StudentRows(X, problem.labels, problem.weights, X[:0], problem.seed), None
    columns = np.arange(problem.X.shape[1]) if places is None else places
    soft = rows.labelled_by(sight, columns)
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
        self._targets, self._costs = soft.probabilities, _C * soft.weights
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
        among = covariances[:, [*self.chosen, -1]] + _RIDGE * np.eye(len(used))
        explained = (covariances * (np.linalg.inv(among) @ covariances)).sum(axis=0)
        variances = (self._squares @ emphasis - explained).clip(min=0)
        gains = np.square(slopes) / (np.outer(curvatures.sum(axis=1), variances) + 1)
        return np.asarray(gains.sum(axis=0)[:-1])

    def _refit(self, start: Floats) -> None:
        X = self._design[self.chosen].T
        self._planes = fit_softmax(X, self._targets, self._costs, _STEPS, start)

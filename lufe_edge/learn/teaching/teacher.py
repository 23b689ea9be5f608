"""The teacher: three models that err in different ways, and the mean of their scores."""

import numpy as np
from scipy.linalg import solve
from scipy.special import softmax
from sklearn.tree import ExtraTreeClassifier

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import rbf, sample_rows
from lufe_edge.learn.softmax import fit_softmax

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

"""A few RBF centres, and a width for each input, moved to where they predict a value best."""

import math

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.softmax import descend
from lufe_edge.training.fitting.centres import (
    CENTRE_STEP,
    WIDTH_PULL,
    Centres,
    CentreSettings,
    k_means,
)
from lufe_edge.training.fitting.moving_kernel import MovingKernel

# An input's width is also its resolution, which the linear term needs even if the kernel does not.
_WIDTH_RANGE = (-5, 3)
_MOST_WORK = 50_000_000  # kernel values in one descent; rows are given up first, then steps
_FEWEST_ROWS = 4000


def learn_centres(
    X: Floats, targets: Floats, count: int, smoothing: CentreSettings, steps: int, seed: int
) -> Centres:
    """Start from k-means, then descend on the error of a ridge regression over the kernel."""
    start = k_means(X, min(count, len(X)), np.random.default_rng(seed))
    steps = math.ceil(steps * smoothing.patience / 3)  # each is worth several of a classifier's
    rows = sample_rows(len(X), max(_FEWEST_ROWS, _MOST_WORK // (steps * len(start))))
    steps = min(steps, math.ceil(_MOST_WORK / (len(start) * (len(rows) + len(start)))))
    network = _Network(X[rows], targets[rows], smoothing)
    flat = np.append(np.zeros(X.shape[1]), start / CENTRE_STEP)
    gammas, places = network.unpack(descend(network.loss, flat, steps))
    return Centres(places, np.sqrt(gammas))


class _Network:
    """The loss, as a function of the log widths and the centres.

    The weights are solved for at every step (Golub and Pereyra's variable projection).
    """

    def __init__(self, X: Floats, targets: Floats, smoothing: CentreSettings) -> None:
        self._kernel, self._smoothing = MovingKernel(X, smoothing.C), smoothing
        self._linear, self._targets = np.vstack([X.T, np.ones(len(X))]), targets
        self._k = X.shape[1]

    def unpack(self, flat: Floats) -> tuple[Floats, Floats]:
        gammas = self._smoothing.gamma / self._k * np.exp(flat[: self._k].clip(*_WIDTH_RANGE))
        return gammas, flat[self._k :].reshape(-1, self._k) * CENTRE_STEP

    def loss(self, flat: Floats) -> tuple[float, Floats]:
        log_widths, kernel = flat[: self._k], self._kernel.at(*self.unpack(flat))
        count, n_rows = kernel.values.shape
        terms = np.vstack([kernel.values, self._linear])
        penalty = np.eye(len(terms)) / self._smoothing.C
        penalty[:count, :count] = kernel.penalty
        weights = np.linalg.solve(terms @ terms.T + penalty, terms @ self._targets)
        errors = weights @ terms - self._targets
        # By its log, so that the pull on the widths counts the same however small the noise is.
        squares = float(errors @ errors + weights @ penalty @ weights) + np.finfo(float).eps
        by_width, by_place = self._kernel.gradient(
            kernel, weights[None, :count], errors[None].astype(np.float32)
        )
        by_width *= log_widths == log_widths.clip(*_WIDTH_RANGE)
        pull = WIDTH_PULL / n_rows * log_widths
        gradient = np.append(by_width / squares + pull, by_place * CENTRE_STEP / squares)
        return (math.log(squares) + pull @ log_widths) / 2, gradient

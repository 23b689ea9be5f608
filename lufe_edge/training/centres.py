"""A few RBF centres, and a width for each input, moved to where they answer best."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.linalg import cholesky, solve_triangular

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.softmax import Targets, count_classes, cross_entropy, descend
from lufe_edge.model.scorers.rbf import squared_distances

RIDGE = 1 / 30
"""Added to the kernel's diagonal in the penalty. It stops large weights that cancel, which would
not survive rounding."""

_NEGLIGIBLE = -30  # exp of anything lower is slow, and changes nothing


@dataclass(frozen=True)
class Placed:
    """The kernel `exp(-sum(gammas * (row - place)**2))` for some places and widths."""

    gammas: Floats
    places: Floats
    values: NDArray[np.float32]  # centres x rows
    penalty: Floats  # w @ penalty @ w is a score's norm in the kernel's own space, over C


class MovingKernel:
    def __init__(self, X: Floats, C: float) -> None:
        # Every squared distance is one product with these, once `at` has filled in each row's
        # weighted length. Single precision doubles the speed.
        self._powers = np.vstack([X.T, np.ones((2, len(X)))]).astype(np.float32)
        self._squares = np.square(self._powers[:-2])
        self._C = C

    def at(self, gammas: Floats, places: Floats) -> Placed:
        count, k = places.shape
        pulls = places * gammas
        lengths = (pulls * places).sum(axis=1)
        self._powers[k] = gammas.astype(np.float32) @ self._squares
        terms = np.empty((count, k + 2), np.float32)
        terms[:, :k], terms[:, k], terms[:, -1] = 2 * pulls, -1, -lengths
        values = terms @ self._powers
        np.exp(np.maximum(values, _NEGLIGIBLE, out=values), out=values)
        among = np.exp(np.maximum(2 * pulls @ places.T - lengths - lengths[:, None], _NEGLIGIBLE))
        among.flat[:: count + 1] += RIDGE
        return Placed(gammas, places, values, among / self._C)

    def gradient(
        self, kernel: Placed, weights: Floats, errors: NDArray[Any]
    ) -> tuple[Floats, Floats]:
        """Of a loss plus half the penalty, by the log of each gamma and by each place.

        `weights` is scores x centres, and `errors` the loss's gradient by the scores of each row.
        """
        gammas, places = kernel.gammas, kernel.places
        count, k = places.shape
        shares = weights.astype(np.float32).T @ errors
        shares *= kernel.values
        moments = (shares @ self._powers.T).astype(float)
        first, mass = moments[:, :k], moments[:, -1:]
        second = self._squares @ (np.ones(count, np.float32) @ shares)
        by_place = 2 * gammas * (first - mass * places)
        by_width = -gammas * (second + (places * (mass * places - 2 * first)).sum(axis=0))
        pairs = weights.T @ weights * kernel.penalty
        apart = pairs.sum(axis=1)[:, None] * places - pairs @ places
        return by_width - gammas * (apart * places).sum(axis=0), by_place - 2 * gammas * apart


# A few RBF centres, and a width for each input, moved to where they classify best.


WIDTH_PULL = 2.0  # holds each log width near its start
_WIDTH_RANGE = (-12, 3)
CENTRE_STEP, _WEIGHT_STEP = 3.0, 15.0  # the optimiser's units, which even out the curvature
_JITTERED_ROWS = 1500
_MOST_WORK = 100_000_000  # kernel values in one descent; rows are given up first, then steps
_FEWEST_ROWS = 4000


@dataclass(frozen=True)
class CentreSettings:
    """How smooth a function the centres are learnt for."""

    gamma: float  # the starting one, times the number of inputs
    C: float
    jitter: float = 0  # noise added to copies of the rows, against each class's own spread
    patience: int = 1  # multiplies the optimiser's steps; stopping early smooths too


@dataclass(frozen=True)
class Centres:
    places: Floats  # centres x inputs, in the units of the rows
    scales: Floats  # the kernel is exp(-|(row - place) * scales|**2)


def learn_centres(
    X: Floats,
    targets: Targets,
    weights: Floats,
    count: int,
    smoothing: CentreSettings,
    steps: int,
    seed: int,
) -> Centres:
    """Start from k-means in each class, then descend on the loss of a softmax over the kernel."""
    rng = np.random.default_rng(seed)
    labels = targets if targets.ndim == 1 else _likeliest(targets)
    start = _class_clusters(X, labels, weights, count, rng)
    steps *= smoothing.patience
    rows = sample_rows(len(X), max(_FEWEST_ROWS, _MOST_WORK // (steps * len(start))))
    X, targets, weights = X[rows], targets[rows], weights[rows]
    if smoothing.jitter:
        X, copies = _jittered(X, labels[rows], smoothing.jitter, rng)
        targets, weights = np.concatenate([targets] * copies), np.tile(weights / copies, copies)
    network = _Network(X, targets, weights, len(start), smoothing)
    steps = min(steps, math.ceil(_MOST_WORK / (len(start) * (len(X) + len(start)))))
    log_widths, places, _, _ = network.unpack(descend(network.loss, network.pack(start), steps))
    return Centres(places, np.sqrt(network.gammas(log_widths)))


class _Network:
    """The loss, as a function of one flat vector: log widths, centres, weights and biases."""

    def __init__(
        self, X: Floats, targets: Targets, weights: Floats, count: int, smoothing: CentreSettings
    ) -> None:
        self._kernel = MovingKernel(X, smoothing.C)
        self._weights = weights.astype(np.float32)
        self._cross_entropy = cross_entropy(targets, self._weights)
        self._count, self._smoothing = count, smoothing
        self._k, self._n_classes = X.shape[1], count_classes(targets)

    def pack(self, places: Floats) -> Floats:
        rest = np.zeros(self._n_classes * (self._count + 1))
        return np.concatenate([np.zeros(self._k), places.ravel() / CENTRE_STEP, rest])

    def unpack(self, flat: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        k, end = self._k, self._k * (self._count + 1)
        return (
            flat[:k],
            flat[k:end].reshape(self._count, -1) * CENTRE_STEP,
            flat[end : -self._n_classes].reshape(-1, self._count) * _WEIGHT_STEP,
            flat[-self._n_classes :],
        )

    def gammas(self, log_widths: Floats) -> Floats:
        return np.asarray(self._smoothing.gamma / self._k * np.exp(log_widths.clip(*_WIDTH_RANGE)))

    def loss(self, flat: Floats) -> tuple[float, Floats]:
        log_widths, places, weights, biases = self.unpack(flat)
        kernel = self._kernel.at(self.gammas(log_widths), places)
        scores = weights.astype(np.float32) @ kernel.values + biases.astype(np.float32)[:, None]
        loss, errors = self._cross_entropy(scores)
        penalty = (weights.T @ weights * kernel.penalty).sum()
        loss += (penalty + WIDTH_PULL * log_widths @ log_widths) / 2
        by_width, by_place = self._kernel.gradient(kernel, weights, errors)
        gradient = (
            by_width + WIDTH_PULL * log_widths,
            by_place.ravel() * CENTRE_STEP,
            (errors @ kernel.values.T + weights @ kernel.penalty).ravel() * _WEIGHT_STEP,
            errors.sum(axis=1),
        )
        total = float(self._weights.sum())
        return loss / total, np.concatenate(gradient) / total


def _likeliest(probabilities: Floats) -> Ints:
    """Each row's class, counted from 0 among the classes that are some row's likeliest."""
    return np.unique(probabilities.argmax(axis=1), return_inverse=True)[1]


def _class_clusters(
    X: Floats, labels: Ints, weights: Floats, count: int, rng: np.random.Generator
) -> Floats:
    if count <= labels.max():
        return _k_means(class_means(X, labels), count, rng)
    sizes, claim = np.bincount(labels), np.sqrt(np.bincount(labels, weights))
    shares = np.ones_like(sizes)
    for _ in range(min(count, len(X)) - len(sizes)):
        shares[np.argmax(claim / shares * (shares < sizes))] += 1
    return np.vstack([_k_means(X[labels == c], share, rng) for c, share in enumerate(shares)])


def _k_means(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A few of Lloyd's rounds. The descent does the rest."""
    start = X[rng.choice(len(X), count, replace=False)]
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which stays where it is
        return np.asarray(kmeans2(X, start, iter=8, minit="matrix")[0])


def _jittered(
    X: Floats, labels: Ints, jitter: float, rng: np.random.Generator
) -> tuple[Floats, int]:
    """Noisy copies of X, one after another, and how many there are."""
    copies = math.ceil(_JITTERED_ROWS / len(X))
    spread = (X - class_means(X, labels)[labels]).std(axis=0)
    noise = rng.normal(0, jitter * spread, (copies * len(X), X.shape[1]))
    return np.tile(X, (copies, 1)) + noise, copies


# A few RBF centres, and a width for each input, moved to where they predict a value best.


# An input's width is also its resolution, which the linear term needs even if the kernel does not.
_VALUE_WIDTH_RANGE = (-5, 3)
_MOST_VALUE_WORK = 50_000_000  # kernel values in one descent; rows are given up first, then steps


def learn_value_centres(
    X: Floats, targets: Floats, count: int, smoothing: CentreSettings, steps: int, seed: int
) -> Centres:
    """Start from k-means, then descend on the error of a ridge regression over the kernel."""
    start = _k_means(X, min(count, len(X)), np.random.default_rng(seed))
    steps = math.ceil(steps * smoothing.patience / 3)  # each is worth several of a classifier's
    rows = sample_rows(len(X), max(_FEWEST_ROWS, _MOST_VALUE_WORK // (steps * len(start))))
    steps = min(steps, math.ceil(_MOST_VALUE_WORK / (len(start) * (len(rows) + len(start)))))
    network = _RidgeNetwork(X[rows], targets[rows], smoothing)
    flat = np.append(np.zeros(X.shape[1]), start / CENTRE_STEP)
    gammas, places = network.unpack(descend(network.loss, flat, steps))
    return Centres(places, np.sqrt(gammas))


class _RidgeNetwork:
    """The loss, as a function of the log widths and the centres.

    The weights are solved for at every step (Golub and Pereyra's variable projection).
    """

    def __init__(self, X: Floats, targets: Floats, smoothing: CentreSettings) -> None:
        self._kernel, self._smoothing = MovingKernel(X, smoothing.C), smoothing
        self._linear, self._targets = np.vstack([X.T, np.ones(len(X))]), targets
        self._k = X.shape[1]

    def unpack(self, flat: Floats) -> tuple[Floats, Floats]:
        gammas = self._smoothing.gamma / self._k * np.exp(flat[: self._k].clip(*_VALUE_WIDTH_RANGE))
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
        by_width *= log_widths == log_widths.clip(*_VALUE_WIDTH_RANGE)
        pull = WIDTH_PULL / n_rows * log_widths
        gradient = np.append(by_width / squares + pull, by_place * CENTRE_STEP / squares)
        return (math.log(squares) + pull @ log_widths) / 2, gradient


# What a model's weights multiply, in the form that a linear learner should be given.


@dataclass(frozen=True)
class WhitenedBasis:
    """Centred, and turned so that a linear learner's penalty is the kernel's own norm."""

    X: Floats
    root: Floats
    mean: Floats

    @classmethod
    def of(cls, basis: Floats, centres: Floats | None) -> Self:
        """`basis` holds each row's kernel value at each of `centres`, then any scaled inputs."""
        root = np.eye(basis.shape[1])
        if centres is not None:
            among = np.exp(-squared_distances(centres, centres).clip(min=0))
            kernel = np.s_[: len(centres), : len(centres)]
            root[kernel] = cholesky(among + RIDGE * root[kernel], lower=True)
        whitened = solve_triangular(root, basis.T, lower=True).T
        mean = whitened.mean(axis=0)
        return cls(whitened - mean, root, mean)

    def restore(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        """Weights and biases that were learnt on `X`, as they apply to the basis itself."""
        restored = solve_triangular(self.root, weights.T, lower=True, trans="T").T
        return restored, biases - weights @ self.mean

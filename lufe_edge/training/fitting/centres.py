"""A few RBF centres, and a width for each input, moved to where they classify best."""

import math
from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.softmax import Targets, count_classes, cross_entropy, descend
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.fitting.moving_kernel import MovingKernel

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
        return k_means(class_means(X, labels), count, rng)
    sizes, claim = np.bincount(labels), np.sqrt(np.bincount(labels, weights))
    shares = np.ones_like(sizes)
    for _ in range(min(count, len(X)) - len(sizes)):
        shares[np.argmax(claim / shares * (shares < sizes))] += 1
    return np.vstack([k_means(X[labels == c], share, rng) for c, share in enumerate(shares)])


def k_means(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A few of Lloyd's rounds. The descent does the rest."""
    means = X[rng.choice(len(X), count, replace=False)]
    for _ in range(8):
        members = squared_distances(X, means).argmin(axis=1) == np.arange(count)[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        means = np.where(sizes > 0, members @ X / sizes.clip(min=1), means)
    return means


def _jittered(
    X: Floats, labels: Ints, jitter: float, rng: np.random.Generator
) -> tuple[Floats, int]:
    """Noisy copies of X, one after another, and how many there are."""
    copies = math.ceil(_JITTERED_ROWS / len(X))
    spread = (X - class_means(X, labels)[labels]).std(axis=0)
    noise = rng.normal(0, jitter * spread, (copies * len(X), X.shape[1]))
    return np.tile(X, (copies, 1)) + noise, copies

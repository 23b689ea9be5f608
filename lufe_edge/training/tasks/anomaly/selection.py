"""Which features would show a fault, when no fault has been seen."""

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model import Signal
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.fitting.clusters import fit_clusters

SELECTORS = ("steady", "contrast")

_MODES = 16  # the centres round which steadiness is judged
_NOISE = 0.05  # variance that no other feature can explain, so that near copies still rank
_GLARING = 6  # spreads; a fault that lies further off is no easier to find
_SIGNAL_ASPECTS = ("spread", "band", "shape")


def rank(selector: str, X: Floats, is_normal: Bools, first: Ints, k: int, seed: int) -> Ints:
    """The columns `first`, then those that are most telling beside the ones already chosen.

    `steady` favours a column that hardly moves within each way of being normal, since a small
    change stands out in it. `contrast` favours one in which the known faults lie far from normal.
    """
    normal = X[is_normal]
    spread = normal.std(axis=0)
    X = (X - normal.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    normal, faults = X[is_normal], X[~is_normal]
    modes = fit_clusters(normal, _MODES, seed)
    if selector == "contrast" and len(faults):
        nearest = modes.centres[squared_distances(faults, modes.centres).argmin(axis=1)]
        apart = np.abs(faults - nearest) * modes.weights
        return _greedy(X, np.square(apart.clip(max=_GLARING)).mean(axis=0), first[:0], k)
    return _greedy(normal, modes.weights, first, k)


def watchable(signal: Signal) -> Bools:
    """The features that describe a machine's state: strength, spectrum and shape over a window.

    Levels change with the mounting, and parts of a window with where it happens to begin.
    """
    return np.array(
        [
            feature.aspect in _SIGNAL_ASPECTS and not feature.part and len(feature.tracks[0]) == 1
            for feature in signal.features
        ]
    )


def strengths(signal: Signal) -> Bools:
    """Each channel's spread on a logarithmic scale. Most faults change it, so it comes first."""
    return watchable(signal) & [feature.statistic == "log_std" for feature in signal.features]


def _greedy(X: Floats, merit: Floats, first: Ints, k: int) -> Ints:
    """By merit, times the spread that the columns chosen so far leave unexplained."""
    X = (X - X.mean(axis=0)) / np.sqrt(len(X))
    unexplained = np.square(X).sum(axis=0)
    whole = unexplained + _NOISE
    factor = np.zeros((min(k, X.shape[1]), X.shape[1]))
    waiting = np.zeros(X.shape[1], bool)
    waiting[first] = True
    chosen: list[int] = []
    for step in range(len(factor)):
        gain = merit * np.sqrt(unexplained.clip(min=0) / whole)
        gain[chosen] = -1
        chosen.append(best := int(np.where(waiting | ~waiting.any(), gain, -1).argmax()))
        waiting[best] = False
        shared = X[:, best] @ X - factor[:, best] @ factor
        factor[step] = shared / np.sqrt(unexplained[best].clip(min=0) + _NOISE)
        unexplained = unexplained - factor[step] ** 2
    return np.array(chosen)

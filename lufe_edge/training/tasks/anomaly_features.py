"""Which features would show a fault, when no fault has been seen."""

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.selectors import Discounts, no_discounts
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.clusters import fit_clusters

SELECTORS = ("steady", "contrast")

_MODES = 16  # the centres round which steadiness is judged
_NOISE = 0.05  # variance that no other feature can explain, so that near copies still rank
_GLARING = 4  # usual distances; a fault that lies further off is hardly easier to find
_ROWS_COMPARED, _MOST_SHOWING, _LEAST_GAIN = 128, 8, 0.01


def rank(
    selector: str,
    X: Floats,
    is_normal: Bools,
    first: Ints,
    k: int,
    seed: int,
    discounts: Discounts = no_discounts,
) -> Ints:
    """The columns `first`, then those that are most telling beside the ones already chosen.

    `steady` favours a column that hardly moves within each way of being normal, since a small
    change stands out in it. `contrast` begins instead with the columns that show the known faults.
    """
    spread = X[is_normal].std(axis=0)
    X = (X - X[is_normal].mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    normal, faults = X[is_normal], X[~is_normal]
    modes = fit_clusters(normal, _MODES, seed)
    residuals = normal - modes.centres[squared_distances(normal, modes.centres).argmin(axis=1)]
    # Two sensors that follow the same modes still check each other, unless their noise agrees too.
    variation = np.vstack([normal, residuals * modes.weights])
    if selector != "contrast" or not len(faults) or len(normal) < 2:
        return _greedy(variation, modes.weights, first, k, discounts)
    showing = _showing_faults(normal * modes.weights, faults * modes.weights, min(k, _MOST_SHOWING))
    ranking = _greedy(variation, modes.weights, showing, k, discounts)
    return np.concatenate([showing, ranking[len(showing) :]])


def in_turn(still: Ints, ranking: Ints) -> Ints:
    """A still column, then one that varies, and so on: neither kind can crowd the other out."""
    varying = ranking[~np.isin(ranking, still)]
    turns = np.concatenate([np.arange(len(still)), np.arange(len(varying))])
    return np.asarray(np.concatenate([still, varying])[np.argsort(turns, kind="stable")])


def _showing_faults(normal: Floats, faults: Floats, most: int) -> Ints:
    """Adds whichever column best sets the faults further from normal rows than other normal rows.

    It stops once no column helps, and leaves the other places for faults that are yet unknown.
    """
    known, probes, faults = (
        rows[sample_rows(len(rows), _ROWS_COMPARED)] for rows in (normal[::2], normal[1::2], faults)
    )
    tested = np.vstack([probes, faults])
    distances = np.zeros((len(tested), len(known)))

    def with_column(column: int) -> Floats:
        return np.asarray(distances + np.abs(tested[:, column, None] - known[:, column]))

    def contrast(column: int) -> float:
        usual, faulty = np.split(with_column(column).min(axis=1), [len(probes)])
        return float(np.mean(np.tanh(faulty / (_GLARING * usual.mean() + 1e-9))))

    chosen: list[int] = []
    reached = 0.0
    while len(chosen) < min(most, normal.shape[1]):
        found = {each: contrast(each) for each in range(normal.shape[1]) if each not in chosen}
        if found[best := max(found, key=found.__getitem__)] <= reached + _LEAST_GAIN:
            break
        distances, reached = with_column(best), found[best]
        chosen.append(best)
    return np.array(chosen, np.int64)


def _greedy(X: Floats, merit: Floats, first: Ints, k: int, discounts: Discounts) -> Ints:
    """By merit, times the spread that the columns chosen so far leave unexplained."""
    X = (X - X.mean(axis=0)) / np.sqrt(len(X))
    unexplained = np.square(X).sum(axis=0)
    whole = unexplained + _NOISE
    factor = np.zeros((min(k, X.shape[1]), X.shape[1]))
    waiting = np.zeros(X.shape[1], bool)
    waiting[first] = True
    chosen: list[int] = []
    for step in range(len(factor)):
        gain = merit * np.sqrt(unexplained.clip(min=0) / whole) * discounts(chosen)
        gain[chosen] = -1
        chosen.append(best := int(np.where(waiting | ~waiting.any(), gain, -1).argmax()))
        waiting[best] = False
        shared = X[:, best] @ X - factor[:, best] @ factor
        factor[step] = shared / np.sqrt(unexplained[best].clip(min=0) + _NOISE)
        unexplained = unexplained - factor[step] ** 2
    return np.array(chosen)

"""Which channels to keep, when the product can carry only a few."""

import warnings
from collections.abc import Collection

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lufe_edge.data import Table
from lufe_edge.learn import rank_features
from lufe_edge.model import Signal
from lufe_edge.training.rows import Rows, folds, folds_in_order
from lufe_edge.training.scaling import fit_scaling

_FOLDS = 4
_MOST_ROWS = 3000


def choose_channels(windows: Table, signal: Signal, count: int, k: int, seed: int) -> set[int]:
    """Add, one at a time, the channel with which k features validate best under a quick learner."""
    assert windows.labels is not None
    rows = Rows.of(windows, tuple(np.unique(windows.labels).tolist())).sample(_MOST_ROWS, seed)
    everything = np.arange(len(windows.names))
    splits = []
    for train, unseen in folds(rows, _FOLDS, 0, seed) or folds_in_order(
        rows, _FOLDS, signal.overlapping
    ):
        scaling = fit_scaling(train.values(everything), train.labels)
        splits.append([(scaling.apply(r.values(everything)), r.labels) for r in (train, unseen)])
    reads = {
        column: feature.channels
        for column, feature in enumerate(signal.features)
        if windows.names[column] not in windows.privileged
    }

    def correct(channels: Collection[int]) -> int:
        columns = np.array([column for column, read in reads.items() if read.issubset(channels)])
        total = 0
        for (X, y), (unseen_X, unseen_y) in splits:
            best = columns[rank_features("forward", X[:, columns], y, k)[:k]]
            with warnings.catch_warnings(action="ignore"):  # of classes with a single row
                learner = LinearDiscriminantAnalysis("lsqr", shrinkage=0.05).fit(X[:, best], y)
            total += int(np.sum(learner.predict(unseen_X[:, best]) == unseen_y))
        return total

    chosen: set[int] = set()
    candidates = set().union(*reads.values())
    while len(chosen) < min(count, len(candidates)):
        chosen.add(max(sorted(candidates - chosen), key=lambda more: correct({*chosen, more})))
    return chosen

"""Which channels to keep, when the product can carry only a few."""

from collections.abc import Collection

import numpy as np

from lufe_edge.model import Signal
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.scaling import fit_scaling
from lufe_edge.training.tasks import Task

_FOLDS = 4
_MOST_ROWS = 3000


def choose_channels(
    windows: Examples, task: Task, signal: Signal, count: int, k: int, seed: int
) -> set[int]:
    """Add, one at a time, the channel with which k features validate best under a quick learner."""
    windows = windows.sample(_MOST_ROWS, seed)
    table, splitter = windows.table, windows.splitter
    everything = np.arange(len(table.names))
    folds = splitter.folds(_FOLDS, seed) or splitter.folds_in_order(_FOLDS, signal.overlapping)
    splits = []
    for train, test in map(windows.split, folds):
        scaling = fit_scaling(train.values(everything), train.splitter.strata)
        X, test_X = (scaling.apply(side.values(everything)) for side in (train, test))
        splits.append((X, train, test_X, test))
    reads = {
        column: feature.channels
        for column, feature in enumerate(signal.features)
        if table.names[column] not in table.privileged
    }

    def score(channels: Collection[int]) -> float:
        columns = np.array([column for column, read in reads.items() if read.issubset(channels)])
        return sum(
            task.quick_score(X[:, columns], train, test_X[:, columns], test, k)
            for X, train, test_X, test in splits
        )

    chosen = set(signal.needed_channels)
    candidates = set().union(*reads.values())
    while len(chosen) < min(count, len(candidates)):
        chosen.add(max(sorted(candidates - chosen), key=lambda more: score({*chosen, more})))
    return chosen

"""Many classes from two-class scores, by the same rules as the device."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal

import numpy as np

from lufe_edge.arrays import Floats, Ints

Layout = Literal["ovo", "ovr"]
LAYOUTS: tuple[Layout, ...] = ("ovo", "ovr")


def subproblems(
    labels: Ints, n_classes: int, layout: Layout
) -> Iterator[tuple[Ints | slice, Floats]]:
    """For each score, the rows it is trained on and their signs. Two classes have one score."""
    if n_classes == 2 or layout == "ovr":
        for positive in [1] if n_classes == 2 else range(n_classes):
            yield slice(None), np.where(labels == positive, 1.0, -1.0)
        return
    for first, second in combinations(range(n_classes), 2):
        rows = np.flatnonzero((labels == first) | (labels == second))
        yield rows, np.where(labels[rows] == second, 1.0, -1.0)


def support(scores: Floats, n_classes: int, layout: Layout) -> Floats:
    """Each class's score (one against the rest) or votes (pairs). The first largest one wins."""
    if n_classes > 2 and layout == "ovr":
        return scores
    first, second = np.eye(n_classes)[np.array(np.triu_indices(n_classes, 1))]
    return np.asarray((scores > 0) @ second + (scores <= 0) @ first)


def class_means(values: Floats, labels: Ints) -> Floats:
    members = labels == np.arange(labels.max() + 1)[:, None]
    return np.asarray(members @ values / members.sum(axis=1, keepdims=True).clip(min=1))

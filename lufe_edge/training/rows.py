"""Labelled rows, and the ways to split them that keep a group on one side."""

import math
import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table

_HELD_OUT_PARTS = 5
_MOST_REPEATS = 4


@dataclass(frozen=True)
class Rows:
    table: Table
    labels: Ints  # indices into the classes; -1 for a label that training did not see
    n_classes: int

    @classmethod
    def of(cls, table: Table, classes: tuple[str, ...]) -> Self:
        assert table.labels is not None
        number = {name: index for index, name in enumerate(classes)}
        labels = np.array([number.get(label, -1) for label in table.labels.tolist()])
        return cls(table, labels, len(classes))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=self.n_classes)

    @property
    def n_groups(self) -> int:
        return 0 if self.table.groups is None else len(np.unique(self.table.groups))

    def values(self, columns: Ints) -> Floats:
        # One memory order, because the order of a sum would otherwise change the model's hash.
        return np.ascontiguousarray(self.table.dense(columns))

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.table.take(rows), self.labels[rows], self.n_classes)

    def weights(self, balanced: bool) -> Floats:
        """Each row's share of the score, with a mean of 1."""
        if not balanced:
            return np.ones(len(self))
        _, places, counts = np.unique(self.labels, return_inverse=True, return_counts=True)
        return np.asarray(len(self) / (len(counts) * counts[places]))

    def sample(self, at_most: int, seed: int) -> Self:
        """About this many rows, in the classes' proportions, except that small classes stay."""
        if len(self) <= at_most:
            return self
        quota = np.maximum(self.counts * at_most / len(self), at_most / (10 * self.n_classes))
        place = _places_in_class(self.labels, np.random.default_rng(seed))
        return self.take(place < np.maximum(quota, 2)[self.labels])


Split = tuple[Rows, Rows]
"""Rows to train on, and rows to judge by."""


def hold_out(rows: Rows, seed: int) -> Split | None:
    """About a fifth of the rows, or None if any such part takes all but one class with it."""
    splits = _splits(rows, _HELD_OUT_PARTS, seed, by_group=rows.n_groups > 0)
    return max(splits, key=lambda split: _classes_shared(*split), default=None)


def folds(rows: Rows, n_folds: int, verdicts: int, seed: int) -> list[Split]:
    """Folds by group; none if the groups allow none. Few ungrouped rows are dealt repeatedly."""
    if rows.n_groups:
        return _splits(rows, n_folds, seed, by_group=True)
    repeats = min(_MOST_REPEATS, max(1, math.ceil(verdicts / len(rows))))
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    return [split for each in seeds for split in _splits(rows, n_folds, each, by_group=False)]


def folds_in_order(rows: Rows, n_folds: int, gap: int) -> list[Split]:
    """Runs of neighbouring rows: the nearest thing to groups, where there are too few of them.

    `gap` rows are dropped at each cut, so that windows which overlap are never on both sides.
    """
    part, kept = blocks_with_gaps(
        _places_in_class(rows.labels, None), rows.counts[rows.labels], n_folds, gap
    )
    return _usable(rows.take(kept), part[kept])


def blocks_with_gaps(
    place: Ints, length: Ints, n_blocks: Ints | int, gap: int
) -> tuple[Ints, Bools]:
    """The block of each place in a run of some length, and whether it lies clear of the gaps."""
    block, later = ((place + step) * n_blocks // (length + gap) for step in (0, gap))
    return block, block == later


def _splits(rows: Rows, n_parts: int, seed: int, *, by_group: bool) -> list[Split]:
    part = np.zeros(len(rows), np.int64)
    if not by_group:
        shuffled = _places_in_class(rows.labels, np.random.default_rng(seed))
        part[np.lexsort((shuffled, rows.labels))] = np.arange(len(rows)) % n_parts
    elif (n_parts := min(n_parts, rows.n_groups, int(rows.counts.max()))) > 1:
        dealer = StratifiedGroupKFold(n_parts, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
            for number, (_, inside) in enumerate(
                dealer.split(part, rows.labels, rows.table.groups)
            ):
                part[inside] = number
    return _usable(rows, part)


def _usable(rows: Rows, part: Ints) -> list[Split]:
    splits = [(rows.take(part != number), rows.take(part == number)) for number in np.unique(part)]
    return [
        (train, unseen)
        for train, unseen in splits
        if np.count_nonzero(train.counts) > 1 and _classes_shared(train, unseen)
    ]


def _classes_shared(train: Rows, unseen: Rows) -> int:
    return int(np.count_nonzero(train.counts * unseen.counts))


def _places_in_class(labels: Ints, shuffler: np.random.Generator | None) -> Ints:
    places = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        places[members if shuffler is None else shuffler.permutation(members)] = range(len(members))
    return places

"""Dividing rows into those to train on and those to test on. Nothing here knows about classes."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table

_HELD_OUT_PARTS = 5
_MOST_REPEATS = 4
_MOST_GROUPS_BALANCED = 2000  # more even out by themselves, and are slow to place one by one
_MOST_GROUPS_OF_ONE_STRATUM = 200


class Fold(NamedTuple):
    """Row numbers, in rising order."""

    train: Ints
    test: Ints


@dataclass(frozen=True)
class Splitter:
    """Keeps each group on one side, and gives both sides their share of each stratum.

    A stratum is a class, or a band of a continuous target. Where there are several, a fold is
    returned only if it trains on two of them and tests on one that it trains on.
    """

    strata: Ints  # of each row, counted from 0
    n_strata: int
    groups: Ints | None
    timeline: Floats | None = None  # see `Table.timeline`

    @classmethod
    def of(cls, table: Table, strata: Ints | None = None, n_strata: int | None = None) -> Self:
        """`n_strata` is needed only if this table may lack the last of them."""
        strata = np.zeros(len(table), np.int64) if strata is None else strata
        return cls(strata, n_strata or int(strata.max(initial=0)) + 1, table.groups, table.timeline)

    def __len__(self) -> int:
        return len(self.strata)

    @property
    def n_groups(self) -> int:
        return 0 if self.groups is None else len(np.unique(self.groups))

    def take(self, rows: Ints | Bools) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        timeline = None if self.timeline is None else self.timeline[rows]
        return replace(self, strata=self.strata[rows], groups=groups, timeline=timeline)

    def hold_out(self, seed: int) -> Fold | None:
        """About a fifth of the rows to test on, with as many strata as possible on both sides."""
        return max(self.folds(_HELD_OUT_PARTS, seed), key=self._strata_shared, default=None)

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Up to `count` folds that test on different rows; none if the groups allow none."""
        deal = self._deal_rows if self.groups is None else self._deal_groups
        return self._usable(np.arange(len(self)), deal(count, seed))

    def repeated_folds(self, count: int, seed: int, tested_rows: int) -> list[Fold]:
        """Few rows are dealt again, until about `tested_rows` have been tested."""
        if 0 < self.n_groups <= 2 * count:
            return self.folds(count, seed)
        repeats = min(_MOST_REPEATS, max(1, math.ceil(tested_rows / len(self))))
        seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
        deals = [self.folds(count, each) for each in seeds]
        if self.groups is None:
            return [fold for deal in deals for fold in deal]
        folds: dict[bytes, Fold] = {}
        for each, deal in zip(seeds, deals, strict=True):
            # Balancing deals groups of unequal sizes alike, whatever the seed.
            if folds and all(fold.test.tobytes() in folds for fold in deal):
                deal = self._usable(np.arange(len(self)), self._deal_groups_at_random(count, each))
            folds |= {fold.test.tobytes(): fold for fold in deal}
        return list(folds.values())

    def folds_in_order(self, count: int, gap: int) -> list[Fold]:
        """Runs of neighbouring rows: the nearest thing to groups, where there are too few of them.

        `gap` rows are dropped at each cut, so that windows which overlap are never on both sides.
        """
        part, kept = blocks_with_gaps(self._places(None), self._counts()[self.strata], count, gap)
        return self._usable(np.flatnonzero(kept), part[kept])

    def sample(self, at_most: int, seed: int) -> Ints:
        """About this many rows, in the strata's proportions, except that small strata stay."""
        if len(self) <= at_most:
            return np.arange(len(self))
        quota = np.maximum(self._counts() * at_most / len(self), at_most / (10 * self.n_strata))
        places = self._places(np.random.default_rng(seed))
        return np.flatnonzero(places < np.maximum(quota, 2)[self.strata])

    def exact_sample(self, count: int, seed: int) -> Ints:
        """Just this many rows, in the strata's proportions. The samples of one seed nest."""
        turn = self._places(np.random.default_rng(seed)) / self._counts()[self.strata]
        return np.sort(np.argsort(turn, kind="stable")[:count])

    def _deal_rows(self, count: int, seed: int) -> Ints:
        part = np.empty(len(self), np.int64)
        shuffled = self._places(np.random.default_rng(seed))
        part[np.lexsort((shuffled, self.strata))] = np.arange(len(self)) % count
        return part

    def _deal_groups_at_random(self, count: int, seed: int) -> Ints:
        assert self.groups is not None
        _, firsts, places = np.unique(self.groups, return_index=True, return_inverse=True)
        return self.take(firsts)._deal_rows(count, seed)[places]

    def _deal_groups(self, count: int, seed: int) -> Ints:
        most = _MOST_GROUPS_BALANCED if self.n_strata > 1 else _MOST_GROUPS_OF_ONE_STRATUM
        if self.n_groups > most:
            return self._deal_groups_at_random(count, seed)
        part = np.zeros(len(self), np.int64)
        # With more folds than any stratum has groups, each would test what it trained on least.
        in_groups = np.bincount(np.unique(np.array([self.strata, self.groups]), axis=1)[0])
        if (count := min(count, int(in_groups.max()))) > 1:
            dealer = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small strata
                for number, (_, inside) in enumerate(dealer.split(part, self.strata, self.groups)):
                    part[inside] = number
        return part

    def _usable(self, rows: Ints, part: Ints) -> list[Fold]:
        folds = [self._fold(rows[part != each], rows[part == each]) for each in np.unique(part)]
        return [
            fold
            for fold in folds
            if np.count_nonzero(self._counts(fold.train)) >= min(2, self.n_strata)
            and self._strata_shared(fold)
        ]

    def _fold(self, train: Ints, test: Ints) -> Fold:
        """The gaps come out of the training side, so that every row can be tested."""
        if self.timeline is None:
            return Fold(train, test)
        tested, times = np.sort(self.timeline[test]), self.timeline[train]
        clear = np.searchsorted(tested, times - 1) == np.searchsorted(tested, times + 1)
        return Fold(train[clear], test)

    def _strata_shared(self, fold: Fold) -> int:
        return int(np.count_nonzero(self._counts(fold.train) * self._counts(fold.test)))

    def _counts(self, rows: Ints | None = None) -> Ints:
        strata = self.strata if rows is None else self.strata[rows]
        return np.bincount(strata, minlength=self.n_strata)

    def _places(self, shuffler: np.random.Generator | None) -> Ints:
        """Each row's place among those of its stratum."""
        places = np.empty(len(self), np.int64)
        for stratum in np.unique(self.strata):
            rows = np.flatnonzero(self.strata == stratum)
            places[rows if shuffler is None else shuffler.permutation(rows)] = range(len(rows))
        return places


def blocks_with_gaps(
    place: Ints, length: Ints, n_blocks: Ints | int, gap: int
) -> tuple[Ints, Bools]:
    """The block of each place in a run of some length, and whether it lies clear of the gaps."""
    block, later = ((place + step) * n_blocks // (length + gap) for step in (0, gap))
    return block, block == later

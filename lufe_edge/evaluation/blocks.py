"""Cutting a log into blocks of time that say little about one another."""

from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints

_REACHES_IN_A_BLOCK = 8
_MOST_BLOCKS = 50
_BLOCKS_OF_SHORT_RUNS = 20
_FEWEST_BLOCKS = 10
_PARTS_OF_A_LONE_BLOCK = 5  # one for each fold
_LONE_SHARE = 0.8
_GAPS_IN_A_BLOCK = 5


@dataclass(frozen=True)
class Blocks:
    numbers: Ints  # of each row's block
    gaps: Ints  # for each row, how many of its neighbours must not be on the other side

    @property
    def timeline(self) -> Floats:
        """See `Table.timeline`."""
        return np.cumsum(1 / (self.gaps + 0.5))


def time_blocks(starts: Bools, strata: Ints, reach: int, overlap: int) -> Blocks:
    """For rows in time order. `starts` marks where a run of one label or recording begins.

    The halves of a run share a label, and a model could match them by drift alone. So a run is
    cut only if it is much longer than the resemblance reaches, or if a stratum has no other.
    """
    n_rows = len(starts)
    length = max(_REACHES_IN_A_BLOCK * reach, n_rows / _MOST_BLOCKS)
    if starts.sum() == 1:
        length = min(length, n_rows // _FEWEST_BLOCKS)
    runs = _joined(starts, shortest=min(length, n_rows / _BLOCKS_OF_SHORT_RUNS))
    shortest = max(1, 2 * overlap)  # so that the gaps leave something to train on
    parts = np.bincount(runs) // max(int(length), shortest)
    # A stratum's only run is cut further below. In halves, a fold would train on too little of it.
    holds_lone = np.bincount(runs, np.isin(strata, lone_strata(runs, strata))) > 0
    parts[holds_lone & (parts < _PARTS_OF_A_LONE_BLOCK)] = 1
    numbers = _cut(runs, np.ones(n_rows, bool), parts)
    for stratum in lone_strata(numbers, strata):
        sizes = np.bincount(numbers, strata == stratum)
        parts = np.minimum(_PARTS_OF_A_LONE_BLOCK, (sizes + overlap) // shortest)
        numbers = _cut(numbers, strata == stratum, np.where(sizes == sizes.max(), parts, 1))
    gaps = np.minimum(reach, np.bincount(numbers) // _GAPS_IN_A_BLOCK).clip(min=overlap)
    return Blocks(numbers, gaps[numbers])


def lone_strata(groups: Ints, strata: Ints) -> list[int]:
    """Those that lie mostly in one group, so that they could not be both learnt and tested."""
    sizes = {each: np.bincount(groups[strata == each]) for each in np.unique(strata).tolist()}
    return [each for each, size in sizes.items() if size.max() > _LONE_SHARE * size.sum()]


def _joined(starts: Bools, shortest: float) -> Ints:
    """Numbers the runs, with short ones joined to those that follow. A long one stays alone."""
    edges = np.flatnonzero(np.append(starts, True))
    kept, last = np.zeros(len(starts), np.int64), 0
    for start, end in zip(edges[1:-1].tolist(), edges[2:].tolist(), strict=True):
        if start - last >= shortest or end - start >= shortest:
            kept[start], last = 1, start
    return np.cumsum(kept)


def _cut(blocks: Ints, counted: Bools, parts: Ints) -> Ints:
    """Each block in so many parts, which share its counted rows equally."""
    before: Ints = np.cumsum(counted) - counted
    sizes = np.bincount(blocks, counted).clip(min=1)[blocks]
    place = np.minimum(before - before[np.searchsorted(blocks, blocks)], sizes - 1)
    part = place * np.maximum(parts, 1)[blocks] // sizes
    return np.cumsum(np.append(0, (np.diff(blocks) != 0) | (np.diff(part) != 0)))

"""Readings that drift: how far that reaches, blocks that part it, and models that rest on it."""

import logging
from dataclasses import dataclass

import numpy as np
from scipy import fft, stats

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.words import quoted
from lufe_edge.evaluation.copies import telling_columns
from lufe_edge.model import Model
from lufe_edge.model.heads import Fields

_RESEMBLES = 0.3  # a rank correlation between neighbours
_FADED = 0.15
_FALSE_ALARMS = 0.002  # of tables with independent rows
_MOST_CELLS = 1_000_000
_FEWEST_ROWS_JUDGED = 2000
_DRIFT_BLOCKS = 8
_DRIFT_SHARE = 0.7  # of a column's variance within the strata

_REACHES_IN_A_BLOCK = 8
_MOST_BLOCKS = 50
_BLOCKS_OF_SHORT_RUNS = 20
_FEWEST_BLOCKS = 10
_PARTS_OF_A_LONE_BLOCK = 5  # one for each fold
_LONE_SHARE = 0.8
_GAPS_IN_A_BLOCK = 5


def time_order(table: Table, strata: Ints) -> tuple[Ints, int]:
    """The rows in order of time, and for how many rows they resemble each other: 0 if not at all.

    A clock may start again within a file, and a file may have been sorted or shuffled. So both
    the file's order and the clock's are tried, and the one with more resemblance is taken.
    """
    recordings = np.zeros(len(table)) if table.recordings is None else table.recordings
    orders = [np.argsort(recordings, kind="stable")]
    if table.times is not None:
        by_clock = np.lexsort((table.times, recordings))
        orders += [] if np.array_equal(by_clock, orders[0]) else [by_clock]
    columns = telling_columns(table)
    judged = max(_FEWEST_ROWS_JUDGED, _MOST_CELLS // max(1, len(columns)))
    reaches = [
        _reach(table.take(order[:judged]).dense(columns), strata[order[:judged]])
        for order in orders
    ]
    return orders[int(np.argmax(reaches))], max(reaches)


def drifts_slowly(values: Floats, strata: Ints) -> Bools:
    """The columns that, within a stratum, mostly move between one eighth of it and the next."""
    residuals = _residuals(values, strata)
    slow = np.zeros(values.shape[1])
    for rows in np.split(residuals, np.cumsum(np.bincount(strata))[:-1]):
        if len(rows) >= 4 * _DRIFT_BLOCKS:
            slow += sum(b.sum(axis=0) ** 2 / len(b) for b in np.array_split(rows, _DRIFT_BLOCKS))
    return np.asarray(slow > _DRIFT_SHARE * len(values))


def _reach(values: Floats, strata: Ints) -> int:
    residuals = _residuals(values, strata)
    products = residuals[1:] * residuals[:-1]
    # Many columns may each show too little to be sure of, so their mean is tested too.
    alike = _beyond_chance(products)
    if not alike.any():
        if not _beyond_chance(products.mean(axis=1, keepdims=True)).all():
            return 0
        alike = products.mean(axis=0) > _RESEMBLES
    spectrum = fft.rfft(residuals[:, alike], 2 * len(residuals), axis=0)
    correlation = fft.irfft(abs(spectrum) ** 2, axis=0)[: len(residuals)] / len(residuals)
    return int((correlation < _FADED).argmax(axis=0).max())


def _beyond_chance(products: Floats) -> Bools:
    """Scaled by the products' own spread, the test holds for columns that are mostly zero too."""
    total, spread = products.sum(axis=0), np.sqrt((products**2).sum(axis=0))
    sure = total > stats.norm.isf(_FALSE_ALARMS / max(1, products.shape[1])) * spread
    return np.asarray(sure & (total > _RESEMBLES * len(products)))


def _residuals(values: Floats, strata: Ints) -> Floats:
    """Ranks within each stratum in turn, with a mean of 0 and a variance of 1.

    Rows that are merely sorted by stratum then look as independent as they are.
    """
    parts = []
    for stratum in np.unique(strata):
        ranks = stats.rankdata(np.nan_to_num(values[strata == stratum], nan=np.inf), axis=0)
        parts.append((ranks - ranks.mean(axis=0)) / len(ranks))
    residuals = np.vstack(parts)
    spread = residuals.std(axis=0)
    return np.asarray(residuals / np.where(spread > 0, spread, 1))


@dataclass(frozen=True)
class Blocks:
    """A log cut into stretches of time that say little about one another."""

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


# Whether a model's answers come from one input that drifts.


log = logging.getLogger(__name__)

_MOST_INPUTS_TRIED = 8
_SAME = 0.9  # of the answers


def warn_of_drifting_input(model: Model, table: Table) -> None:
    """`table` is what the model was trained on: rows, or a signal's samples, in the file's order.

    Classes that were recorded one after another differ in whatever drifted meanwhile, such as a
    room's temperature. No split of that log can show that the next day's will differ otherwise.
    """
    if table.labels is None or model.front.is_triggered:  # a stilled input would change the events
        return
    values = table.dense(np.array([table.names.index(name) for name in model.inputs]))
    drifting = np.flatnonzero(drifts_slowly(values, np.unique(table.labels, False, True)[1]))
    if not 0 < len(drifting) <= _MOST_INPUTS_TRIED:
        return
    starts, usual = table.starts(), np.nanmedian(values, axis=0)

    def answers(rows: Floats) -> Fields:
        return model.answer(rows, starts).fields

    real = answers(values)
    for place in drifting.tolist():
        is_it = np.arange(len(usual)) == place
        alone, without = (
            model.head.agreement(real, answers(np.where(kept, values, usual)))
            for kept in (is_it, ~is_it)
        )
        if without < _SAME <= alone:
            log.warning(
                f"The model rests on {quoted(model.inputs[place])}, which drifts slowly, so it may "
                "have learnt when each class was recorded. Record the classes in turns, on "
                "different days, or leave that column out with --ignore"
            )

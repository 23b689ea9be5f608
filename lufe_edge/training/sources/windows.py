"""Raw samples as a source: the host computes every window feature, the chip only those selected."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS
from lufe_edge.progress import Progress
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Narrow
from lufe_edge.training.scaling import fit_scaling
from lufe_edge.training.sources.bank import whole_bank
from lufe_edge.training.sources.copies import Copier
from lufe_edge.training.sources.cutting import Windowing
from lufe_edge.training.sources.recordings import check_recordings, like_training
from lufe_edge.training.tasks import TASKS, Task

log = logging.getLogger(__name__)

_USUAL_CELLS, _MOST_CELLS = 12_000_000, 100_000_000  # windows x features of the bank


def window_table(samples: Table, bank: Signal, names: tuple[str, ...]) -> Table:
    """One row for each window. A feature that reads a privileged channel is privileged."""
    ends = _ends(samples, bank)
    return replace(
        replace(samples, stretches=np.cumsum(samples.starts())).take(ends),
        names=names,
        values=bank.computed_at(converted(samples, bank), ends).astype(np.float64),
        ends=ends,
        privileged=features_reading(samples.privileged, bank, names),
        roles=replace(samples.roles, full_width=()),
    )


def converted(samples: Table, bank: Signal) -> Ints:
    """As the device holds them: integers, with the gaps bridged."""
    return bank.samples(samples.dense(), samples.starts())[0]


def features_reading(
    channels: frozenset[str], signal: Signal, names: tuple[str, ...]
) -> frozenset[str]:
    return frozenset(
        name
        for name, feature in zip(names, signal.features, strict=True)
        if any(signal.channels[channel] in channels for channel in feature.channels)
    )


def _ends(samples: Table, bank: Signal) -> Ints:
    """Of every window; or if they are too many to hold, of some from every recording."""
    starts, width = samples.starts(), len(bank.features)
    ends = bank.last_rows(starts)
    if (stride := -(-len(ends) * width // _USUAL_CELLS)) > 1:
        runs = np.cumsum(starts)[ends]
        kept = ends[(np.arange(len(ends)) - np.searchsorted(runs, runs)) % stride == 0]
        if len(kept) < len(ends):
            log.info(f"To save memory, {len(kept):,} of the {len(ends):,} windows are used")
        ends = kept
    if len(ends) * width > _MOST_CELLS:
        raise LufeError(
            f"{len(ends):,} windows of {width:,} features pass the limit of {_MOST_CELLS:,} values",
            "Use fewer recordings, or leave out some channels with --ignore",
        )
    return ends


# Which channels to keep, when the product can carry only a few.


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


# From a table of samples to a signal model.


_USUAL_K = 16  # at which channels are compared, when the user leaves k open


@dataclass(frozen=True)
class WindowedSamples:
    """Samples as a table of window features, which the search can select from."""

    bank: Signal
    names: tuple[str, ...]  # of the bank's features
    samples: Table  # whose rows the windows' `ends` count
    table: Table
    test: Table | None
    copier: Copier
    narrow: Narrow | None  # where --max-channels leaves some channels out

    def front_of(self, model: Model) -> Signal:
        return self.bank.keeping([self.names.index(name) for name in model.features])

    def windows_of(self, others: Table) -> Table:
        """The same features of other samples, cut by a sliding window."""
        others = like_training(others, self.bank.rate, resample=False)
        check_recordings(others, self.bank.window, needs_every_label=False)
        return window_table(others, self.bank, self.names)


def windowed(
    samples: Table,
    options: TrainingOptions,
    windowing: Windowing,
    progress: Progress,
    test: Table | None = None,
) -> WindowedSamples:
    """The samples are at `options.rate` already, if that is known."""
    if len(samples.names) > MAX_CHANNELS:
        raise LufeError(
            f"{samples.source} has {len(samples.names):,} channels; the limit is {MAX_CHANNELS}",
            "If each line is a whole window, give --channels. If its rows are features already, "
            "drop --window. Or leave some out with --ignore",
        )
    windowing.check(samples)
    progress("Computing window features", 0, 1)
    named_at = options.rate if options.like is None else options.like.rate
    bank, names = whole_bank(samples, windowing.window, windowing.hop, named_at)
    wanted = _with_still_levels(TASKS[options.task].candidates(bank), bank, samples.still)
    bank = bank.replace(rate=options.rate, features=[*compress(bank.features, wanted)])
    names = tuple(compress(names, wanted))
    bank = windowing.front(bank)
    cut = windowing.cut(samples, bank)
    table = window_table(cut, bank, names)
    copier = Copier.of(bank, converted(cut, bank), options.seed)
    if options.wants_copies:
        copier = copier.copying(table, partial(windowing.retakes, samples, bank, options.seed))
    if test is not None:
        windowing.check(test, needs_every_label=False)
        test = windowing.cut(test, bank)
        copier, test = copier.knowing(window_table(test, bank, names), converted(test, bank))

    selectable = [name for name in samples.names if name not in samples.privileged]
    limit = min(windowing.max_channels or MAX_CHANNELS, len(selectable))

    def narrow(seen: Examples, task: Task) -> frozenset[str]:
        progress("Choosing channels", 0, 1)
        kept = choose_channels(seen, task, bank, limit, options.k or _USUAL_K, options.seed)
        dropped = frozenset(name for index, name in enumerate(bank.channels) if index not in kept)
        return features_reading(dropped, bank, names)

    is_limited = limit < len(selectable)
    return WindowedSamples(bank, names, cut, table, test, copier, narrow if is_limited else None)


def _with_still_levels(wanted: Bools, bank: Signal, still: tuple[str, ...]) -> list[bool]:
    """Of a channel that never moves, the level says all that there is to say."""
    places = {bank.channels.index(name) for name in still}
    return [
        (feature.statistic, feature.part, len(feature.channels)) == ("mean", None, 1)
        if feature.channels & places
        else is_wanted
        for feature, is_wanted in zip(bank.features, wanted.tolist(), strict=True)
    ]


def unlabelled_windows(samples: Table, windowing: Windowing, like: WindowedSamples) -> Table:
    """A feature is NaN if it reads a privileged channel that has no reading in its window."""
    windowing.check(samples, needs_every_label=False)
    cut = windowing.cut(samples, like.bank)
    table = window_table(cut, like.bank, like.names)
    ends = np.asarray(table.ends)
    for channel in cut.privileged & set(cut.names):
        is_read = ~np.isnan(cut.dense()[:, cut.names.index(channel)])
        read_before = np.append(0, np.cumsum(is_read))
        is_unread = read_before[ends + 1] == read_before[ends + 1 - like.bank.window]
        unknown = features_reading(frozenset([channel]), like.bank, like.names)
        table.values[np.ix_(is_unread, [name in unknown for name in like.names])] = np.nan
    return table

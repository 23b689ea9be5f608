"""Raw samples as a source: the host computes every window feature, the chip only those selected."""

import logging
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost.window import needs
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Front, Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS, WindowFeature
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import EFFORTS, Effort
from lufe_edge.training.scaling import fit_scaling
from lufe_edge.training.sources.bank import whole_bank
from lufe_edge.training.sources.base import Featured, FeatureSource, Judge, Needs, Prices
from lufe_edge.training.sources.copies import TRIALS, Copier
from lufe_edge.training.sources.cutting import Cutting, Windowing
from lufe_edge.training.sources.recordings import at_one_rate, like_training
from lufe_edge.training.sources.specimens import Specimens

log = logging.getLogger(__name__)

_USUAL_CELLS, _MOST_CELLS = 12_000_000, 100_000_000  # windows x features of the bank
_CHANNEL_FOLDS, _CHANNEL_ROWS = 4, 3000  # on which channels are compared
_STEADY_ASPECTS = ("spread", "band", "shape")

# A signal has thousands of columns, and copies multiply its rows, so each model costs more to try.
# Its bank has done much of what a kernel would do, so the saving is mostly in RBF models.
_EFFORTS = {
    "quick": replace(EFFORTS["quick"], centre_counts=(16,), steps=40, knee_rows=150),
    "normal": replace(
        EFFORTS["normal"],
        feature_counts=(1, 2, 4, 8, 16, 24, 32, 48),
        centre_counts=(16, 32),
        settings=2,
        steps=60,
        tested_rows=200,
        rbf_features=range(4, 17),
        knee_rows=150,
    ),
    "thorough": replace(EFFORTS["thorough"], settings=4, steps=150, tested_rows=600),
}


@dataclass(frozen=True, kw_only=True)
class Windows(FeatureSource):
    bank: Signal
    windowing: Windowing
    samples: Table  # whose rows the training windows' `ends` count
    copier: Copier
    is_resampled: bool  # whether the user set the rate, which other readings must then have

    is_made: ClassVar[bool] = True

    @classmethod
    def of(
        cls, samples: Table, cutting: Cutting | None, options: Options, needs: Needs
    ) -> Featured:
        """With no `cutting`, each recording is one window."""
        samples, rate = at_one_rate(samples, options.rate)
        windowing = (cutting or Windowing.of_examples(samples)).settled(samples)
        if len(samples.names) > MAX_CHANNELS:
            raise LufeError(
                f"{samples.source} has {len(samples.names):,} channels; the limit is "
                f"{MAX_CHANNELS}",
                "If each line is a whole window, give --channels. If its rows are features "
                "already, drop --window. Or leave some out with --ignore",
            )
        windowing.check(samples)
        named_at = rate if options.like is None else options.like.front.sample_rate
        bank, names = whole_bank(samples, windowing.window, windowing.hop, named_at)
        wanted = _wanted(bank, samples.still, steady=needs.steady)
        bank = windowing.front(bank.replace(rate=rate, features=[*compress(bank.features, wanted)]))
        cut = windowing.cut(samples, bank)
        table = window_table(cut, bank, tuple(compress(names, wanted)))
        copier = Copier.of(bank, converted(cut, bank), options.seed)
        if needs.copies:
            copier = copier.copying(table, partial(windowing.retakes, samples, bank, options.seed))
        source = cls(
            names=table.names,
            privileged=table.privileged,
            bank=bank,
            windowing=windowing,
            samples=cut,
            copier=copier,
            is_resampled=options.rate is not None,
        )
        return Featured(source, table, samples)

    def including(self, readings: Table) -> Featured:
        readings = like_training(readings, self.bank.rate, resample=self.is_resampled)
        self.windowing.check(readings, needs_every_label=False)
        cut = self.windowing.cut(readings, self.bank)
        table = _with_gaps(window_table(cut, self.bank, self.names), cut, self.bank)
        copier, table = self.copier.knowing(table, converted(cut, self.bank))
        return Featured(replace(self, copier=copier), table, readings)

    def effort(self, name: str) -> Effort:
        return _EFFORTS[name]

    def chosen_on(self, rows: Examples, judge: Judge) -> Self:
        channels, limit = self.bank.channels, self.windowing.max_channels
        if limit is None or limit >= len(set(channels) - self.samples.privileged):
            return self
        kept = self._best_channels(rows.sample(_CHANNEL_ROWS, self.copier.seed), judge, limit)
        dropped = frozenset(name for place, name in enumerate(channels) if place not in kept)
        return replace(self, privileged=features_reading(dropped, self.bank, self.names))

    def fitted_to(self, rows: Examples) -> tuple[Self, Examples]:
        return self, self.copier.with_copies(rows)

    def changed(self, table: Table, columns: Ints) -> dict[str, Floats]:
        return {
            name: self.copier.changed(table, change, columns) for name, change in TRIALS.items()
        }

    def prices(self, *, guarded: bool) -> Prices:
        """A guard watches every channel that a model reads, which adds to the channel's price."""
        of = partial(needs, window=self.bank.window, hop=self.bank.hop)
        watched = self.bank.watching().watched if guarded else ()
        of_guard = [(feature.channels, of(feature)) for feature in watched]
        numbers: dict[Hashable, int] = {}
        costs: list[tuple[float, float, float]] = []
        cells = []
        for row, feature in enumerate(self.bank.features):
            found, channels = of(feature), feature.channels
            for more in (more for read, more in of_guard if read <= channels):
                found |= more
            for need, price in found.items():
                if numbers.setdefault(need, len(numbers)) == len(costs):
                    costs.append((price.code, price.state + price.stack, price.time))
                cells.append((row, numbers[need]))
        return Prices(csr_array((np.ones(len(cells)), np.transpose(cells))), np.array(costs))

    def front(self, columns: Ints) -> Signal:
        return self.bank.keeping(columns.tolist())

    def level_of(self, name: str) -> int | None:
        channel, features = self.bank.channels.index(name), enumerate(self.bank.features)
        return next(
            (place for place, each in features if channel in each.channels and _is_level(each)),
            None,
        )

    def strengths(self) -> Ints:
        """Each channel's spread, on a logarithmic scale."""
        return np.flatnonzero(
            [_is_steady(each) and each.statistic == "log_std" for each in self.bank.features]
        )

    def for_guard(self, readings: Table, front: Front) -> Table:
        return self.windowing.for_guard(readings, front, self.copier.seed)

    def specimens(self, model: Model, table: Table) -> Specimens:
        return Specimens.of(model, self.bank, self.samples, table)

    def _best_channels(self, windows: Examples, judge: Judge, count: int) -> set[int]:
        """Adds, one at a time, the channel with which a quick learner validates best."""
        splitter, everything = windows.splitter, np.arange(len(self.names))
        folds = splitter.folds(_CHANNEL_FOLDS, self.copier.seed) or splitter.folds_in_order(
            _CHANNEL_FOLDS, self.bank.overlapping
        )
        splits = []
        for train, test in map(windows.split, folds):
            scaling = fit_scaling(train.values(everything), train.splitter.strata)
            X, test_X = (scaling.apply(side.values(everything)) for side in (train, test))
            splits.append((X, train, test_X, test))
        reads = {
            column: feature.channels
            for column, feature in enumerate(self.bank.features)
            if self.names[column] not in self.privileged
        }

        def score(channels: Collection[int]) -> float:
            columns = np.array(
                [column for column, read in reads.items() if read.issubset(channels)]
            )
            return sum(
                judge(X[:, columns], train, test_X[:, columns], test)
                for X, train, test_X, test in splits
            )

        chosen, candidates = set(self.bank.needed_channels), set().union(*reads.values())
        while len(chosen) < min(count, len(candidates)):
            chosen.add(max(sorted(candidates - chosen), key=lambda more: score({*chosen, more})))
        return chosen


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


def _wanted(bank: Signal, still: tuple[str, ...], *, steady: bool) -> list[bool]:
    """Of a channel that never moves, the level says all that there is to say."""
    places = {bank.channels.index(name) for name in still}
    return [
        _is_level(each) if each.channels & places else not steady or _is_steady(each)
        for each in bank.features
    ]


def _is_level(feature: WindowFeature) -> bool:
    return (feature.statistic, feature.part, len(feature.channels)) == ("mean", None, 1)


def _is_steady(feature: WindowFeature) -> bool:
    """Levels change with the mounting, and parts of a window with where it happens to begin."""
    return feature.aspect in _STEADY_ASPECTS and not feature.part and len(feature.tracks[0]) == 1


def _with_gaps(windows: Table, samples: Table, bank: Signal) -> Table:
    """A feature is NaN if it reads a privileged channel that has no reading in its window."""
    ends = np.asarray(windows.ends)
    for channel in samples.privileged & set(samples.names):
        is_read = ~np.isnan(samples.dense()[:, samples.names.index(channel)])
        read_before = np.append(0, np.cumsum(is_read))
        is_unread = read_before[ends + 1] == read_before[ends + 1 - bank.window]
        unknown = features_reading(frozenset([channel]), bank, windows.names)
        windows.values[np.ix_(is_unread, [name in unknown for name in windows.names])] = np.nan
    return windows

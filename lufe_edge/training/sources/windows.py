"""Raw samples as a source: the host computes every window feature, the chip only those selected."""

import logging
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import compress
from typing import ClassVar, Self, cast

import numpy as np
from scipy.sparse import csr_array

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost.window import needs
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.model import Front, Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS, WindowFeature
from lufe_edge.training.examples import Examples, values_of
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import EFFORTS, Effort
from lufe_edge.training.sources.bank import whole_bank
from lufe_edge.training.sources.base import Featured, FeatureSource, Needs, Prices
from lufe_edge.training.sources.copies import (
    TRIALS,
    USUAL,
    Change,
    Copier,
    Copies,
    ends_of,
    to_copy,
    turned_stretches,
    with_copies,
)
from lufe_edge.training.sources.cutting import Cutting, Windowing
from lufe_edge.training.sources.kernels import COUNT, with_thresholds
from lufe_edge.training.sources.recordings import at_one_rate, like_training
from lufe_edge.training.sources.sensors import Judge, Sensors, three_axis_sensors
from lufe_edge.training.sources.specimens import Specimens

log = logging.getLogger(__name__)

_USUAL_CELLS, _MOST_CELLS = 12_000_000, 100_000_000  # windows x features of the bank
_KERNELS = {"quick": 300, "normal": 2000, "thorough": 4000}
_MANY_WINDOWS = 1500  # with more, fewer kernels are offered, to save memory and time
_FEW_KERNELS = 24  # where no labels choose among them, more would crowd out the spectrum
_STEADY_PERCENTS = range(20, 81)  # a count of rarer responses comes and goes
_TRIAL_ROWS, _TRIAL_COLUMNS, _TRIAL_FOLDS = 600, 500, 3  # on which warping is tried
_RIDGE_PER_FEATURE = 0.01
_STEADY_ASPECTS = ("spread", "band", "shape", "pattern")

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
        tested_rows=100,
        inner_folds=1,
        rbf_features=range(4, 17),
        knee_rows=150,
    ),
    "thorough": replace(EFFORTS["thorough"], settings=4, steps=150, tested_rows=600),
}


@dataclass(frozen=True, kw_only=True)
class Windows(FeatureSource):
    bank: Signal  # its counts have the threshold 0, until it is fitted to some rows
    windowing: Windowing
    samples: Table  # whose rows the training windows' `ends` count
    copier: Copier
    copies: Copies | None
    of_copies: Floats  # copies x the features that are the same in every fold
    max_channels: int | None
    is_resampled: bool  # whether the user set the rate, which other readings must then have
    trials: dict[str, Change]  # that a report tries on unseen windows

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
        change = _change(samples, options, needs)
        like = cast("Signal", options.like.front) if options.like else None
        bank, names = whole_bank(
            samples,
            windowing.window,
            windowing.hop,
            rate if like is None else like.rate,
            n_kernels=_FEW_KERNELS if needs.steady else _kernel_count(samples, windowing, options),
            seed=options.seed,
            like=like,
        )
        wanted = _wanted(bank, samples.still, needs)
        bank = windowing.front(bank.replace(rate=rate, features=[*compress(bank.features, wanted)]))
        cut = windowing.cut(samples, bank)
        table = window_table(cut, bank, tuple(compress(names, wanted)), needs.most_rows)
        source = cls(
            names=table.names,
            privileged=table.privileged,
            bank=bank,
            columns=samples.columns,
            max_sensors=options.max_sensors,
            seed=options.seed,
            windowing=windowing,
            samples=cut,
            copier=Copier.of(bank, converted(cut, bank), options.seed),
            copies=None,
            of_copies=np.empty((0, 0)),
            max_channels=options.max_channels,
            is_resampled=options.rate is not None,
            trials=_trials(samples, needs),
        )
        return Featured(source._copying(table, samples, change), table, samples)

    def _copying(self, windows: Table, samples: Table, change: Change) -> Self:
        if not any(change):
            return self
        owners, copier, n = to_copy(ends_of(windows), change), self.copier, self.bank.window
        copies = Copies(change, owners, owners)
        if (takes := self.windowing.retakes(samples, self.bank, self.seed, owners)) is not None:
            copies = copies._replace(sources=len(copier.samples) + np.arange(n - 1, len(takes), n))
            copier = copier.knowing(takes)
        return replace(self, copier=copier)._with(copies)

    def _with(self, copies: Copies) -> Self:
        fixed = self._bank_of(np.flatnonzero(~self._is_learnt))
        of_copies = self.copier.copied(fixed, copies, np.arange(len(copies.owners)))
        return replace(self, copies=copies, of_copies=of_copies)

    def including(self, readings: Table) -> Featured:
        readings = like_training(readings, self.bank.rate, resample=self.is_resampled)
        self.windowing.check(readings, needs_every_label=False)
        cut = self.windowing.cut(readings, self.bank)
        table = _with_gaps(window_table(cut, self.bank, self.names), cut, self.bank)
        table = replace(table, ends=ends_of(table) + len(self.copier.samples))
        copier = self.copier.knowing(converted(cut, self.bank))
        return Featured(replace(self, copier=copier), table, readings)

    def effort(self, name: str) -> Effort:
        return _EFFORTS[name]

    def ridge(self, k: int) -> float:
        """Among thousands, some fit the last errors by luck. A large ridge prefers sturdy ones."""
        return _RIDGE_PER_FEATURE * k

    def chosen_on(self, rows: Examples, judge: Judge) -> Self:
        source = super().chosen_on(rows, judge)
        if self.max_channels is not None:
            each: Sensors = {name: (name,) for name in self.bank.channels if name in self.columns}
            source = source.with_best(each, self.max_channels, rows, judge)
        if self.copies is not None and self.copies.change.warp:
            unwarped = self.copies._replace(change=self.copies.change._replace(warp=0))
            if source._does_better(unwarped, rows, judge):
                source = source._with(unwarped)
        return source

    @property
    def choices(self) -> Hashable:
        return super().choices, self.copies and self.copies.change

    def reads(self, column: int) -> frozenset[str]:
        return frozenset(self.bank.channels[each] for each in self.bank.features[column].channels)

    @property
    def always_read(self) -> frozenset[str]:
        return frozenset(self.bank.channels[each] for each in self.bank.needed_channels)

    def fitted_to(self, rows: Examples) -> tuple[Self, Examples]:
        """The kernels' thresholds come from these rows alone."""
        bank = with_thresholds(self.bank, self.copier.samples, ends_of(rows.table))
        fitted = replace(self, bank=bank)
        values = fitted.values(rows.table, np.arange(len(self.names)))
        rows = replace(rows, table=replace(rows.table, values=values))
        return fitted, with_copies(rows, self.copies, fitted._copied) if self.copies else rows

    def values(self, table: Table, columns: Ints) -> Floats:
        values, is_learnt = values_of(table, columns), self._is_learnt[columns]
        if is_learnt.any():
            counts = self._bank_of(columns[is_learnt])
            found = counts.computed_at(self.copier.samples, ends_of(table))
            values[:, is_learnt] = np.where(np.isnan(values[:, is_learnt]), np.nan, found)
        return values

    def changed(self, table: Table, columns: Ints) -> dict[str, Floats]:
        bank, ends = self._bank_of(columns), ends_of(table)
        return {name: self.copier.changed(bank, ends, each) for name, each in self.trials.items()}

    def prices(self, *, guarded: bool) -> Prices:
        """A guard watches every channel that a model reads, which adds to the channel's price."""
        numbers: dict[Hashable, int] = {}
        costs: list[tuple[float, float, float]] = []

        @cache
        def priced(feature: WindowFeature) -> tuple[int, set[int]]:
            """The numbers of its own work, and of what it may share."""
            found = needs(feature, self.bank.window, self.bank.hop)
            for need, price in found.items():
                if numbers.setdefault(need, len(numbers)) == len(costs):
                    costs.append((price.code, price.state + price.stack, price.time))
            return numbers[feature], {numbers[need] for need in found if need != feature}

        watched = self.bank.watching().watched if guarded else ()
        of_guard = [(each.channels, {priced(each)[0], *priced(each)[1]}) for each in watched]
        alike: dict[Hashable, WindowFeature] = {}  # a kernel's taps make no difference to its price
        cells = []
        for row, feature in enumerate(self.bank.features):
            kind = (
                (feature.statistic, feature.tracks, feature.kernel.spacing)
                if feature.kernel
                else row
            )
            own, shared = priced(first := alike.setdefault(kind, feature))
            if first is not feature:
                costs.append(costs[own])
                own = numbers[feature] = len(numbers)
            channels = feature.channels
            watching = (more for read, more in of_guard if read <= channels)
            cells += [(row, need) for need in shared.union([own], *watching)]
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
        usual = self.windowing.for_guard(readings, front, self.seed)
        if self.copies is None or not self.copies.change.turning:
            return usual
        return turned_stretches(usual, self.bank.window if front.is_continuous else None, self.seed)

    def specimens(self, model: Model, table: Table) -> Specimens:
        return Specimens.of(model, self.samples, table)

    @cached_property
    def _is_learnt(self) -> Bools:
        return np.array([each.statistic == COUNT for each in self.bank.features])

    def _bank_of(self, columns: Ints) -> Signal:
        features = tuple(self.bank.features[column] for column in columns)
        return self.bank.model_copy(update={"features": features})

    def _does_better(self, others: Copies, rows: Examples, judge: Judge) -> bool:
        """Whether a quick learner does clearly better with these copies than with its own."""
        fixed = np.flatnonzero(~self._is_learnt)
        places = np.flatnonzero(np.isin(fixed, self.selectable))
        places = places[sample_rows(len(places), _TRIAL_COLUMNS)]
        rows, bank = rows.sample(_TRIAL_ROWS, self.seed), self._bank_of(fixed[places])
        rows = replace(rows, table=replace(rows.table, values=rows.values(fixed[places])))
        folds = rows.splitter.folds(_TRIAL_FOLDS, self.seed)

        def score(features: Callable[[Ints], Floats]) -> float:
            enlarged = with_copies(rows, others, features)
            values, ends = enlarged.table.values, ends_of(enlarged.table)
            mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-9
            X, own = ((each - mean) / spread for each in (values, rows.table.values))
            kept = (np.flatnonzero(np.isin(ends, ends_of(rows.table)[f.train])) for f in folds)
            return sum(
                judge(X[train], enlarged.take(train), own[fold.test], rows.take(fold.test))
                for train, fold in zip(kept, folds, strict=True)
            )

        usual = score(lambda which: self.of_copies[np.ix_(which, places)])
        lead = score(partial(self.copier.copied, bank, others)) - usual
        standard_error = math.sqrt(max(1, len(rows) - usual))
        return lead > standard_error / 2  # less is as likely to be luck

    def _copied(self, which: Ints) -> Floats:
        assert self.copies is not None
        values, is_learnt = np.empty((len(which), len(self.names))), self._is_learnt
        values[:, ~is_learnt] = self.of_copies[which]
        if is_learnt.any():
            counts = self._bank_of(np.flatnonzero(is_learnt))
            values[:, is_learnt] = self.copier.copied(counts, self.copies, which)
        return values


def _kernel_count(samples: Table, windowing: Windowing, options: Options) -> int:
    n_windows = max(len(samples) // windowing.hop, _MANY_WINDOWS)
    return max(_KERNELS["quick"], _KERNELS[options.effort] * _MANY_WINDOWS // n_windows)


def _change(samples: Table, options: Options, needs: Needs) -> Change:
    """That copies get. Turning changes no task's answer, so every task can take it."""
    if options.any_orientation and not three_axis_sensors(samples.names):
        raise LufeError(
            f"--any-orientation turns three-axis sensors, and {samples.source} has none",
            "Name each one's channels alike but for an x, a y and a z, as in acc_x, acc_y, acc_z. "
            "If an axis was left out for being constant, name it with --keep",
        )
    usual = USUAL if needs.copies and not options.no_copies else Change()
    return usual._replace(turning=options.any_orientation)


def _trials(samples: Table, needs: Needs) -> dict[str, Change]:
    """The changes that should leave the task's answers as they are."""
    can_turn = bool(three_axis_sensors(samples.names))
    return {
        name: change
        for name, change in TRIALS.items()
        if (can_turn if change.turning else needs.copies)
    }


def window_table(
    samples: Table, bank: Signal, names: tuple[str, ...], most: int | None = None
) -> Table:
    """One row for each window. A feature that reads a privileged channel is privileged."""
    ends = _ends(samples, bank, most)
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


def _ends(samples: Table, bank: Signal, most: int | None) -> Ints:
    """Of every window; or if they are too many to hold, of some from every recording."""
    starts, width = samples.starts(), len(bank.features)
    ends = bank.last_rows(starts)
    if (stride := -(-len(ends) // (most or _USUAL_CELLS // width))) > 1:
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


def _wanted(bank: Signal, still: tuple[str, ...], needs: Needs) -> list[bool]:
    """Of a channel that never moves, the level says all that there is to say."""
    places = {bank.channels.index(name) for name in still}
    return [
        _is_level(each)
        if each.channels & places
        else (not needs.steady or _is_steady(each)) and (needs.fitting or each.statistic != COUNT)
        for each in bank.features
    ]


def _is_level(feature: WindowFeature) -> bool:
    return (feature.statistic, feature.part, len(feature.channels)) == ("mean", None, 1)


def _is_steady(feature: WindowFeature) -> bool:
    """Levels change with the mounting, and parts of a window with where it happens to begin."""
    if (
        feature.kernel
        and feature.statistic == COUNT
        and feature.kernel.percent not in _STEADY_PERCENTS
    ):
        return False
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

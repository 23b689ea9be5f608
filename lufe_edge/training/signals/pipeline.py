"""From a table of samples to a signal model."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from lufe_edge.arrays import Bools
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS
from lufe_edge.progress import Progress
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Narrow
from lufe_edge.training.pipeline import Keep, train_table
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.signals.bank import whole_bank
from lufe_edge.training.signals.channels import choose_channels
from lufe_edge.training.signals.copies import Copier
from lufe_edge.training.signals.rates import like_training
from lufe_edge.training.signals.recordings import check_recordings
from lufe_edge.training.signals.result import SignalResult, Specimens
from lufe_edge.training.signals.windowing import Windowing
from lufe_edge.training.signals.windows import converted, features_reading, window_table
from lufe_edge.training.tasks import TASKS, Task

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


def _unlabelled_windows(samples: Table, windowing: Windowing, like: WindowedSamples) -> Table:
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


def train_signal(
    samples: Table,
    options: TrainingOptions,
    windowing: Windowing,
    test: Table | None,
    unlabelled: Table | None,
    progress: Progress,
    keep: Keep | None = None,
) -> TrainingResult:
    windows = windowed(samples, options, windowing, progress, test)
    if unlabelled is not None:
        unlabelled = _unlabelled_windows(unlabelled, windowing, windows)

    def on_samples(model: Model) -> Model:
        return model.replace(columns=samples.columns, front=windows.front_of(model))

    search = partial(
        train_table,
        windows.table,
        options,
        test=windows.test,
        unlabelled=unlabelled,
        progress=progress,
        signal=windows.bank,
        copier=windows.copier,
    )
    result = search(narrow=windows.narrow, keep=keep and (lambda model: keep(on_samples(model))))
    model = on_samples(result.model)
    record = replace(SearchRecord.of(model), max_channels=windowing.max_channels)
    model = model.replace(training=model.training | {"search": record.as_json()})
    front = windows.front_of(model)
    signal = SignalResult(
        front,
        spare_channels=tuple(name for name in samples.names if name not in model.inputs),
        unlimited=None if windows.narrow is None else search().held_out,
        specimens=Specimens.of(model, front, windows.samples, windows.table),
    )
    return replace(result, model=model, signal=signal)

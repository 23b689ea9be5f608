"""From a table of samples to a signal model."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from lufe_edge.data import Table
from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.model import Model, Signal
from lufe_edge.model.signal import MAX_CHANNELS, MAX_WINDOW
from lufe_edge.progress import Progress, silent
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.pipeline import train_table
from lufe_edge.training.result import Evaluation, TrainingResult
from lufe_edge.training.signals.bank import whole_bank
from lufe_edge.training.signals.channels import choose_channels
from lufe_edge.training.signals.windows import features_reading, grouped, window_table

log = logging.getLogger(__name__)

_SHORTEST_RECORDING = 8
_USUAL_RATE = 200  # samples a second
_USUAL_K = 16  # at which channels are compared, when the user leaves k open


@dataclass(frozen=True)
class Windowing:
    window: int
    hop: int
    max_channels: int | None = None

    @classmethod
    def of(cls, window: int | None, hop: int | None, max_channels: int | None) -> Self | None:
        """From the user's flags: None for a table of features."""
        if window is None:
            if hop is not None or max_channels is not None:
                raise LufeError(
                    "--hop and --max-channels apply to raw samples", "Add --window, or drop them"
                )
            return None
        hop = window // 2 if hop is None else hop
        for flag, value, low, high in (
            ("--window", window, 2, MAX_WINDOW),
            ("--hop", hop, 1, window),
            ("--max-channels", max_channels, 1, MAX_CHANNELS),
        ):
            if value is not None and not low <= value <= high:
                raise LufeError(f"{flag} cannot be {value}", f"Give {low} to {high:,}")
        return cls(window, hop, max_channels)


@dataclass(frozen=True)
class SignalResult(TrainingResult):
    """Its rows are windows."""

    spare_channels: tuple[str, ...]  # that the model does not read
    unlimited: Evaluation | None  # the same search without --max-channels, on the same windows

    @property
    def samples_per_second(self) -> int:
        """At which even the sample that completes a window is dealt with before the next."""
        return int(1000 / self.fit.model.milliseconds)


def train_model(
    table: Table,
    options: TrainingOptions,
    windowing: Windowing | None = None,
    *,
    test: Table | None = None,
    progress: Progress = silent,
) -> TrainingResult:
    """With `windowing` the table's rows are samples; without, they are features already."""
    if windowing is not None:
        return _train_signal(table, options, windowing, test, progress)
    if table.groups is None and table.recording_column is not None:
        table = replace(table, groups=table.recordings)
    elif table.groups is None and _looks_like_recordings(table):
        log.info(
            "The rows come in runs of one label each. If they are raw samples, give --window: "
            "neighbours are near copies, and would flatter the accuracy"
        )
    return train_table(table, options, test=test, progress=progress)


def _looks_like_recordings(table: Table) -> bool:
    count = 0 if table.recordings is None else len(np.unique(table.recordings))
    return 1 < count == table.starts().sum() <= len(table) / _SHORTEST_RECORDING


def _train_signal(
    samples: Table,
    options: TrainingOptions,
    windowing: Windowing,
    test: Table | None,
    progress: Progress,
) -> SignalResult:
    if len(samples.names) > MAX_CHANNELS:
        raise LufeError(
            f"{samples.source} has {len(samples.names):,} channels; the limit is {MAX_CHANNELS}",
            "Leave some out with --ignore; if its rows are features already, drop --window",
        )
    progress("Computing window features", 0, 1)
    bank, names = whole_bank(samples, windowing.window, windowing.hop)
    windows = grouped(window_table(samples, bank, names), samples, bank)
    unseen = None if test is None else window_table(test, bank, names)
    selectable = [name for name in samples.names if name not in samples.privileged]
    limit = min(windowing.max_channels or MAX_CHANNELS, len(selectable))

    def narrow(seen: Table) -> Table:
        progress("Choosing channels", 0, 1)
        kept = choose_channels(seen, bank, limit, options.k or _USUAL_K, options.seed)
        dropped = frozenset(name for index, name in enumerate(bank.channels) if index not in kept)
        return replace(seen, privileged=features_reading(dropped, bank, names))

    limited = limit < len(selectable)
    search = partial(train_table, windows, test=unseen, progress=progress, signal=bank)
    result, options = _keeping_up(partial(search, narrow=narrow if limited else None), options)
    model = _on_samples(result.model, samples, bank, names)
    return SignalResult(
        **vars(replace(result, model=model)),
        spare_channels=tuple(name for name in samples.names if name not in model.inputs),
        unlimited=search(options).held_out if limited else None,
    )


def _keeping_up(
    search: Callable[[TrainingOptions], TrainingResult], options: TrainingOptions
) -> tuple[TrainingResult, TrainingOptions]:
    """A board that falls behind its sensors loses samples, so there is a usual limit on latency."""
    if options.board is not None and options.max_latency is None:
        brisk = replace(options, max_latency=1000 / _USUAL_RATE)
        with suppress(CheckFailed):  # the user's own flags come first
            result = search(brisk)
            log.info(
                f"Only models that keep up with {_USUAL_RATE} samples a second were tried. For "
                "another rate, give the time between samples as --max-latency"
            )
            return result, brisk
    return search(options), options


def _on_samples(model: Model, samples: Table, bank: Signal, names: tuple[str, ...]) -> Model:
    signal = bank.keeping([names.index(name) for name in model.features])
    return model.replace(columns=samples.columns, signal=signal)

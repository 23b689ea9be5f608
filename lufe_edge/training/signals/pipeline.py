"""From a table of samples to a signal model."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from lufe_edge.data import Table
from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.model import Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS, MAX_WINDOW
from lufe_edge.progress import Progress
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Narrow
from lufe_edge.training.pipeline import Keep, train_table
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.signals.bank import whole_bank
from lufe_edge.training.signals.channels import choose_channels
from lufe_edge.training.signals.windows import check_labels, features_reading, window_table
from lufe_edge.training.tasks import Scores, Task

log = logging.getLogger(__name__)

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

    @classmethod
    def like(cls, model: Model, max_channels: int | None = None) -> Self | None:
        """As the model's: None for a model of a table."""
        front = model.front
        return cls(front.window, front.hop, max_channels) if isinstance(front, Signal) else None


@dataclass(frozen=True)
class SignalResult(TrainingResult):
    """Its rows are windows."""

    spare_channels: tuple[str, ...]  # that the model does not read
    unlimited: Scores | None  # the same search without --max-channels, on the same windows

    @property
    def samples_per_second(self) -> int:
        """At which even the sample that completes a window is dealt with before the next."""
        return int(1000 / self.fit.model.milliseconds)


@dataclass(frozen=True)
class WindowedSamples:
    """Samples as a table of window features, which the search can select from."""

    bank: Signal
    names: tuple[str, ...]  # of the bank's features
    table: Table
    narrow: Narrow | None  # where --max-channels leaves some channels out


def windowed(
    samples: Table, options: TrainingOptions, windowing: Windowing, progress: Progress
) -> WindowedSamples:
    if len(samples.names) > MAX_CHANNELS:
        raise LufeError(
            f"{samples.source} has {len(samples.names):,} channels; the limit is {MAX_CHANNELS}",
            "If each line is a whole window, give --channels. If its rows are features already, "
            "drop --window. Or leave some out with --ignore",
        )
    progress("Computing window features", 0, 1)
    bank, names = whole_bank(samples, windowing.window, windowing.hop)
    table = window_table(samples, bank, names)
    check_labels(table, samples, bank)
    selectable = [name for name in samples.names if name not in samples.privileged]
    limit = min(windowing.max_channels or MAX_CHANNELS, len(selectable))

    def narrow(seen: Examples, task: Task) -> frozenset[str]:
        progress("Choosing channels", 0, 1)
        kept = choose_channels(seen, task, bank, limit, options.k or _USUAL_K, options.seed)
        dropped = frozenset(name for index, name in enumerate(bank.channels) if index not in kept)
        return features_reading(dropped, bank, names)

    return WindowedSamples(bank, names, table, narrow if limit < len(selectable) else None)


def train_signal(
    samples: Table,
    options: TrainingOptions,
    windowing: Windowing,
    test: Table | None,
    progress: Progress,
    keep: Keep | None = None,
) -> SignalResult:
    windows = windowed(samples, options, windowing, progress)
    bank, names = windows.bank, windows.names
    unseen = None if test is None else window_table(test, bank, names)
    search = partial(train_table, windows.table, test=unseen, progress=progress, signal=bank)
    keep_signal = keep and (lambda model: keep(_on_samples(model, samples, bank, names)))
    result, options = _keeping_up(partial(search, narrow=windows.narrow, keep=keep_signal), options)
    model = _on_samples(result.model, samples, bank, names)
    record = replace(SearchRecord.of(model), max_channels=windowing.max_channels)
    model = model.replace(training=model.training | {"search": record.as_json()})
    return SignalResult(
        **vars(replace(result, model=model)),
        spare_channels=tuple(name for name in samples.names if name not in model.inputs),
        unlimited=None if windows.narrow is None else search(options).held_out,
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
    return model.replace(columns=samples.columns, front=signal)

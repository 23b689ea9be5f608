"""Which source the flags, the data and any earlier model call for."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from lufe_edge.data import Table
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.model import Model
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.model.fronts.window import MAX_CHANNELS, MAX_WINDOW
from lufe_edge.training.options import AUTO, EventOptions, Options, SignalOptions, spelt
from lufe_edge.training.sources.base import Featured, FeatureSource, Needs
from lufe_edge.training.sources.cutting import Cutting, EventWindowing, Windowing
from lufe_edge.training.sources.sounds import Sounds, check_sound_flags
from lufe_edge.training.sources.trigger import EventRequest
from lufe_edge.training.sources.windows import Windows

log = logging.getLogger(__name__)

_SHORTEST_RECORDING = 8
_BY_FRONT: dict[str, Callable[[Any], Windowing]] = {
    "window": Windowing.of_front,
    "events": EventWindowing.of_front,
}


def featured(
    readings: Table, options: Options, needs: Needs, earlier: Model | None = None
) -> Featured:
    """The candidate features of these readings. Samples are cut as `earlier`'s were."""
    if readings.as_read.sound_rate:
        return Sounds.of(readings, options, needs)
    if holds_samples(readings, options, earlier):
        cutting = (
            cutting_of(options) if earlier is None else _BY_FRONT[earlier.front.kind](earlier.front)
        )
        return Windows.of(readings, cutting, options, needs)
    if readings.as_read.wav_bits and earlier is None:
        raise LufeError(
            f"{readings.source} holds sound, and a single sample says nothing of it",
            "Give --sound, if each file holds a word, a clap or another short sound. For one that "
            "goes on, give --window auto, or the number of samples for each answer, such as 256",
        )
    for name in options.given(SignalOptions):
        raise LufeError(f"{spelt(name)} applies to raw samples", "Add --window auto, or drop it")
    if _looks_like_recordings(readings):
        log.info(f"The rows come in runs of one label each. {_advice_on_signals(readings)}")
    return FeatureSource.of_columns(readings, options)


def holds_samples(readings: Table, options: Options, earlier: Model | None) -> bool:
    if earlier is not None:
        return earlier.front.keeps_samples
    is_asked = options.sound or options.events or options.window is not None
    return is_asked or readings.window is not None


def cutting_of(options: Options) -> Cutting | None:
    """By the flags alone, which it checks. None if they ask for no windows."""
    check_sound_flags(options)
    if isinstance(options.window, str) and options.window != AUTO:
        raise LufeError(
            f"--window cannot be {options.window!r}", "Give a number of samples, or auto"
        )
    check_ranges(
        ("--hop", options.hop if options.window == AUTO else None, 1, MAX_WINDOW),
        ("--max-channels", options.max_channels, 1, MAX_CHANNELS),
        ("--max-sensors", options.max_sensors, 1, MAX_INPUTS),
    )
    if options.events and options.hop is not None:
        raise LufeError("--hop does not apply to events, which get one answer each", "Leave it out")
    if options.events:
        return EventRequest.of(options)
    if options.given(EventOptions):
        raise LufeError("--trigger, --before and --rest apply to events", "Add --events")
    if options.window is None and (options.hop, options.max_channels) != (None, None):
        raise LufeError(
            "--hop and --max-channels apply to raw samples", "Add --window auto, or drop them"
        )
    return Windowing.of(options)


def _advice_on_signals(table: Table) -> str:
    samples = "If they are raw samples, give --window auto"
    windows = "If each line is a whole window, give --channels"
    if len(table.names) > MAX_CHANNELS:
        return windows
    return f"{samples}. {windows}" if len(table.names) >= 2 * _SHORTEST_RECORDING else samples


def _looks_like_recordings(table: Table) -> bool:
    if table.groups is not None or table.roles.recording is not None:
        return False
    count = 0 if table.recordings is None else len(np.unique(table.recordings))
    return 1 < count == table.starts().sum() <= len(table) / _SHORTEST_RECORDING

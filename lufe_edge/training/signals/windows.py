"""From a table of samples to a table of windows, grouped so that no split can leak."""

import logging
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import blocks_with_gaps
from lufe_edge.model import Signal

log = logging.getLogger(__name__)

MAX_CELLS = 100_000_000  # windows x features of the bank
_ENOUGH_RECORDINGS = 5  # of a class, so that each fold can have one


def window_table(samples: Table, signal: Signal, names: tuple[str, ...]) -> Table:
    """One row for each window. A feature that reads a privileged channel is privileged."""
    starts = samples.starts()
    _check_count(len(signal.last_rows(starts)), samples, signal)
    windows = signal.windows(samples.dense(), starts)
    return replace(
        samples.take(windows.rows),
        names=names,
        values=windows.features.astype(np.float64),
        privileged=features_reading(samples.privileged, signal, names),
        full_width=(),
    )


def features_reading(
    channels: frozenset[str], signal: Signal, names: tuple[str, ...]
) -> frozenset[str]:
    return frozenset(
        name
        for name, feature in zip(names, signal.features, strict=True)
        if any(signal.channels[channel] in channels for channel in feature.channels)
    )


def grouped(windows: Table, samples: Table, signal: Signal) -> Table:
    """Group the windows by `--group`, or by recording, or failing those by time."""
    assert windows.labels is not None
    assert samples.labels is not None
    _check_classes(np.unique(windows.labels), samples, signal)
    if windows.groups is not None and len(np.unique(windows.groups)) > 1:
        return windows
    groups = np.zeros(len(windows), np.int64) if windows.recordings is None else windows.recordings
    scarce = [
        label
        for label in np.unique(windows.labels).tolist()
        if len(np.unique(groups[windows.labels == label])) < _ENOUGH_RECORDINGS
    ]
    if not scarce:
        return replace(windows, groups=groups)
    log.info(
        f"With fewer than {_ENOUGH_RECORDINGS} recordings of {', '.join(map(repr, scarce))}, "
        "validation splits recordings by time, with a gap. Accuracy on a new recording may be lower"
    )
    starts = samples.starts()
    stretches = np.cumsum(starts, dtype=np.int64)[signal.last_rows(starts)]
    to_cut = np.isin(groups, groups[np.isin(windows.labels, scarce)])
    blocks, kept = _time_blocks(stretches, gap=signal.overlapping)
    groups = np.where(to_cut, groups.max() + 1 + blocks, groups)
    windows = replace(windows, groups=groups).take(kept | ~to_cut)
    _check_blocks(windows, signal)
    return windows


def _time_blocks(stretches: Ints, gap: int) -> tuple[Ints, Bools]:
    """Cut each unbroken stretch into blocks, and drop `gap` windows at every cut."""
    _, first, which, lengths = np.unique(stretches, True, True, True)
    place, length = np.arange(len(stretches)) - first[which], lengths[which]
    # At most about half of a stretch is lost to the gaps.
    n_blocks = ((length + gap) // (2 * gap)).clip(1, _ENOUGH_RECORDINGS)
    block, kept = blocks_with_gaps(place, length, n_blocks, gap)
    return which * _ENOUGH_RECORDINGS + block, kept


def _check_count(n_windows: int, samples: Table, signal: Signal) -> None:
    if n_windows == 0:
        longest = np.bincount(np.cumsum(samples.starts())).max(initial=0)
        raise LufeError(
            f"No window of {signal.window} samples fits {samples.source}: its longest run with one "
            f"recording and one label has {longest}",
            "Lower --window, and check that the rows are in time order",
        )
    if n_windows * len(signal.features) > MAX_CELLS:
        raise LufeError(
            f"{n_windows:,} windows of {len(signal.features):,} features pass the limit of "
            f"{MAX_CELLS:,} values",
            "Raise --hop",
        )


def _check_blocks(windows: Table, signal: Signal) -> None:
    assert windows.labels is not None
    assert windows.groups is not None
    labels = np.unique(windows.labels)
    if max(len(np.unique(windows.groups[windows.labels == label])) for label in labels) < 2:
        raise LufeError(
            f"The recordings are too short to keep windows of {signal.window} samples for testing",
            "Lower --window, or make more or longer recordings",
        )


def _check_classes(present: np.ndarray, samples: Table, signal: Signal) -> None:
    assert samples.labels is not None
    if lost := np.setdiff1d(samples.labels, present).tolist():
        raise LufeError(
            f"No recording of {', '.join(map(repr, lost))} is {signal.window} samples long",
            "Lower --window, or record for longer",
        )

"""From a table of samples to a table of windows."""

from dataclasses import replace

import numpy as np

from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Signal

MAX_CELLS = 100_000_000  # windows x features of the bank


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


def check_labels(windows: Table, samples: Table, signal: Signal) -> None:
    """Refuses samples in which some label has no whole window."""
    if samples.labels is None or windows.labels is None:
        return
    if lost := np.setdiff1d(samples.labels, windows.labels).tolist():
        raise LufeError(
            f"No recording of {', '.join(map(repr, lost))} is {signal.window} samples long",
            "Lower --window, or record for longer",
        )

"""From a table of samples to a table of windows."""

import logging
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Signal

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

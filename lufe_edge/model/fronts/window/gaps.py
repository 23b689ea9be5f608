"""Gaps in a signal: a channel with no reading keeps its last sample."""

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.flags import Flag

MAX_GAP = 2**16 - 1


def gap_lengths(values: Floats, starts: Bools) -> Ints:
    """For each cell, the readings in a row that its channel has lacked since the last start."""
    absent, sources = np.isnan(values), _sources(values, starts)
    since = np.arange(len(values))[:, None] - sources
    return np.asarray(since + np.take_along_axis(absent, sources, axis=0))


def held(
    samples: Ints, flags: Ints, values: Floats, starts: Bools, longest: tuple[int, ...]
) -> tuple[Ints, Ints]:
    """The samples and flags of `values` once gaps are bridged. Only a long gap stays `MISSING`."""
    if not (flags & Flag.MISSING).any():
        return samples, flags
    too_long = (gap_lengths(values, starts) > longest).any(axis=1)
    return (
        np.take_along_axis(samples, _sources(values, starts), axis=0),
        np.where(too_long, flags, flags & ~int(Flag.MISSING)),
    )


def last_readings(values: Floats, starts: Bools) -> Floats:
    """With each gap bridged, unless its channel has had no reading since the last start."""
    return np.take_along_axis(values, _sources(values, starts), axis=0)


def _sources(values: Floats, starts: Bools) -> Ints:
    """The row of each cell's last reading; or of the start, whose sample is then the fill value."""
    own = ~np.isnan(values) | starts[:, None]
    return np.maximum.accumulate(np.where(own, np.arange(len(values))[:, None], 0), axis=0)

"""One feature of a window: a statistic, and the samples or frequencies that it is taken of."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Ints
from lufe_edge.model.fields import Part, require
from lufe_edge.model.fronts.window.statistics import (
    changes,
    extremes,
    levels,
    moments,
    octaves,
    spectrum,
)
from lufe_edge.model.fronts.window.statistics.statistic import Aspect, Excerpt, Statistic

MAX_LAG = 128  # the device remembers at most 256 samples, and `bends` looks back two lags

STATISTICS: dict[str, Statistic] = {
    name: statistic
    for family in (levels, changes, extremes, moments, octaves, spectrum)
    for name, statistic in family.STATISTICS.items()
}

Track = tuple[int] | tuple[int, int, int]
"""A series that statistics are taken of: one channel, or half the length of three as a vector."""


class Bins(Part):
    """A run of a spectrum's bins. Bin k stands for `k / frame` cycles a sample."""

    frame: int
    first: int
    last: int

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.frame in spectrum.FRAMES, f"a frame cannot have {self.frame} samples")
        require(1 <= self.first <= self.last <= self.frame // 2, "a bin is out of range")
        return self


class WindowFeature(Part):
    statistic: str
    tracks: tuple[Track, ...]
    part: tuple[int, int] | None = None  # its first sample and the one after its last; or all
    lag: int = Field(default=0, ge=0, le=MAX_LAG)
    bins: Bins | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.statistic in STATISTICS, f"there is no statistic {self.statistic!r}")
        statistic = STATISTICS[self.statistic]
        require(len(self.tracks) == statistic.n_tracks, "wrong number of tracks")
        given = {name for name in ("part", "lag", "bins") if getattr(self, name)}
        require(given <= set(statistic.settings), f"{self.statistic} has a setting too many")
        require("bins" in given or "bins" not in statistic.settings, "a spectrum needs its bins")
        return self

    @property
    def channels(self) -> set[int]:
        return {channel for track in self.tracks for channel in track}

    @property
    def aspect(self) -> Aspect:
        return STATISTICS[self.statistic].aspect

    def samples(self, window: int) -> range:
        """Its place in time: the samples of a window that it reads."""
        return range(*self.part) if self.part else range(window)

    @property
    def frequencies(self) -> tuple[float, float] | None:
        """Its place in frequency, if it has one: the band's edges, in cycles a sample."""
        if (bins := self.bins) is None:
            return STATISTICS[self.statistic].octave
        return (bins.first - 0.5) / bins.frame, min(0.5, (bins.last + 0.5) / bins.frame)

    def fits(self, window: int) -> bool:
        """Whether it lies within such a window, has samples enough, and cannot overflow."""
        samples = self.samples(window)
        least = self.bins.frame if self.bins else 2 * self.lag + 2
        inside = samples.start >= 0 and samples.stop <= window
        return inside and least <= len(samples) <= STATISTICS[self.statistic].longest


def compute(features: Sequence[WindowFeature], tracks: Mapping[Track, Ints]) -> Ints:
    """Windows x features, from each track's windows x samples."""
    powers = {track: cache(partial(spectrum.powers, x)) for track, x in tracks.items()}

    def column(feature: WindowFeature) -> Ints:
        first, last, bins = feature.tracks[0], feature.tracks[-1], feature.bins
        whole, part = tracks[first], slice(*feature.part or [None])
        band = powers[first](bins.frame)[:, bins.first - 1 : bins.last] if bins else whole[:, :0]
        excerpt = Excerpt(whole[:, part], tracks[last][:, part], whole, feature.lag, band)
        return STATISTICS[feature.statistic].compute(excerpt)

    return np.column_stack([column(feature) for feature in features])

"""From raw samples to the features of each window, exactly as the C runtime does it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.bank import STATISTICS, root
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import Part, require, within
from lufe_edge.model.rounding import shift_down

MAX_CHANNELS = 128
MAX_WINDOW = 4096  # with SAMPLE_LIMIT, keeps features within 32 bits and their workings within 64
SAMPLE_LIMIT = 8191
_SAMPLES_AT_ONCE = 2**20

Track = tuple[int] | tuple[int, int, int]
"""A series that statistics are taken of: one channel, or half the length of three as a vector."""


class WindowFeature(Part):
    statistic: str
    tracks: tuple[Track, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.statistic in STATISTICS, f"there is no statistic {self.statistic!r}")
        require(len(self.tracks) == STATISTICS[self.statistic].n_tracks, "wrong number of tracks")
        return self

    @property
    def channels(self) -> set[int]:
        return {channel for track in self.tracks for channel in track}


@dataclass(frozen=True)
class Windows:
    rows: Ints  # each window's last sample
    features: Ints
    flags: Ints  # of any sample in the window


class Signal(Part):
    channels: tuple[str, ...] = Field(max_length=MAX_CHANNELS)
    conversion: Conversion  # from the channels' units to samples
    window: int = Field(ge=2, le=MAX_WINDOW)
    hop: int = Field(ge=1)
    features: tuple[WindowFeature, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.hop <= self.window, "the hop is longer than the window")
        require(len(self.conversion) == len(self.channels), "the conversion has the wrong length")
        require(within(self.conversion.limits, 0, SAMPLE_LIMIT), "a sample can outgrow 14 bits")
        require(not self.conversion.curved.any(), "a channel is curved")
        require(len(self.tracks) < 256, "there are too many tracks")
        for feature in self.features:
            require(feature.channels <= set(range(len(self.channels))), "a channel is unknown")
        return self

    @property
    def overlapping(self) -> int:
        """The most windows that hold any one sample."""
        return -(-self.window // self.hop)

    @property
    def tracks(self) -> list[Track]:
        return sorted({track for feature in self.features for track in feature.tracks})

    def keeping(self, features: Sequence[int]) -> Self:
        """Only these features, and only the channels that they read."""
        kept = [self.features[index] for index in features]
        used = sorted(set().union(*(feature.channels for feature in kept)))
        return self.replace(
            channels=[self.channels[channel] for channel in used],
            conversion=Conversion(**{name: field[used] for name, field in self.conversion}),
            features=[
                feature.replace(tracks=[[used.index(c) for c in track] for track in feature.tracks])
                for feature in kept
            ],
        )

    def last_rows(self, starts: Bools) -> Ints:
        """The row that completes each window. None reaches back across a start."""
        rows = np.arange(len(starts))
        seen = rows - np.maximum.accumulate(np.where(starts, rows, 0)) + 1
        return np.flatnonzero((seen >= self.window) & ((seen - self.window) % self.hop == 0))

    def windows(self, values: Floats, starts: Bools | None = None) -> Windows:
        samples, sample_flags = self.conversion.from_floats(values)
        rows = self.last_rows(np.zeros(len(values), bool) if starts is None else starts)
        series = {track: _series(samples, track) for track in self.tracks}
        features = np.empty((len(rows), len(self.features)), np.int64)
        flags = np.empty(len(rows), np.int64)
        at_once = _SAMPLES_AT_ONCE // self.window
        for first in range(0, len(rows), at_once):
            part = slice(first, first + at_once)
            members = rows[part, None] + np.arange(1 - self.window, 1)
            flags[part] = np.bitwise_or.reduce(sample_flags[members], axis=1)
            for column, feature in enumerate(self.features):
                tracks = (series[track][members] for track in feature.tracks)
                features[part, column] = STATISTICS[feature.statistic].compute(*tracks)
        return Windows(rows, features, flags)


def _series(samples: Ints, track: Track) -> Ints:
    if len(track) == 1:
        return samples[:, track[0]]
    return shift_down(root(np.square(samples[:, track]).sum(axis=1)), 1)

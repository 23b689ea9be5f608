"""From raw samples to the features of each window, exactly as the C runtime does it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import Part, require, within
from lufe_edge.model.fronts.base import Features, Front
from lufe_edge.model.fronts.statistics import STATISTICS, root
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


class Signal(Front):
    """A window that slides over the samples."""

    unit: ClassVar[str] = "window"
    row_name: ClassVar[str] = "sample"
    keeps_samples: ClassVar[bool] = True

    kind: Literal["window"] = "window"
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

    def first_needed(self, taken: int) -> int:
        return max(0, (taken - self.window) // self.hop + 1) * self.hop

    def input_names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return self.channels

    def input_conversion(self, conversion: Conversion) -> Conversion:
        return self.conversion

    def gives(self, n_features: int) -> bool:
        return n_features == len(self.features)

    @property
    def needed_for_an_answer(self) -> str:
        return f"whole window of {self.window} samples"

    def facts(self) -> dict[str, JsonValue]:
        return {"window": self.window, "hop": self.hop}

    def summary(self) -> dict[str, str]:
        return {"Window": f"{self.window} samples, answered every {self.hop}"}

    def extract(self, values: Floats, starts: Bools, conversion: Conversion) -> Features:
        windows = self.windows(values, starts)
        inputs, flags = conversion.from_integers(windows.features)
        exact = windows.features.astype(np.float64)
        return Features(windows.rows, exact, inputs, flags | windows.flags)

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

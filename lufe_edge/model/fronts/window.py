"""A sliding window: from raw samples to the features of each window, exactly as the C does it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import Part, require, within
from lufe_edge.model.flags import Flag
from lufe_edge.model.fronts.base import Features, Front
from lufe_edge.model.fronts.kernels import Kernel, Spacing, Taps
from lufe_edge.model.fronts.statistics import (
    FRAMES,
    MAX_WINDOW,
    SAMPLE_LIMIT,
    STATISTICS,
    Aspect,
    Excerpt,
    powers,
    root,
)
from lufe_edge.model.rounding import shift_down

__all__ = [
    "MAX_CHANNELS",
    "MAX_LAG",
    "MAX_WINDOW",
    "SAMPLE_LIMIT",
    "STATISTICS",
    "Bins",
    "Signal",
    "Track",
    "WindowFeature",
]

MAX_LAG = 128  # the device remembers at most 256 samples, and `bends` looks back two lags
MAX_GAP = 2**16 - 1
MAX_CHANNELS = 128
_SAMPLES_AT_ONCE = 2**17  # of a track; more would leave the processor's cache
_NO_RESPONSES = np.empty((0, 0), np.int16)


Track = tuple[int] | tuple[int, int, int]
"""A series that statistics are taken of: one channel, or half the length of three as a vector."""


class Bins(Part):
    """A run of a spectrum's bins. Bin k stands for `k / frame` cycles a sample."""

    frame: int
    first: int
    last: int

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.frame in FRAMES, f"a frame cannot have {self.frame} samples")
        require(1 <= self.first <= self.last <= self.frame // 2, "a bin is out of range")
        return self


class WindowFeature(Part):
    """A statistic, and the samples or frequencies that it is taken of."""

    statistic: str
    tracks: tuple[Track, ...]
    part: tuple[int, int] | None = None  # its first sample and the one after its last; or all
    lag: int = Field(default=0, ge=0, le=MAX_LAG)
    bins: Bins | None = None
    kernel: Kernel | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.statistic in STATISTICS, f"there is no statistic {self.statistic!r}")
        statistic = STATISTICS[self.statistic]
        require(len(self.tracks) == statistic.n_tracks, "wrong number of tracks")
        given = {name for name in ("part", "lag", "bins", "kernel") if getattr(self, name)}
        require(given <= set(statistic.settings), f"{self.statistic} has a setting too many")
        require("bins" in given or "bins" not in statistic.settings, "a spectrum needs its bins")
        require("kernel" in given or "kernel" not in statistic.settings, "a kernel is missing")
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
        if self.kernel:
            return self.kernel.spacing.n_places(window) > 0
        samples = self.samples(window)
        least = self.bins.frame if self.bins else 2 * self.lag + 2
        inside = samples.start >= 0 and samples.stop <= window
        return inside and least <= len(samples) <= STATISTICS[self.statistic].longest


def compute(features: Sequence[WindowFeature], tracks: Mapping[Track, Ints]) -> Ints:
    """Windows x features, from each track's windows x samples."""
    spectra = {track: cache(partial(powers, x)) for track, x in tracks.items()}

    @lru_cache(maxsize=1)  # a bank lists each group of kernels together
    def taps(track: Track, spacing: Spacing) -> Taps:
        return Taps(tracks[track], spacing)

    def column(feature: WindowFeature) -> Ints:
        first, last, bins = feature.tracks[0], feature.tracks[-1], feature.bins
        whole, part = tracks[first], slice(*feature.part or [None])
        band = spectra[first](bins.frame)[:, bins.first - 1 : bins.last] if bins else whole[:, :0]
        responses, threshold = _NO_RESPONSES, 0
        if kernel := feature.kernel:
            responses, threshold = taps(first, kernel.spacing).responses(kernel), kernel.threshold
        x, y = whole[:, part], tracks[last][:, part]
        excerpt = Excerpt(x, y, whole, feature.lag, band, responses, threshold)
        return STATISTICS[feature.statistic].compute(excerpt)

    return np.column_stack([column(feature) for feature in features])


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


@dataclass(frozen=True)
class Windows:
    rows: Ints  # each window's last sample
    features: Ints
    flags: Ints  # of any sample in the window
    watched: Ints


class Signal(Front):
    """A window that slides over the samples."""

    unit: ClassVar[str] = "window"
    row_name: ClassVar[str] = "sample"
    keeps_samples: ClassVar[bool] = True

    kind: Literal["window"] = "window"
    channels: tuple[str, ...] = Field(max_length=MAX_CHANNELS)
    conversion: Conversion  # from the channels' units to samples
    # For each channel, the most readings in a row that may be absent without a flag. The last
    # sample stands in for them. With none given, the fill value does, and is always flagged.
    longest_gaps: tuple[int, ...] = ()
    window: int = Field(ge=2, le=MAX_WINDOW)
    hop: int = Field(ge=1)
    rate: float | None = Field(default=None, gt=0)  # samples a second; no answer depends on it
    features: tuple[WindowFeature, ...]
    watched: tuple[WindowFeature, ...] = ()  # computed like the features, but only for a guard

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.hop <= self.window, "the hop is longer than the window")
        require(len(self.conversion) == len(self.channels), "the conversion has the wrong length")
        require(within(self.conversion.limits, 0, SAMPLE_LIMIT), "a sample can outgrow 14 bits")
        require(not self.conversion.curved.any(), "a channel is curved")
        require(len(self.tracks) < 256, "there are too many tracks")
        require(len(self.longest_gaps) in (0, len(self.channels)), "the gaps suit no channels")
        require(all(0 <= gap <= MAX_GAP for gap in self.longest_gaps), "a gap is out of range")
        for feature in self.computed:
            require(feature.fits(self.window), "a feature does not fit the window")
            require(feature.channels <= set(range(len(self.channels))), "a channel is unknown")
            if kernel := feature.kernel:
                require(kernel.spacing.suits(self.window, self.hop), "a kernel suits another hop")
        return self

    @property
    def overlapping(self) -> int:
        """The most windows that hold any one sample."""
        return -(-self.window // self.hop)

    @property
    def computed(self) -> tuple[WindowFeature, ...]:
        return self.features + self.watched

    @property
    def tracks(self) -> list[Track]:
        return sorted({track for feature in self.computed for track in feature.tracks})

    def keeping(self, features: Sequence[int]) -> Self:
        """Only these features, and only the channels that they read."""
        kept = [self.features[index] for index in features]
        used = sorted(set(self.needed_channels).union(*(feature.channels for feature in kept)))
        return self.replace(
            **self._on_channels(used),
            features=[
                feature.replace(tracks=[[used.index(c) for c in track] for track in feature.tracks])
                for feature in kept
            ],
            watched=(),
        )

    @property
    def needed_channels(self) -> list[int]:
        """Those that it reads whatever its features are."""
        return []

    def _on_channels(self, used: list[int]) -> dict[str, object]:
        """The fields that have an entry for each channel, with only these."""
        return {
            "channels": [self.channels[channel] for channel in used],
            "conversion": Conversion(**{name: field[used] for name, field in self.conversion}),
            "longest_gaps": self.longest_gaps and [self.longest_gaps[channel] for channel in used],
        }

    @property
    def n_watched(self) -> int:
        return len(self.watched)

    def watching(self) -> Self:
        """With the mean and then the standard deviation of each channel as `watched`."""
        return self.replace(
            watched=[
                WindowFeature(statistic=name, tracks=((channel,),))
                for channel in range(len(self.channels))
                for name in ("mean", "std")
            ]
        )

    def last_rows(self, starts: Bools) -> Ints:
        """The row that completes each window. None reaches back across a start."""
        rows = np.arange(len(starts))
        seen = rows - np.maximum.accumulate(np.where(starts, rows, 0)) + 1
        return np.flatnonzero((seen >= self.window) & ((seen - self.window) % self.hop == 0))

    @property
    def sample_rate(self) -> float | None:
        return self.rate

    def answer_rate(self, row_rate: float | None) -> float | None:
        rate = self.rate or row_rate
        return rate and rate / self.hop

    def due(self, values: Floats, starts: Bools) -> Ints:
        return self.last_rows(starts)

    def first_needed(self, taken: Floats) -> int:
        return max(0, (len(taken) - self.window) // self.hop + 1) * self.hop

    def input_names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return self.channels

    def input_conversion(self, conversion: Conversion) -> Conversion:
        return self.conversion

    def fixed(self) -> dict[str, Any]:
        learnt: Any = {"__all__": {"kernel": {"threshold"}}}
        trained = {"conversion": True, "longest_gaps": True, "features": learnt, "watched": learnt}
        return self.model_dump(mode="json", exclude=trained)

    def gives(self, n_features: int) -> bool:
        return n_features == len(self.features)

    @property
    def needed_for_an_answer(self) -> str:
        return f"whole window of {self.window} samples"

    @property
    def timing_words(self) -> str:
        seconds = f" ({self.hop / self.rate:.3g} s)" if self.rate else ""
        return f"every {self.hop:,} samples{seconds} from the last {self.window:,}"

    def facts(self) -> dict[str, JsonValue]:
        return {"window": self.window, "hop": self.hop}

    def summary(self) -> dict[str, str]:
        rate = {} if self.rate is None else {"Rate": f"{self.rate:,g} samples a second"}
        return {"Window": f"{self.window} samples, answered every {self.hop}", **rate}

    def extract(self, values: Floats, starts: Bools, conversion: Conversion) -> Features:
        windows = self.windows(values, starts)
        inputs, flags = conversion.from_integers(windows.features)
        exact = windows.features.astype(np.float64)
        watched = windows.watched if self.watched else None
        return Features(windows.rows, exact, inputs, flags | windows.flags, watched)

    def windows(self, values: Floats, starts: Bools | None = None) -> Windows:
        starts = np.zeros(len(values), bool) if starts is None else starts
        samples, flags = self.samples(values, starts)
        rows = self.last_rows(starts)
        features, watched = np.hsplit(self.computed_at(samples, rows), [len(self.features)])
        return Windows(rows, features, self._flags_at(flags, rows), watched)

    def samples(self, values: Floats, starts: Bools) -> tuple[Ints, Ints]:
        """Rows x channels, and each row's flags."""
        samples, flags = self.conversion.from_floats(values)
        if self.longest_gaps:
            return held(samples, flags, values, starts, self.longest_gaps)
        return samples, flags

    def computed_at(self, samples: Ints, last_rows: Ints) -> Ints:
        """Windows x `computed`, for the windows that end at these rows, wherever they lie."""
        series = {track: track_of(samples, track) for track in self.tracks}
        features = np.empty((len(last_rows), len(self.computed)), np.int64)
        for part, members in self._members(last_rows):
            features[part] = compute(self.computed, {t: x[members] for t, x in series.items()})
        return features

    def _flags_at(self, flags: Ints, last_rows: Ints) -> Ints:
        found = np.empty(len(last_rows), np.int64)
        for part, members in self._members(last_rows):
            found[part] = np.bitwise_or.reduce(flags[members], axis=1)
        return found

    def _members(self, last_rows: Ints) -> Iterator[tuple[slice, Ints]]:
        """Some of the windows at a time, with the rows of each."""
        at_once = _SAMPLES_AT_ONCE // self.window
        for first in range(0, len(last_rows), at_once):
            part = slice(first, first + at_once)
            yield part, last_rows[part, None] + np.arange(1 - self.window, 1)


def track_of(samples: Ints, track: Track) -> Ints:
    """From rows x channels."""
    if len(track) == 1:
        return samples[:, track[0]]
    return shift_down(root(np.square(samples[:, track]).sum(axis=1)), 1)

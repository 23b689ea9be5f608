"""The front of a sound model: one answer for each word, clap or knock.

A sound's spectrogram loses the room's noise and its own loudness, and is cut into eight parts of
equal weight, which takes out its speed. The features are cosine terms of that picture.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.conversion import MAX_GAIN, Conversion
from lufe_edge.model.fields import require
from lufe_edge.model.fronts.bands import DOUBLING, Bands, Rate
from lufe_edge.model.fronts.base import Features, Front
from lufe_edge.model.fronts.listener import PAUSE, SETTLING, SLOTS, Heard, listen

INPUT = "sound"
LENGTH = "length"  # the one feature that is no cosine term: the sum of the columns' weights

PARTS, TIME_TERMS = 8, 7
DEPTH = 84  # steps below the loudest cell, at which the picture is zero
NOISE_MARGIN = 9  # steps above its floor, of which a band's noise is taken to be
MAX_RISE = 2**15 - 1

# What a level loses when the noise's energy is taken from it, by its height above that noise.
LOSSES: Ints = np.append(
    60, np.rint(-DOUBLING * np.log2(1 - 2 ** (-np.arange(1, 26) / DOUBLING))).astype(np.int64)
)

_PART_SPAN = 32  # a sound's weight is scaled to PARTS times this
_FULL_SCALE = 2**15 - 1

SAMPLE = Conversion.model_validate(
    {"exponent": [0], "curved": [0], "offset": [0], "span": [_FULL_SCALE]}
    | {"gain": [MAX_GAIN], "fill": [0]}
)


def as_samples(values: Floats) -> NDArray[np.int16]:
    """As `SAMPLE` converts them, and in less memory. A gap is silence."""
    with np.errstate(over="ignore"):
        narrow = np.nan_to_num(values.astype(np.float32).ravel()).clip(-_FULL_SCALE, _FULL_SCALE)
    whole = narrow.astype(np.int16)
    return np.asarray(whole + (2 * (narrow - whole)).astype(np.int16))


class Picture(NamedTuple):
    cells: Ints  # parts x bands, from 0 to twice DEPTH
    weight: int

    @classmethod
    def of(cls, heard: Heard) -> Self:
        heights = (heard.levels - heard.floor - NOISE_MARGIN).clip(0, len(LOSSES) - 1)
        levels = (heard.levels - LOSSES[heights]).clip(min=0)
        levels = (levels - levels.max() + DEPTH).clip(min=0)
        weights = np.cumsum(levels.sum(axis=1) >> 4)
        total = int(weights[-1])
        ends = np.append(0, weights * -(-(PARTS * _PART_SPAN << 16) // total) >> 16)
        starts = _PART_SPAN * np.arange(PARTS)[:, None]
        overlaps = np.diff(ends.clip(starts, starts + _PART_SPAN))
        return cls(overlaps @ levels >> 4, total)

    def features(self) -> Ints:
        """All that there are, in the order of `feature_names`."""
        terms = time_cosines() @ self.cells @ band_cosines(self.cells.shape[1]).T
        return np.append(terms.ravel() >> 8, self.weight)


@cache
def time_cosines() -> Ints:
    """So coarse that a sum over the parts fits 16 bits. Training sees the same numbers."""
    return _cosines(TIME_TERMS, PARTS, 24)


@cache
def band_cosines(n_bands: int) -> Ints:
    return _cosines(n_bands * 3 // 4, n_bands, 127)


def _cosines(n_terms: int, length: int, size: int) -> Ints:
    angles = np.pi * np.arange(n_terms)[:, None] * (np.arange(length) + 0.5) / length
    return np.asarray(np.rint(size * np.cos(angles)), np.int64)


@cache
def feature_names(bands: Bands) -> tuple[str, ...]:
    """`time2_pitch5` has two half-waves from start to end, and five from low to high."""
    pitches = range(len(band_cosines(len(bands))))
    return *(f"time{t}_pitch{p}" for t in range(TIME_TERMS) for p in pitches), LENGTH


class Sound(Front):
    """Its `values` are samples, or else the columns of levels that a reader made of them.

    The answers are the same either way, and hours of levels fit in memory.
    """

    unit: ClassVar[str] = "sound"
    row_name: ClassVar[str] = "sample"
    keeps_samples: ClassVar[bool] = True
    is_triggered: ClassVar[bool] = True

    kind: Literal["sound"] = "sound"
    hertz: Rate
    features: tuple[str, ...] = Field(min_length=1)
    least_rise: int = Field(ge=1, le=MAX_RISE)  # what has less is no sound
    other: str | None = None  # the class that gets no answer

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(set(self.features) <= set(feature_names(self.bands)), "a feature is not known")
        return self

    @property
    def bands(self) -> Bands:
        return _bands(self.hertz)

    @property
    def places(self) -> list[int]:
        """Of its features, among all that there are."""
        return list(map(feature_names(self.bands).index, self.features))

    @property
    def terms(self) -> Ints:
        """Each feature's term over time, and over the bands. The length has one too many."""
        return np.column_stack(np.divmod(self.places, len(band_cosines(len(self.bands)))))

    def sounds(self, values: Floats, starts: Bools) -> Iterator[tuple[Heard, Ints]]:
        """Each with three rows of `values`: its first, its last, and the one that is answered."""
        step = self.bands.column if values.shape[1] == 1 else 1
        for start, end in pairwise(np.union1d(np.flatnonzero(starts), [0, len(values)]).tolist()):
            rows = values[start:end]
            levels = rows.astype(np.uint8) if step == 1 else self.bands.levels(as_samples(rows))
            for heard in listen(levels, self.least_rise):
                columns = np.array([heard.first, heard.last + 1, heard.answered + 1])
                yield heard, start + step * columns - [0, 1, 1]

    def extract(self, values: Floats, starts: Bools, conversion: Conversion) -> Features:
        places = self.places
        found = [
            np.append(rows, Picture.of(heard).features()[places])
            for heard, rows in self.sounds(values, starts)
        ]
        table = np.array(found, np.int64).reshape(-1, 3 + len(places))
        spans, rows, features = table[:, :2], table[:, 2], table[:, 3:]
        inputs, flags = conversion.from_integers(features)
        return Features(rows, features.astype(np.float64), inputs, flags, spans=spans)

    def due(self, values: Floats, starts: Bools) -> Ints:
        return np.array([rows[2] for _, rows in self.sounds(values, starts)], np.int64)

    def first_needed(self, taken: Floats) -> int:
        return 0  # the floor remembers all

    def input_names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return (INPUT,)

    def input_conversion(self, conversion: Conversion) -> Conversion:
        return SAMPLE

    def gives(self, n_features: int) -> bool:
        return n_features == len(self.features)

    def fixed(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"least_rise"})

    def slowest_rows(self) -> Floats:
        """Noise that fills every slot, between silences."""
        lengths = np.array([SETTLING + 1, SLOTS - 3, PAUSE + 3]) * self.bands.column
        noise = np.random.default_rng(0).uniform(-_FULL_SCALE, _FULL_SCALE, lengths.sum())
        return np.asarray(np.rint(noise * np.repeat([0, 1, 0], lengths))[:, None])

    @property
    def sample_rate(self) -> float:
        return float(self.hertz)

    def answer_rate(self, row_rate: float | None) -> float | None:
        return None

    @property
    def unanswered_class(self) -> str | None:
        return self.other

    @property
    def needed_for_an_answer(self) -> str:
        return "short sound that stands out from its background"

    @property
    def timing_words(self) -> str:
        return "once for each sound, about 0.3 s after its end"

    def facts(self) -> dict[str, JsonValue]:
        return {"sound": {"bands": len(self.bands), "other": self.other}}

    def summary(self) -> dict[str, str]:
        summary = {"Sound": f"{self.hertz:,} Hz in {len(self.bands)} bands; {self.timing_words}"}
        return summary | ({"No answer": self.other} if self.other else {})


_bands = cache(Bands)  # whose tables are worked out once

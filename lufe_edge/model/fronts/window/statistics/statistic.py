"""What every statistic of a window is given, and what it says of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lufe_edge.arrays import Ints

MAX_WINDOW = 4096  # with SAMPLE_LIMIT, keeps features within 32 bits and their workings within 64
SAMPLE_LIMIT = 8191

Aspect = Literal["level", "spread", "band", "shape", "order", "relation"]
"""What a statistic tells: where the signal lies, how strong it is, how strong at some frequencies,
its form whatever its strength, what came before what, or how it follows another."""

Setting = Literal["part", "lag", "bins"]


@dataclass(frozen=True)
class Excerpt:
    """What one feature reads. Every array has a row for each window."""

    x: Ints  # the samples of its first track, in its part of the window
    y: Ints  # the same of its last track
    whole: Ints  # the first track over the whole window
    lag: int
    powers: Ints  # in each of its frequency bins


@dataclass(frozen=True)
class Statistic:
    aspect: Aspect
    compute: Callable[[Excerpt], Ints]
    settings: tuple[Setting, ...] = ("part",)  # that a feature may give it
    n_tracks: int = 1
    longest: int = MAX_WINDOW  # the most samples on which it cannot overflow
    octave: tuple[float, float] | None = None  # that it always listens to, in cycles a sample

"""How a regressor's target is scaled for learning, and the head that undoes that."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import skew

from lufe_edge.arrays import Bools, Floats
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.wild import wild_rows
from lufe_edge.model.conversion import compand
from lufe_edge.model.heads.value import (
    MAX_DECIMALS,
    MAX_GAIN,
    MAX_LEVEL,
    MIN_DECIMALS,
    Spread,
    ValueHead,
)

_FEWEST_STEPS = 1000  # in a spread of the target, or up to its knee
_FINEST = 2.0**-21  # of the largest value; a spread of this is a few steps of a float
_TOLERANCE = 0.01  # of the target's spread; that costs 0.0001 of R²


def decimals_for(spread: float, largest: float) -> int:
    """Enough for a thousand steps in `spread`, if the `largest` value leaves room for that."""
    if spread < largest * _FINEST:
        raise LufeError(
            f"The target does not survive a 32-bit float: its values lie near {largest:.7g} in "
            f"size, but differ by only about {spread:.2g}",
            "Subtract a usual value from it, and add that back in your sketch",
        )
    wanted = math.ceil(math.log10(_FEWEST_STEPS / spread))
    decimals = min(wanted, math.floor(math.log10(MAX_LEVEL / max(largest, spread))))
    if not MIN_DECIMALS <= decimals <= MAX_DECIMALS:
        raise LufeError(
            "The target's values are too large or too small for the device's 32-bit floats",
            "Change its unit",
        )
    return decimals


@dataclass(frozen=True)
class TargetScale:
    """A float score is `(level - centre) / spread`. See `ValueHead` for what a level is."""

    decimals: int
    knee_bits: int
    centre: float  # a level, like the next three
    spread: float
    lowest: float
    highest: float
    deviation: float  # of the target, in its own units

    def scores(self, values: Floats) -> Floats:
        return (levels(values, self.decimals, self.knee_bits) - self.centre) / self.spread

    def head(self, unit: float, least_error: float | None = None, width: float = 1) -> ValueHead:
        """For a scorer with this `unit`. The half-width is `width` times the foretold error."""
        gain = self.spread / unit * 2**32
        shift = max(0, math.ceil(math.log2(gain * max(1, width) / MAX_GAIN)))
        gain /= 2**shift
        spread = None
        if least_error is not None:
            spread = Spread(least=max(1, round(least_error * unit)), gain=round(gain * width))
        most = ((32 - self.knee_bits) << self.knee_bits) - 1 if self.knee_bits else 2 * MAX_LEVEL
        return ValueHead(
            decimals=self.decimals,
            knee_bits=self.knee_bits,
            shift=shift,
            gain=max(1, round(gain)),
            offset=round(self.centre),
            lowest=math.floor(round(max(self.lowest, -most), 6)),
            highest=math.ceil(round(min(self.highest, most), 6)),
            spread=spread,
            tolerance=math.ceil(_TOLERANCE * self.deviation * 10.0**self.decimals),
        )


def levels(values: Floats, decimals: int, knee_bits: int) -> Floats:
    scaled, knee = np.asarray(values * 10.0**decimals), 2.0**knee_bits
    return compand(scaled, knee) * knee if knee_bits else scaled


# A target's curve, centre, spread and limits, learnt from training rows.


_HEAVY_TAIL = 1.5  # a skewness
_PILE_SHARE, _FEWEST_PILED = 0.02, 5
_FEWEST_VALUES = 20  # with fewer, rows share the greatest value as they share any other
_CURVED_HEADROOM = 2  # doublings
_MOST_DOUBLINGS = 12  # from the knee to the largest value


def is_tame(values: Floats) -> Bools:
    """False for the few that lie far from all the rest, as an error code does."""
    return ~wild_rows(values[:, None], np.zeros(len(values), np.int64))


def has_heavy_tail(values: Floats) -> bool:
    sizes = np.abs(values[is_tame(values)])
    return bool(sizes.std() > sizes.mean() / 4 and skew(sizes) > _HEAVY_TAIL)


def scale_of(values: Floats, curved: bool) -> TargetScale:
    """`values` must vary."""
    largest, deviation = float(np.abs(values).max()), float(values.std())
    decimals, knee_bits, headroom = decimals_for(deviation, largest), 0, math.inf
    if curved:
        knee = max(float(np.quantile(np.abs(values), 0.25)), largest / 2**_MOST_DOUBLINGS)
        decimals = decimals_for(knee, largest)
        knee_bits = round(math.log2(knee * 10.0**decimals))
        headroom = _CURVED_HEADROOM * 2**knee_bits
    seen = levels(values, decimals, knee_bits)
    return TargetScale(
        decimals,
        knee_bits,
        centre=float(seen.mean()),
        spread=float(seen.std()),
        lowest=-_limit(-seen, headroom),
        highest=_limit(seen, headroom),
        deviation=deviation,
    )


def _limit(seen: Floats, headroom: float) -> float:
    """Where rows pile up at the greatest value, as at 100% humidity, nothing lies beyond it."""
    counts = np.unique(seen, return_counts=True)[1]
    is_pile = counts[-1] >= max(_FEWEST_PILED, _PILE_SHARE * len(seen), 3 * counts[-4:-1].mean())
    return float(seen.max()) + (0 if is_pile and len(counts) >= _FEWEST_VALUES else headroom)

"""A target's curve, centre, spread and limits, learnt from training rows."""

import math

import numpy as np
from scipy.stats import skew

from lufe_edge.arrays import Bools, Floats
from lufe_edge.training.fitting.wild import tame_range
from lufe_edge.training.quantise.target import TargetScale, decimals_for, levels

_HEAVY_TAIL = 1.5  # a skewness
_PILE_SHARE, _FEWEST_PILED = 0.02, 5
_FEWEST_VALUES = 20  # with fewer, rows share the greatest value as they share any other
_CURVED_HEADROOM = 2  # doublings
_MOST_DOUBLINGS = 12  # from the knee to the largest value


def is_tame(values: Floats) -> Bools:
    """False for the few that lie far from all the rest, as an error code does."""
    low, high = tame_range(values[:, None], np.zeros(len(values), np.int64))
    return np.asarray((low <= values) & (values <= high))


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

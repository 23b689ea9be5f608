"""How far a measured figure may lie from the true one. Every interval is at 95%."""

import math
from typing import NamedTuple

_Z = 1.96


class Interval(NamedTuple):
    low: float
    high: float


def wilson(share: float, trials: float) -> Interval:
    """Wilson's interval for a share of independent trials."""
    pull = _Z**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    middle = share + pull / 2
    return Interval(max(0, (middle - half) / (1 + pull)), min(1, (middle + half) / (1 + pull)))

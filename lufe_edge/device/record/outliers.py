"""Readings far outside the rest: a sensor's error code, or a digit lost on the wire."""

from collections.abc import Iterator, Sequence

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data.words import ENOUGH_TO_JUDGE, counted, quoted

_SPANS_AWAY = 10
_SMALLEST_SPAN = 0.02  # of the usual value, since a steady sensor still moves by a step


def describe_outliers(samples: Floats, names: Sequence[str]) -> Iterator[str]:
    """A sentence for each column that has some. `samples` has a row for each sample."""
    for name, column in zip(names, samples.T, strict=True):
        ordered = np.sort(column[np.isfinite(column)])
        if len(ordered) < ENOUGH_TO_JUDGE:
            continue
        few = max(2, len(ordered) // 100)
        low, high = ordered[few], ordered[-1 - few]
        reach = _SPANS_AWAY * (max(high - low, _SMALLEST_SPAN * abs(high)) or 1)
        if len(far := np.flatnonzero((column < low - reach) | (column > high + reach))):
            yield (
                f"{quoted(name)} has {counted(len(far), 'reading')} far outside the rest, such as "
                f"{column[far[0]]:g} in sample {far[0] + 1:,}, where most lie between {low:g} and "
                f"{high:g}. Check the sensor and its wiring"
            )

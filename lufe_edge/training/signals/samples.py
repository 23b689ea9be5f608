"""How a table's channels become a signal's samples: their sensors, their steps and their gaps."""

import re
from collections import defaultdict

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.errors import LufeError
from lufe_edge.model import Conversion
from lufe_edge.model.conversion import MAX_EXPONENT, MAX_GAIN, MAX_OFFSET, MIN_EXPONENT
from lufe_edge.model.fronts.window import MAX_GAP, SAMPLE_LIMIT, gap_lengths
from lufe_edge.model.rounding import nearest

_GLITCHES = 0.0005  # the share of samples that has no say in a channel's range
_HEADROOM = 2

# The axis in acc_x, aX, gyroy, "A_X [mg]" or x_acc.
_AXIS = re.compile(r"[xyz](?![a-z])|(?<![a-z])[xyz](?=[^a-z])|^[xyz]", re.IGNORECASE)

Axes = tuple[int, int, int]


def three_axis_sensors(channels: tuple[str, ...]) -> dict[Axes, str]:
    """Channels whose names differ only in an x, a y and a z, with what the names share."""
    found: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(channels):
        for axis in _AXIS.finditer(name):
            found[name[: axis.start()], name[axis.end() :]][axis[0].lower()] = index
    return {
        (axes["x"], axes["y"], axes["z"]): before.rstrip("_-. ") + after.lstrip("_-.")
        for (before, after), axes in found.items()
        if len(axes) == 3
    }


def sample_conversion(values: Floats, sensors: list[Axes]) -> Conversion:
    """Each step is a power of two, so that an integer reading needs only a shift.

    A sensor's axes keep their zero and share a step, so that their magnitude means something.
    """
    finite = np.where(np.isfinite(values), values, np.nan)
    median = np.nanmedian(finite, axis=0)
    centre = median.copy()
    centre[[channel for axes in sensors for channel in axes]] = 0
    away = np.abs(finite - centre)
    usual = np.nanquantile(away, 1 - _GLITCHES, axis=0)
    reach = _HEADROOM * np.where(usual > 0, usual, np.nanmax(away, axis=0))
    for axes in sensors:
        reach[list(axes)] = reach[list(axes)].max()
    reach[reach == 0] = 1
    with np.errstate(divide="ignore", over="ignore"):
        finest = np.minimum(SAMPLE_LIMIT / reach, MAX_OFFSET / np.abs(centre))
        exponent = np.floor(np.log2(finest)).clip(max=MAX_EXPONENT)
    if exponent.min() < MIN_EXPONENT:
        raise LufeError(
            "A channel's values are too large for the device's 32-bit floats",
            "Change its unit, or leave it out with --ignore",
        )
    steps = 2.0**exponent
    offset, span = nearest(centre * steps), nearest(reach * steps).clip(min=1)
    return Conversion(
        exponent=exponent.astype(np.int64),
        curved=np.zeros_like(span),
        offset=offset,
        span=span,
        gain=np.full_like(span, MAX_GAIN),  # as near to 1 as makes no difference to a sample
        fill=(nearest(median * steps) - offset).clip(-span, span),
    )


def longest_gaps(values: Floats, starts: Bools) -> tuple[int, ...]:
    """For each channel, the most readings in a row that are absent."""
    return tuple(gap_lengths(values, starts).max(axis=0).clip(max=MAX_GAP).tolist())

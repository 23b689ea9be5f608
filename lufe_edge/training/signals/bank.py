"""Every feature that the host computes from a table's channels, and their names."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data import Table
from lufe_edge.model import Scaling, Signal
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fronts.statistics import STATISTICS
from lufe_edge.model.fronts.window import SAMPLE_LIMIT, Track, WindowFeature
from lufe_edge.training.quantise import linear_conversion

_GLITCHES = 0.0005  # the share of samples that has no say in a channel's range
_HEADROOM = 2
_MOST_CHANNELS_TO_PAIR = 12  # past this, only one sensor's axes are correlated

# The axis in acc_x, aX, gyroy, "A_X [mg]" or x_acc.
_AXIS = re.compile(r"[xyz](?![a-z])|(?<![a-z])[xyz](?=[^a-z])|^[xyz]", re.IGNORECASE)

Axes = tuple[int, int, int]


def whole_bank(samples: Table, window: int, hop: int) -> tuple[Signal, tuple[str, ...]]:
    """The signal that computes every feature, and the features' names."""
    channels = samples.names
    sensors = three_axis_sensors(channels)
    tracks: dict[Track, str] = {(index,): name for index, name in enumerate(channels)}
    tracks |= {axes: f"{sensor}.magnitude".lstrip(".") for axes, sensor in sensors.items()}
    features = [
        (f"{track_name}.{name}", WindowFeature(statistic=name, tracks=(track,)))
        for track, track_name in tracks.items()
        for name, statistic in STATISTICS.items()
        if statistic.n_tracks == 1 and statistic.min_window <= window
    ]
    if len(channels) <= _MOST_CHANNELS_TO_PAIR:
        pairs = list(combinations(range(len(channels)), 2))
    else:
        pairs = [pair for axes in sensors for pair in combinations(axes, 2)]
    features += [
        (f"{channels[a]}.corr.{channels[b]}", WindowFeature(statistic="corr", tracks=((a,), (b,))))
        for a, b in pairs
    ]
    named = dict(reversed(features))  # a column really called acc.magnitude keeps its names
    signal = Signal(
        channels=channels,
        conversion=_sample_conversion(samples.dense(), list(sensors)),
        window=window,
        hop=hop,
        features=tuple(reversed(named.values())),
    )
    return signal, tuple(reversed(named))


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


def _sample_conversion(values: Floats, sensors: list[Axes]) -> Conversion:
    """A sensor's axes keep their zero and share a step, so that their magnitude means something."""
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
    scaling = Scaling(fill=median, knee=0 * reach, centre=centre, reach=reach, scale=1 / reach)
    return linear_conversion(scaling, SAMPLE_LIMIT)

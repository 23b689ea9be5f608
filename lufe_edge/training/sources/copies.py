"""Copies of windows as another unit of the sensor, mounted anew, might have recorded them.

A copy is made from its own window's samples alone, and joins a training set only if that window is
in it. So nothing crosses a split.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.model import Signal
from lufe_edge.model.recordings import first_rows
from lufe_edge.training.examples import Examples
from lufe_edge.training.sources.sensors import three_axis_sensors


class Change(NamedTuple):
    gain: float = 0  # of each channel, as a share
    offset: float = 0  # of each channel, as a share of its spread
    timing: float = 0  # a shift, as a share of the window, and as much change of speed
    warp: float = 0  # a smooth one, by which the middle moves this share of the window
    turning: bool = False  # of all the three-axis sensors together, any way round


USUAL = Change(gain=0.05, offset=0.1, timing=0.02, warp=0.03)  # standard deviations
TRIALS = {
    **{name: Change(**{name: 2 * getattr(USUAL, name)}) for name in ("gain", "offset", "timing")},
    "turning": Change(turning=True),
}

_LEAST_SPREAD = 0.2  # of a vector's length, so that a usual offset is at least a tilt of a degree
_USUAL_COPIES, _MOST_OF_EACH, _LEAST_SHARE = 600, 8, 0.5
_TURNED_COPIES, _LEAST_TURNED_SHARE = 3000, 1
_WAVES = np.arange(1, 4)  # the half-waves in a window, of the sines that make up a warp
_SAMPLES_AT_ONCE = 2**19


class Copies(NamedTuple):
    """Enough to make their samples afresh, which would take much memory to keep."""

    change: Change
    owners: Ints  # the window that each stands beside
    sources: Ints  # the one that it is made from: its owner, or another take of that


@dataclass(frozen=True)
class Copier:
    """It knows a window by its last sample, which a table of windows gives in `ends`."""

    samples: Ints  # as the bank's conversion gives them
    spreads: Floats  # of each channel, in the same steps
    seed: int

    @classmethod
    def of(cls, bank: Signal, samples: Ints, seed: int) -> Self:
        return cls(samples, _spreads(bank.channels, samples), seed)

    def knowing(self, samples: Ints) -> Self:
        """With further samples, which follow those that it had."""
        return replace(self, samples=np.vstack([self.samples, samples]))

    def copied(self, signal: Signal, copies: Copies, which: Ints) -> Floats:
        """The features of some of the copies. A copy is the same whenever it is asked for."""
        draws = self._draws(len(copies.owners))[which]
        return self._features(signal, copies.sources[which], copies.change, draws)

    def changed(self, signal: Signal, ends: Ints, change: Change) -> Floats:
        """The features of these windows after just that much change, upwards or downwards."""
        draws = self._draws(len(ends))
        return self._features(signal, ends, change, draws if change.turning else np.sign(draws))

    def _draws(self, n_windows: int) -> Floats:
        """For each window and kind of change: one for each channel, and at least four."""
        shape = n_windows, len(Change._fields), max(len(self.spreads), 4)
        return np.random.default_rng(self.seed).normal(size=shape)

    def _features(self, signal: Signal, ends: Ints, change: Change, draws: Floats) -> Floats:
        features, n = np.empty((len(ends), len(signal.features))), signal.window
        limits, width = signal.conversion.limits, len(self.spreads)
        at_once = _SAMPLES_AT_ONCE // (n * width) + 1
        for first in range(0, len(ends), at_once):
            part = slice(first, first + at_once)
            sized = draws[part] * np.array(change)[:, None]
            gains, offsets, timings, warps, turns = np.moveaxis(sized, 1, 0)
            places = _retimed(n, timings[:, :1], 1 + timings[:, 1:2], warps[:, : len(_WAVES)])
            windows = self.samples[ends[part, None] + 1 - n + places].astype(np.float64)
            if change.turning:
                windows = _turned(windows, signal.channels, turns[:, :4])
            windows *= 1 + gains[:, None, :width]
            windows += offsets[:, None, :width] * self.spreads
            samples = np.rint(windows).clip(-limits, limits).astype(np.int64).reshape(-1, width)
            features[part] = signal.computed_at(samples, np.arange(n - 1, len(samples), n))
        return features


def to_copy(ends: Ints, change: Change) -> Ints:
    """The window of each copy: several of each if there are few, and more if they are turned."""
    n, usual = len(ends), _TURNED_COPIES if change.turning else _USUAL_COPIES
    share = _LEAST_TURNED_SHARE if change.turning else _LEAST_SHARE
    count = min(max(usual, int(share * n)), _MOST_OF_EACH * n)
    return ends[np.arange(count) * n // count]


def with_copies(windows: Examples, copies: Copies, features: Callable[[Ints], Floats]) -> Examples:
    """Each window is followed by its copies, which have its target and its group."""
    ends = ends_of(windows.table)
    first, last = (np.searchsorted(copies.owners, ends, side) for side in ("left", "right"))
    rows = np.repeat(np.arange(len(ends)), 1 + last - first)
    turn = np.arange(len(rows)) - np.searchsorted(rows, rows)
    enlarged = windows.take(rows)
    enlarged.table.values[turn > 0] = features((first[rows] + turn - 1)[turn > 0])
    return enlarged


def turned_stretches(samples: Table, length: int | None, seed: int) -> Table:
    """The readings, with each recording, or each stretch of that length, turned its own way."""
    starts = samples.starts()
    if length is not None:
        starts |= (np.arange(len(samples)) - first_rows(starts)) % length == 0
    stretches = np.cumsum(starts) - 1
    turns = np.random.default_rng(seed).normal(size=(stretches[-1] + 1, 4))
    values = _turned(samples.dense()[:, None], samples.names, turns[stretches])[:, 0]
    return replace(samples, values=values, stretches=stretches)


def _turned(windows: Floats, channels: tuple[str, ...], quaternions: Floats) -> Floats:
    """Normal draws, as a quaternion, are a turn that favours no direction."""
    turned, matrices = windows.copy(), Rotation.from_quat(quaternions).as_matrix()
    for axes in map(list, three_axis_sensors(channels)):
        turned[..., axes] = windows[..., axes] @ matrices
    return turned


def remounted(samples: Table) -> list[Table]:
    """All the readings after a usual change of gain, and after one of offset."""
    values = samples.dense()
    tame = np.where(np.isfinite(values), values, np.nan)
    offsets = USUAL.offset * _spreads(samples.names, tame)
    return [replace(samples, values=each) for each in (values * (1 + USUAL.gain), values + offsets)]


def ends_of(windows: Table) -> Ints:
    assert windows.ends is not None
    return windows.ends


def _retimed(window: int, shifts: Floats, speeds: Floats, warps: Floats) -> Ints:
    """Places in the window, mirrored at its ends. Interpolating would dull the high frequencies."""
    middle, last = (window - 1) / 2, window - 1
    waves = np.sin(np.pi * np.outer(_WAVES, np.linspace(0, 1, window))) / _WAVES[:, None]
    moved = (shifts + warps @ waves) * window
    places = np.rint(middle + (np.arange(window) - middle) * speeds + moved)
    return np.asarray(last - np.abs(last - np.abs(places)), np.int64).clip(0, last)


def _spreads(channels: tuple[str, ...], samples: Ints | Floats) -> Floats:
    spreads: Floats = np.nanstd(samples, axis=0)
    for axes in map(list, three_axis_sensors(channels)):
        length = np.sqrt(np.nanmean(np.square(samples[:, axes], dtype=float), axis=0).sum())
        spreads[axes] = spreads[axes].clip(min=_LEAST_SPREAD * length)
    return spreads

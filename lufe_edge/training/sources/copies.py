"""Copies of windows as another unit of the sensor, mounted anew, might have recorded them.

A copy is made from its own window's samples alone, and joins a training set only if that window is
in it. So nothing crosses a split.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.model import Signal
from lufe_edge.training.examples import Examples
from lufe_edge.training.sources.bank import three_axis_sensors


class Change(NamedTuple):
    gain: float = 0  # of each channel, as a share
    offset: float = 0  # of each channel, as a share of its spread
    timing: float = 0  # a shift, as a share of the window, and as much change of speed


_USUAL = Change(gain=0.05, offset=0.1, timing=0.02)  # standard deviations
TRIALS = {name: Change(**{name: 2 * size}) for name, size in _USUAL._asdict().items()}

_LEAST_SPREAD = 0.2  # of a vector's length, so that a usual offset is at least a tilt of a degree
_USUAL_COPIES, _MOST_OF_EACH, _LEAST_SHARE = 600, 8, 0.5
_SAMPLES_AT_ONCE = 2**19


@dataclass(frozen=True)
class Copier:
    """It knows a window by its last sample, which a table of windows gives in `ends`."""

    bank: Signal
    samples: Ints  # as the bank's conversion gives them
    spreads: Floats  # of each channel, in the same steps
    seed: int
    copied: Ints  # for each copy, its window
    copies: Floats  # copies x the bank's features

    @classmethod
    def of(cls, bank: Signal, samples: Ints, seed: int) -> Self:
        none = np.empty((0, len(bank.features)))
        return cls(
            bank, samples, _spreads(bank.channels, samples), seed, np.empty(0, np.int64), none
        )

    def copying(self, windows: Table, retake: Callable[[Ints], Ints | None]) -> Self:
        """With copies of these windows ready: several of each if there are few.

        For some windows' ends, `retake` may give other samples to copy, laid end to end.
        """
        n = len(windows)
        count = min(max(_USUAL_COPIES, int(_LEAST_SHARE * n)), _MOST_OF_EACH * n)
        copied = _ends(windows)[np.arange(count) * n // count]
        draws = np.random.default_rng(self.seed).normal(size=self._draws(count))
        source, ends = self, copied
        if (retakes := retake(copied)) is not None:
            source, ends = (
                replace(self, samples=retakes),
                (np.arange(count) + 1) * self.bank.window - 1,
            )
        return replace(self, copied=copied, copies=source._features(self.bank, ends, _USUAL, draws))

    def knowing(self, windows: Table, samples: Ints) -> tuple[Self, Table]:
        """With further samples, and their windows as it then knows them."""
        renumbered = replace(windows, ends=_ends(windows) + len(self.samples))
        return replace(self, samples=np.vstack([self.samples, samples])), renumbered

    def with_copies(self, windows: Examples) -> Examples:
        """Each window is followed by its copies, which have its target and its group."""
        if not len(self.copied):
            return windows
        ends = _ends(windows.table)
        first, last = (np.searchsorted(self.copied, ends, side) for side in ("left", "right"))
        rows = np.repeat(np.arange(len(ends)), 1 + last - first)
        turn = np.arange(len(rows)) - np.searchsorted(rows, rows)
        enlarged = windows.take(rows)
        enlarged.table.values[turn > 0] = self.copies[(first[rows] + turn - 1)[turn > 0]]
        return enlarged

    def changed(self, windows: Table, change: Change, columns: Ints) -> Floats:
        """These columns of the windows, after just that much change, upwards or downwards."""
        signs = np.random.default_rng(self.seed).choice([-1.0, 1.0], self._draws(len(windows)))
        wanted = self.bank.replace(features=[self.bank.features[column] for column in columns])
        return self._features(wanted, _ends(windows), change, signs)

    def _draws(self, n_windows: int) -> tuple[int, int, int]:
        """For each window and kind of change: one for each channel, and at least two."""
        return n_windows, len(Change._fields), len(self.bank.channels) + 1

    def _features(self, signal: Signal, ends: Ints, change: Change, draws: Floats) -> Floats:
        features, n = np.empty((len(ends), len(signal.features))), signal.window
        at_once = _SAMPLES_AT_ONCE // (n * len(signal.channels)) + 1
        for first in range(0, len(ends), at_once):
            part = slice(first, first + at_once)
            gains, offsets, timings = np.moveaxis(draws[part] * np.array(change)[:, None], 1, 0)
            places = _retimed(n, shifts=timings[:, :1], speeds=1 + timings[:, 1:2])
            windows = self.samples[ends[part, None] + 1 - n + places]
            moved = windows * (1 + gains[:, None, 1:]) + offsets[:, None, 1:] * self.spreads
            limits = signal.conversion.limits
            samples = np.rint(moved).clip(-limits, limits).astype(np.int64).reshape(-1, len(limits))
            features[part] = signal.computed_at(samples, np.arange(n - 1, len(samples), n))
        return features


def remounted(samples: Table) -> list[Table]:
    """All the readings after a usual change of gain, and after one of offset."""
    values = samples.dense()
    tame = np.where(np.isfinite(values), values, np.nan)
    offsets = _USUAL.offset * _spreads(samples.names, tame)
    return [
        replace(samples, values=each) for each in (values * (1 + _USUAL.gain), values + offsets)
    ]


def _ends(windows: Table) -> Ints:
    assert windows.ends is not None
    return windows.ends


def _retimed(window: int, shifts: Floats, speeds: Floats) -> Ints:
    """Places in the window, mirrored at its ends. Interpolating would dull the high frequencies."""
    middle, last = (window - 1) / 2, window - 1
    places = np.rint(middle + (np.arange(window) - middle) * speeds + shifts * window)
    return np.asarray(last - np.abs(last - np.abs(places)), np.int64).clip(0, last)


def _spreads(channels: tuple[str, ...], samples: Ints | Floats) -> Floats:
    spreads: Floats = np.nanstd(samples, axis=0)
    for axes in map(list, three_axis_sensors(channels)):
        length = np.sqrt(np.nanmean(np.square(samples[:, axes], dtype=float), axis=0).sum())
        spreads[axes] = spreads[axes].clip(min=_LEAST_SPREAD * length)
    return spreads

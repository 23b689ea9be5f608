"""From sound to the level of each band of frequencies, in integers, as lufe_sound_bands.h has it.

A frame lasts 16 ms, and two frames make a column. A level is a byte, with six steps to a doubling
of energy, so a step is half a decibel.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Floats, Ints

Rate = Literal[8000, 16000]

COLUMN_SECONDS = 0.032
DOUBLING = 6  # steps of level
SHARES = 16  # a bin's energy is shared between two bands in sixteenths
OFFSET = 60  # puts the loudest column that there can be at 252

_LOWEST_HZ, _MEL_KNEE_HZ = 90, 700
_COLUMNS_AT_ONCE = 512  # so that the work stays in the processor's cache

# What the four bits after an energy's highest add to its level.
FRACTIONS: Ints = np.rint(DOUBLING * np.log2(1 + (np.arange(16) + 0.5) / 16)).astype(np.int64)
# What the sum of two energies has over the larger, by the difference of their levels.
SUMS: Ints = np.rint(DOUBLING * np.log2(1 + 2 ** (-np.arange(26) / DOUBLING))).astype(np.int64)

_Words = NDArray[np.int32]


@dataclass(frozen=True)
class Bands:
    """The mel bands at one sample rate."""

    rate: Rate

    def __len__(self) -> int:
        return 16 if self.rate == 8000 else 20

    @property
    def column(self) -> int:
        """The samples in one."""
        return round(self.rate * COLUMN_SECONDS)

    @property
    def frame(self) -> int:
        return self.column // 2

    @cached_property
    def edges(self) -> Floats:
        """In hertz. Band b rises from edge b to edge b + 1, and falls to edge b + 2."""
        ends = np.log1p(np.array([_LOWEST_HZ, 0.4875 * self.rate]) / _MEL_KNEE_HZ)
        return np.asarray(_MEL_KNEE_HZ * np.expm1(np.linspace(ends[0], ends[1], len(self) + 2)))

    @cached_property
    def places(self) -> Ints:
        """Where each bin lies among the edges, in sixteenths."""
        hertz = np.arange(self.frame // 2) * self.rate / self.frame
        return _rounded(np.interp(hertz, self.edges, SHARES * np.arange(len(self) + 2)))

    @cached_property
    def taper(self) -> Ints:
        """The first quarter of a Tukey window, in Q15. Its flat middle lets no clap slip by."""
        quarter = self.frame // 4
        return _rounded(32767 * np.sin(np.pi / 2 * (np.arange(quarter) + 0.5) / quarter) ** 2)

    @cached_property
    def turns(self) -> Ints:
        """The real and imaginary parts of exp(-2 pi i k / frame), in Q15, for half a circle."""
        angles = 2 * np.pi * np.arange(self.frame // 2) / self.frame
        return _rounded(32767 * np.column_stack([np.cos(angles), -np.sin(angles)]))

    @cached_property
    def reversed(self) -> Ints:
        """Each bin's number with its bits in the opposite order."""
        bits = self.frame.bit_length() - 2
        return np.array([int(f"{bin:0{bits}b}"[::-1], 2) for bin in range(self.frame // 2)])

    def levels(self, samples: NDArray[Any]) -> NDArray[np.uint8]:
        """Columns x bands, for each whole column of a recording's 16-bit samples."""
        levels = np.empty((len(samples) // self.column, len(self)), np.uint8)
        for first in range(0, len(levels), _COLUMNS_AT_ONCE):
            part = levels[first : first + _COLUMNS_AT_ONCE]
            start = first * self.column
            halves = samples[start : start + len(part) * self.column].astype(np.int32) >> 1
            # Differences take out a microphone's bias, and even out the spectrum of speech.
            changes = np.diff(halves, prepend=np.int32(samples[max(start - 1, 0)]) >> 1)
            frames = self._frame_levels(np.ascontiguousarray(changes.reshape(-1, self.frame).T))
            part[:] = added(frames[0::2], frames[1::2])
        return levels

    def _frame_levels(self, frames: _Words) -> Ints:
        """Each frame, which runs down the array, is first made as large as 16 bits allow."""
        shifts = 15 - _bit_length(np.abs(frames).max(axis=0) | 1)
        flat = np.full(self.frame // 2, 32767)
        window = np.concatenate([self.taper, flat, self.taper[::-1]]).astype(np.int32)
        tapered = _high_half((frames << shifts.astype(np.int32)) * window[:, None])
        energies = (self._powers(tapered).T @ self._shares).astype(np.int64)
        length = _bit_length(energies)
        logs = DOUBLING * (length - 1) + FRACTIONS[(energies << 5 >> length) & 15]
        levels = logs + OFFSET - 2 * DOUBLING * shifts[:, None]
        return np.where(energies > 0, levels.clip(min=0), 0)

    @cached_property
    def _shares(self) -> Floats:
        """Bins from 1 x bands. As floats, in which the sums are still exact, and quicker."""
        away = np.abs(self.places[1:, None] - SHARES * np.arange(1, len(self) + 1))
        return np.asarray((SHARES - away).clip(min=0), np.float64)

    def _powers(self, frames: _Words) -> _Words:
        """Of the bins from 1, by a complex transform of half the length. Each stage halves."""
        turns, n = self.turns.astype(np.int32), self.frame // 2
        parts = np.stack([frames[0::2], frames[1::2]])  # real and imaginary
        for stage in range(n.bit_length() - 1):
            blocks = parts.reshape(2, 1 << stage, 2, -1)
            turn = turns[self.reversed[: 1 << stage]].T[:, :, None]
            blocks[:, :, 0], blocks[:, :, 1] = _butterfly(blocks[:, :, 0], blocks[:, :, 1], turn)
        low = np.arange(1, n // 2 + 1)
        a, b = parts[:, self.reversed[low]] >> 1, parts[:, self.reversed[n - low]] >> 1
        even, odd = np.stack([a[0] + b[0], a[1] - b[1]]), np.stack([a[1] + b[1], b[0] - a[0]])
        lower, upper = (
            x[0] ** 2 + x[1] ** 2 for x in _butterfly(even, odd, turns[low].T[..., None])
        )
        return np.concatenate([lower, upper[-2::-1]])


def added(one: Ints, other: Ints) -> Ints:
    """The level of two energies together."""
    return np.asarray(np.maximum(one, other) + SUMS[np.abs(one - other).clip(max=len(SUMS) - 1)])


def _butterfly(a: _Words, b: _Words, turn: _Words) -> tuple[_Words, _Words]:
    """Half of a + b * turn, and half of a - b * turn."""
    product = np.stack([b[0] * turn[0] - b[1] * turn[1], b[0] * turn[1] + b[1] * turn[0]])
    turned, half = _high_half(product), a >> 1
    return half + turned, half - turned


def _high_half(products: _Words) -> _Words:
    return (products + 0x8000) >> 16


def _bit_length(values: NDArray[Any]) -> Ints:
    return np.asarray(np.frexp(values.astype(np.float64))[1], np.int64)


def _rounded(values: Floats) -> Ints:
    return np.rint(values).astype(np.int64)

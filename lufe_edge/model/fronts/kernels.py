"""Convolution kernels, which find a shape wherever it lies in a window, with additions alone.

The idea is MiniRocket's (Dempster, Schmidt and Webb 2021). A kernel has nine evenly spaced taps, of
which three have the weight 2 and six the weight -1. Its *response* at a place is the weighted sum.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from lufe_edge.arrays import Ints
from lufe_edge.model.fields import Part, require

N_TAPS = 9
MAX_STRIDE, MAX_GAP = 255, 8
_SPARE_BITS = 2  # that a sample loses, so that a response fits 16 bits

Responses = NDArray[np.int16]


class Spacing(NamedTuple):
    """What a group of kernels has in common. On one track they share all but three additions."""

    stride: int  # samples that are added into one block
    gap: int  # blocks from one tap to the next
    run: int = 0  # the blocks begin afresh after so many samples, which leaves a few out; 0: never

    @property
    def samples(self) -> int:
        """From one tap to the next."""
        return self.stride * self.gap

    @property
    def dropped_bits(self) -> int:
        """Of a block's sum."""
        return _SPARE_BITS + (self.stride - 1).bit_length()

    def blocks(self, window: int) -> Ints:
        """The first sample of each."""
        firsts, run = np.arange(window - self.stride + 1), self.run or window
        places = firsts % run
        return np.flatnonzero((places % self.stride == 0) & (places + self.stride <= run))

    def n_places(self, window: int) -> int:
        """At which all the taps lie within a window."""
        runs, rest = divmod(window, self.run or window)
        n_blocks = runs * ((self.run or window) // self.stride) + rest // self.stride
        return n_blocks - (N_TAPS - 1) * self.gap

    def suits(self, window: int, hop: int) -> bool:
        """Whether windows that overlap have the same blocks, so that each is made only once."""
        return hop == window or hop % (self.run or self.stride) == 0


class Kernel(Part):
    taps: tuple[int, int, int]  # those of weight 2, counted from the earliest
    stride: int = Field(default=1, ge=1, le=MAX_STRIDE)
    gap: int = Field(default=1, ge=1, le=MAX_GAP)
    run: int = Field(default=0, ge=0)
    # Only a count has these. So many percent of the responses in training were below its threshold.
    percent: int = Field(default=0, ge=0, le=100)
    threshold: int = Field(default=0, ge=-(2**15), lt=2**15)

    @model_validator(mode="after")
    def _check(self) -> Self:
        first, second, third = self.taps
        require(0 <= first < second < third < N_TAPS, "a kernel's taps are out of order")
        return self

    @property
    def spacing(self) -> Spacing:
        return Spacing(self.stride, self.gap, self.run)

    @property
    def pattern(self) -> str:
        """Such as "--+++----" for a bump."""
        return "".join("+" if tap in self.taps else "-" for tap in range(N_TAPS))


class Taps:
    """What lies under each tap of one spacing, in windows x samples of one track."""

    def __init__(self, x: Ints, spacing: Spacing) -> None:
        members = spacing.blocks(x.shape[1]) + np.arange(spacing.stride)[:, None]
        # A row for each block makes every tap one unbroken slice, which is several times quicker.
        blocks = (x.T[members].sum(axis=0) >> spacing.dropped_bits).astype(np.int16, order="C")
        n_places, tripled = spacing.n_places(x.shape[1]), 3 * blocks
        under = [slice(tap * spacing.gap, tap * spacing.gap + n_places) for tap in range(N_TAPS)]
        self._tripled = [tripled[rows] for rows in under]
        self._total = sum(blocks[rows] for rows in under)

    def responses(self, kernel: Kernel) -> Responses:
        """Windows x places."""
        first, second, third = kernel.taps
        found: Responses = self._tripled[first] + self._tripled[second]
        found += self._tripled[third]
        found -= self._total
        return found.T

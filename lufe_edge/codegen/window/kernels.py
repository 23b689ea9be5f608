"""The convolution features, as calls of lufe_window_kernels.h. A group of them is one store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from lufe_edge.codegen.window.stores import (
    Array,
    Call,
    Cut,
    FeatureSamples,
    Formula,
    Pass,
    Place,
    Price,
    Read,
    Routine,
    Sample,
    StoreLayout,
    Timing,
    routines_in,
)
from lufe_edge.model.fronts.kernels import N_TAPS, Spacing

BIAS = 2**15  # the C adds it to responses, and so to thresholds, to keep them unsigned
_MOST_COUNTED = 255  # places in one piece, since a count has one byte there

_routine = routines_in("lufe_window_kernels.h")

_FILL_BLOCK = _routine("lufe_fill_block", Price(50, 22, 50, 4))
_TAKE_BLOCK = _routine("lufe_take_block", Price(34, 12, 44, 2, each=7))
_LONE_BLOCK = _routine("lufe_lone_block", Price(8, 12))
_SHIFT_TAPS = _routine("lufe_shift_taps", Price(0, 0, 190, 6))
_NEXT_PLACE = _routine("lufe_next_place", Price(150, 24, 0, 6), _SHIFT_TAPS)


class _Pooling(NamedTuple):
    """A way to make one number of a kernel's responses."""

    n_bytes: int  # in each piece
    add: Routine
    total: Routine


_POOLED = _routine("lufe_pooled_height", Price(0, 0, 50, 2))
_COUNT = _Pooling(
    1,
    _routine("lufe_count_above", Price(34, 38)),
    _routine("lufe_kernel_count", Price(24, 18, 36, 2, each=14)),
)
_POOLINGS = {
    "kernel_count": _COUNT,
    "kernel_max": _Pooling(
        2,
        _routine("lufe_keep_highest", Price(32, 42)),
        _routine("lufe_kernel_max", Price(30, 28, 0, 2, each=22), _POOLED),
    ),
    "kernel_min": _Pooling(
        2,
        _routine("lufe_keep_lowest", Price(34, 46)),
        _routine("lufe_kernel_min", Price(34, 32, 0, 2, each=22), _POOLED),
    ),
}


@dataclass(frozen=True)
class _Group:
    x: Sample
    spacing: Spacing

    def layout(self, number: int, reads: Sequence[Read], timing: Timing) -> StoreLayout:
        """A piece holds the bytes of every kernel, so that one cut serves them all."""
        (window, hop), (stride, gap, run) = timing, self.spacing
        first = int(self.spacing.blocks(window)[(N_TAPS - 1) * gap]) + stride - 1
        edges = range(first, min(window, first + hop), _MOST_COUNTED * stride)
        phases = sorted(edge % hop for edge in edges)
        n_pieces = timing.piece(first, phases) + 1

        name, width, places, calls, counted = f"pooled_{number}", 0, {}, [], []
        for read in dict.fromkeys(reads):
            assert read.feature
            assert read.feature.kernel
            pooling = _POOLINGS[read.feature.statistic]
            places[read] = width
            width += pooling.n_bytes
            calls.append(pooling.add("&at", *read.feature.kernel.taps))
            counted += [read.feature] * (pooling is _COUNT)
        pooled = Array("uint8_t", name, n_pieces * width, 1)
        taps = Array("uint16_t", f"taps_{number}", 1 + N_TAPS * gap, 2)
        arrays, cuts = [pooled, taps], [Cut(phase, pooled, width) for phase in phases]

        when, value = None, _LONE_BLOCK(self.x)
        if stride > 1:
            block, bits = Array("uint32_t", f"block_{number}", 1, 4), self.spacing.dropped_bits
            when = _FILL_BLOCK(f"s->{block.name}", self.x, stride)
            value = _TAKE_BLOCK(f"s->{block.name}", bits, items=bits)
            arrays.append(block)
            cuts += [Cut(phase, block) for phase in range(0, hop, run or hop)]

        table = f"lufe_kernel_thresholds_{number}"
        thresholds = table if counted else "NULL"
        start = _NEXT_PLACE("&at", f"s->{taps.name}", gap, value, f"s->{name}", thresholds)
        due = (self.spacing.blocks(hop) + stride - 1).tolist()
        return StoreLayout(
            arrays,
            {r: Place(f"{pooled.address(at)}, {width}", n_pieces) for r, at in places.items()},
            cuts,
            passes=[Pass(f"lufe_kernels_{number}", when, due, [start, *calls])],
            thresholds={table: counted} if counted else {},
        )


def _pooled(s: FeatureSamples, total: Routine) -> Call:
    assert s.feature.kernel
    return total(Read(_Group(s.x, s.feature.kernel.spacing), 0, s.window, feature=s.feature))


FORMULAS: dict[str, Formula] = {
    name: partial(_pooled, total=pooling.total) for name, pooling in _POOLINGS.items()
}

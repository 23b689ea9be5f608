"""The spectral features, as calls of lufe_window_spectrum.h. Only the bins they read are made."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from lufe_edge.codegen.window.formulas import ADD_SQUARE, DIVIDE_32, LOGARITHM, RATIO, WIDE_TOTAL
from lufe_edge.codegen.window.stores import (
    Array,
    Cut,
    FeatureSamples,
    Formula,
    Past,
    Price,
    Read,
    Sample,
    StoreLayout,
    Timing,
    routines_in,
)
from lufe_edge.model.fronts.statistics import frame_starts

_routine = routines_in("lufe_window_spectrum.h")

_COSINES = _routine("lufe_cosines", Price(0, 0, 456, 0), ADD_SQUARE)
ADD_FRAME = _routine("lufe_add_frame", Price(360, 28, 1190, 78, each=1), _COSINES)
_ADD_TO_BIN = _routine("lufe_add_to_bin", Price(236, 14, 318, 14), _COSINES)
_CLOSE_BIN = _routine("lufe_close_bin", Price(330, 20, 184, 28, each=63))
_LOG_POWER = _routine("lufe_log_power", Price(550, 14, 18, 30, each=22), WIDE_TOTAL, LOGARITHM)
_PEAK = _routine("lufe_peak_frequency", Price(100, 14, 132, 12, each=52))
_CENTROID = _routine("lufe_centroid", Price(1900, 14, 330, 82, each=240), WIDE_TOTAL, RATIO)
_FLATNESS = _routine(
    "lufe_flatness", Price(1700, 14, 252, 48, each=620), WIDE_TOTAL, LOGARITHM, DIVIDE_32
)

CELL_BYTES, _BIN_BYTES = 6, 9

# The cycles of lufe_add_frame's steps on an AVR.
_FOLD_PAIR, _TRANSFORM_PAIR, _TRANSFORM, _POWER, _CELL, _CELL_WINDOW = 110, 49, 190, 225, 125, 75


class _End(NamedTuple):
    """Of a frame that one window or several have."""

    phase: int
    youngest: int  # of those windows, counted among the open ones
    windows: int  # a bit for each, starting with that one


@dataclass(frozen=True)
class _Spectrum:
    x: Sample
    frame: int

    def layout(self, number: int, reads: Sequence[Read], timing: Timing) -> StoreLayout:
        cells = cells_of(reads)
        powers = Array("lufe_wide_t", f"powers_{number}", timing.n_open * len(cells), CELL_BYTES)
        oldest, places = powers.length - len(cells), {}
        for read in reads:
            inside = [i for i, cell in enumerate(cells) if read.start <= cell.start < read.stop]
            places[read] = powers.place(oldest + inside[0], len(inside))
        kept = StoreLayout([powers], places, [Cut(0, powers, len(cells))])
        ends = frame_ends(self.frame, timing)

        # A byte of RAM is about as scarce as a cycle a sample: an Uno at 12 kHz has 1,300 of each.
        at_once = len(ends) * self._cycles(cells, 1) / timing.hop + 2 * self.frame
        closing = len(ends) * _CLOSE_BIN.price.cycles / timing.hop
        singly = sum(map(len, cells)) * (_ADD_TO_BIN.price.cycles + closing + _BIN_BYTES)
        phases = [end.phase for end in ends]
        apart = all(b - a >= self.frame for a, b in pairwise([*phases, phases[0] + timing.hop]))
        if apart and singly < at_once:
            return self._bin_by_bin(kept, number, cells, ends, timing.hop)
        return self._frame_by_frame(kept, number, cells, ends)

    def _frame_by_frame(
        self, kept: StoreLayout, number: int, cells: list[range], ends: list[_End]
    ) -> StoreLayout:
        table, past, after = f"lufe_spectrum_{number}", Past(self.x.track), []
        for phase, youngest, windows in ends:
            cell = kept.arrays[0].address(youngest * len(cells))
            cycles = self._cycles(cells, windows.bit_length())
            after.append((phase, ADD_FRAME(cell, windows, past, "s->now", table, items=cycles)))
        edges = (k for cell in cells for k in (cell[0], cell[-1]))
        tables = {table: [self.frame // 4, 256 // self.frame, len(cells), *edges]}
        return replace(kept, after=after, tables=tables, frames={self.x.track: self.frame})

    def _cycles(self, cells: list[range], n_windows: int) -> int:
        return sum(frame_steps(self.frame, cells, n_windows).values())

    def _bin_by_bin(
        self, kept: StoreLayout, number: int, cells: list[range], ends: list[_End], hop: int
    ) -> StoreLayout:
        """For frames that never overlap, so that one set of sums serves them all."""
        bins = [(k, index) for index, cell in enumerate(cells) for k in cell]
        sums = Array("lufe_bin_t", f"bins_{number}", len(bins), _BIN_BYTES)
        cuts = [Cut((end.phase + 1 - self.frame) % hop, sums, len(bins)) for end in ends]
        each, after = [], []
        for index, (k, cell) in enumerate(bins):
            each.append(_ADD_TO_BIN(sums.address(index), self.x, k, 256 // self.frame))
            for phase, youngest, windows in ends:
                to = kept.arrays[0].address(youngest * len(cells) + cell), len(cells), windows
                close = _CLOSE_BIN(*to, sums.address(index), items=windows.bit_length())
                after.append((phase, close))
        return StoreLayout([*kept.arrays, sums], kept.places, [*kept.cuts, *cuts], each, after)


def frame_steps(frame: int, cells: list[range], n_windows: int) -> dict[Hashable, int]:
    """The cycles of each step in the transform of one frame."""
    bins, n_pairs = [k for cell in cells for k in cell], frame // 4 + 1
    transformed = {k + side for k in bins for side in (-1, 0, 1)} - {0}
    each_cell = _CELL + (n_windows > 1) * (n_windows + 1) * _CELL_WINDOW
    return {
        "fold": n_pairs * _FOLD_PAIR,
        **{("transform", k): _TRANSFORM + n_pairs * _TRANSFORM_PAIR for k in transformed},
        **{("square", k): _POWER for k in bins},
        **dict.fromkeys(cells, each_cell),
    }


def frame_ends(frame: int, timing: Timing) -> list[_End]:
    ages = defaultdict(list)
    for start in frame_starts(timing.window, frame):
        age, phase = divmod(start + frame - 1, timing.hop)
        ages[phase].append(age)
    return [
        _End(phase, min(shared), sum(1 << age for age in shared) >> min(shared))
        for phase, shared in sorted(ages.items())
    ]


def cells_of(reads: Sequence[Read]) -> list[range]:
    """The fewest runs of bins from which every read can be put together."""
    edges = {edge for read in reads for edge in (read.start, read.stop)}
    edges |= {k for read in reads if read.singly for k in range(read.start, read.stop)}
    runs = (range(start, stop) for start, stop in pairwise(sorted(edges)))
    return [run for run in runs if any(read.start <= run.start < read.stop for read in reads)]


def _bins(s: FeatureSamples, *, singly: bool = True) -> Read:
    assert s.bins is not None
    return Read(_Spectrum(s.x, s.bins.frame), s.bins.first, s.bins.last + 1, singly)


FORMULAS: dict[str, Formula] = {
    "power": lambda s: _LOG_POWER(_bins(s, singly=False)),
    "peak_frequency": lambda s: _PEAK(_bins(s)),
    "centroid": lambda s: _CENTROID(_bins(s)),
    "flatness": lambda s: _FLATNESS(_bins(s)),
}

"""The octave bands, as calls of lufe_window_octaves.h."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from lufe_edge.codegen.window.arithmetic import ADD_SQUARE, MULTIPLY_64, ROOT, WIDE_TOTAL
from lufe_edge.codegen.window.calls import Call, Price, Sample, routines_in
from lufe_edge.codegen.window.stores import (
    Array,
    Cut,
    FeatureSamples,
    Formula,
    Read,
    StoreLayout,
    Timing,
)
from lufe_edge.model.fronts.window.statistics.octaves import LEVELS

_routine = routines_in("lufe_window_octaves.h")

_ADD = _routine("lufe_add_to_octave", Price(95, 20, 174, 24, each=136), ADD_SQUARE)
_OCTAVE = _routine("lufe_octave", Price(1000, 14, 66, 36), WIDE_TOTAL, MULTIPLY_64, ROOT)


@dataclass(frozen=True)
class _Octave:
    x: Sample
    level: int

    def layout(self, number: int, reads: Sequence[Read], timing: Timing) -> StoreLayout:
        n = timing.n_open
        array = Array("lufe_octave_t", f"octave_{number}", n, 10)
        each = _ADD(f"s->{array.name}", n, "phase", self.x, 1 << (self.level - 1), items=n)
        places = dict.fromkeys(reads, array.place(n - 1, 1))
        return StoreLayout([array], places, [Cut(0, array)], [each])


def _octave(s: FeatureSamples, level: int) -> Call:
    return _OCTAVE(Read(_Octave(s.x, level), 0, s.window))


FORMULAS: dict[str, Formula] = {
    name: partial(_octave, level=level) for name, level in LEVELS.items()
}

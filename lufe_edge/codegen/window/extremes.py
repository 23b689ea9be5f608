"""The extremes, as calls of lufe_window_extremes.h."""

from lufe_edge.codegen.window.arithmetic import ABS, STEP
from lufe_edge.codegen.window.calls import Call, Price, routines_in
from lufe_edge.codegen.window.changes import step
from lufe_edge.codegen.window.stores import AccumulatorKind, FeatureSamples, Formula, gathered

_routine = routines_in("lufe_window_extremes.h")

_HEIGHT = AccumulatorKind("height", "uint16_t", 2, _routine("lufe_keep_largest", Price(18, 22)))
_PEAK = AccumulatorKind("peak", "lufe_peak_t", 6, _routine("lufe_keep_peak", Price(42, 10, 34, 2)))

_LARGEST = _routine("lufe_largest", Price(34, 14, 52, 2, each=18))
_SUBTRACT = _routine("lufe_subtract", Price(12, 20))
_TIME_OF_PEAK = _routine("lufe_time_of_peak", Price(30, 14, 56, 2, each=25))


def highest(s: FeatureSamples) -> Call:
    return _LARGEST(gathered(_HEIGHT, s.samples, s.x))


def deepest(s: FeatureSamples) -> Call:
    """The lowest sample, negated."""
    return _LARGEST(gathered(_HEIGHT, s.samples, STEP(0, s.x)))


FORMULAS: dict[str, Formula] = {
    "min": lambda s: _SUBTRACT(0, deepest(s)),
    "max": highest,
    "range": lambda s: _SUBTRACT(highest(s), _SUBTRACT(0, deepest(s))),
    "max_abs_diff": lambda s: _LARGEST(gathered(_HEIGHT, s.samples[1:], ABS(step(s)))),
    "time_of_min": lambda s: _TIME_OF_PEAK(gathered(_PEAK, s.samples, STEP(0, s.x))),
    "time_of_max": lambda s: _TIME_OF_PEAK(gathered(_PEAK, s.samples, s.x)),
}

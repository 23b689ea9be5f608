"""The features of change, as calls of lufe_window_changes.h."""

from lufe_edge.codegen.window.arithmetic import ABS, STEP
from lufe_edge.codegen.window.calls import Call, Price, routines_in
from lufe_edge.codegen.window.levels import total
from lufe_edge.codegen.window.stores import AccumulatorKind, FeatureSamples, Formula, gathered

_routine = routines_in("lufe_window_changes.h")

_COUNT = AccumulatorKind("count", "uint16_t", 2, _routine("lufe_count_if", Price(16, 20)))
_RAMP = AccumulatorKind(
    "ramp", "lufe_ramp_t", 10, _routine("lufe_add_to_ramp", Price(70, 10, 72, 2))
)

_DIFFER_IN_SIGN = _routine("lufe_differ_in_sign", Price(4, 8))
_BELOW = _routine("lufe_below", Price(3, 6))
_COUNT_TOTAL = _routine("lufe_count_total", Price(26, 14, 36, 2, each=15))
_SLOPE = _routine("lufe_slope", Price(190, 14, 190, 24, each=122))


def step(s: FeatureSamples, lag: int = 1, ago: int = 0) -> Call:
    return STEP(s.earlier(ago), s.earlier(ago + lag))


def _count(samples: range, happened: Call) -> Call:
    return _COUNT_TOTAL(gathered(_COUNT, samples, happened))


FORMULAS: dict[str, Formula] = {
    "mean_abs_diff": lambda s: total(s.samples[1:], ABS(step(s))),
    "drift": lambda s: total(s.samples[1:], step(s)),
    "slope": lambda s: _SLOPE(gathered(_RAMP, s.samples, s.x)),
    "crossings": lambda s: _count(s.samples[1:], _DIFFER_IN_SIGN(s.x, s.earlier(1))),
    "turns": lambda s: _count(s.samples[2:], _DIFFER_IN_SIGN(step(s), step(s, ago=1))),
    "falls": lambda s: _count(s.samples[s.lag :], _BELOW(s.x, s.earlier(s.lag))),
    "bends": lambda s: _count(
        s.samples[2 * s.lag :], _BELOW(step(s, s.lag), step(s, s.lag, ago=s.lag))
    ),
}

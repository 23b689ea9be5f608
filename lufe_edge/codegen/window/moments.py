"""The crest factor, skewness and kurtosis, as calls of lufe_window_moments.h."""

from lufe_edge.codegen.window.arithmetic import LOGARITHM, MULTIPLY_64, RATIO, ROOT, ROUNDED_MEAN
from lufe_edge.codegen.window.calls import Call, Price, routines_in
from lufe_edge.codegen.window.extremes import deepest, highest
from lufe_edge.codegen.window.levels import squares, total
from lufe_edge.codegen.window.stores import AccumulatorKind, FeatureSamples, Formula, gathered

_routine = routines_in("lufe_window_moments.h")

_CUBES = AccumulatorKind("cubes", "uint64_t", 8, _routine("lufe_add_cube", Price(360, 10, 124, 30)))
_FOURTHS = AccumulatorKind(
    "fourths", "uint64_t", 8, _routine("lufe_add_fourth", Price(350, 10, 120, 30))
)

_TOTAL = _routine("lufe_power_total", Price(60, 22, 84, 6, each=41))
_CENTRAL = _routine("lufe_central", Price(0, 0, 380, 0), MULTIPLY_64, ROUNDED_MEAN)
_CREST = _routine("lufe_crest", Price(4150, 40, 342, 95), _CENTRAL, LOGARITHM)
# These two have dear sites: totals that several features share are kept on the stack.
_SKEWNESS = _routine("lufe_skewness", Price(9500, 85, 478, 120), _CENTRAL, ROOT, RATIO)
_KURTOSIS = _routine("lufe_kurtosis", Price(8300, 110, 536, 115), _CENTRAL, LOGARITHM)


def _sums(s: FeatureSamples, order: int) -> list[Call]:
    """Of the samples' powers, from the first to the `order`th."""
    higher = [_TOTAL(gathered(kind, s.samples, s.x)) for kind in (_CUBES, _FOURTHS)]
    return [total(s.samples, s.x), squares(s.samples, s.x), *higher][:order]


FORMULAS: dict[str, Formula] = {
    "crest": lambda s: _CREST(*_sums(s, 2), highest(s), deepest(s), s.n),
    "skewness": lambda s: _SKEWNESS(*_sums(s, 3), s.n),
    "kurtosis": lambda s: _KURTOSIS(*_sums(s, 4), s.n),
}

"""The features of level and spread, as calls of lufe_window_levels.h."""

from collections.abc import Hashable

from lufe_edge.codegen.window import arithmetic
from lufe_edge.codegen.window.arithmetic import SCATTER, WIDE_TOTAL
from lufe_edge.codegen.window.calls import Call, Price, Routine, Sample, routines_in
from lufe_edge.codegen.window.stores import AccumulatorKind, FeatureSamples, Formula, gathered

_routine = routines_in("lufe_window_levels.h")

_SUM = AccumulatorKind("sum", "uint32_t", 4, _routine("lufe_add_to_sum", Price(28, 36)))
_SQUARES = AccumulatorKind("squares", "lufe_wide_t", 6, arithmetic.ADD_SAMPLE_SQUARE)
_PRODUCTS = AccumulatorKind("products", "lufe_wide_t", 6, arithmetic.ADD_PRODUCT)

_SUM_TOTAL = _routine("lufe_sum_total", Price(42, 16, 56, 6, each=19))
_SIGNED_TOTAL = _routine("lufe_signed_total", Price(150, 22, 18, 16, each=22), WIDE_TOTAL)
_STD = _routine("lufe_std", Price(840, 20, 54, 38), SCATTER, arithmetic.ROOT)
_LOG_STD = _routine("lufe_log_std", Price(920, 20, 150, 48), SCATTER, arithmetic.LOGARITHM)
_RELATIVE_MEAN = _routine("lufe_relative_mean", Price(105, 12, 90, 15))
_CORRELATION = _routine(
    "lufe_correlation", Price(1900, 40, 148, 70), arithmetic.RATIO, arithmetic.MULTIPLY_32
)

WORTH_SHARING = {_STD, arithmetic.ROUNDED_MEAN}
"""Slow routines that several features may call alike. Each gives at most 32 bits."""


def total(samples: range, term: Hashable) -> Call:
    return _SUM_TOTAL(gathered(_SUM, samples, term))


def squares(samples: range, x: Sample) -> Call:
    return WIDE_TOTAL(gathered(_SQUARES, samples, x))


def _spread(routine: Routine, samples: range, x: Sample) -> Call:
    return routine(squares(samples, x), total(samples, x), len(samples))


def _relative_mean(s: FeatureSamples) -> Call:
    mean = arithmetic.ROUNDED_MEAN(total(range(s.window), s.x), s.window)
    return _RELATIVE_MEAN(total(s.samples, s.x), s.n, mean)


def _correlation(s: FeatureSamples) -> Call:
    n = s.n - s.lag
    late, early = s.samples[s.lag :], s.samples[:n]
    products = _SIGNED_TOTAL(gathered(_PRODUCTS, late, s.x, Sample(s.y.track, s.lag)))
    scatter = SCATTER(products, total(late, s.x), total(early, s.y), n)
    return _CORRELATION(scatter, _spread(_STD, s.samples, s.x), _spread(_STD, s.samples, s.y), s.n)


FORMULAS: dict[str, Formula] = {
    "mean": lambda s: total(s.samples, s.x),
    "relative_mean": _relative_mean,
    "mean_abs": lambda s: total(s.samples, arithmetic.ABS(s.x)),
    "rms": lambda s: _STD(squares(s.samples, s.x), 0, s.n),
    "std": lambda s: _spread(_STD, s.samples, s.x),
    "log_std": lambda s: _spread(_LOG_STD, s.samples, s.x),
    "corr": _correlation,
}

"""Each statistic in time as calls of the C routines, with what each routine costs on an AVR."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from lufe_edge.codegen.window.stores import (
    AccumulatorKind,
    Array,
    Call,
    Cut,
    FeatureSamples,
    Formula,
    Price,
    Read,
    Routine,
    Sample,
    StoreLayout,
    Timing,
    gathered,
    routines_in,
)
from lufe_edge.model.fronts.statistics import LEVELS

_math = routines_in("lufe_window_math.h")

ABS = _math("lufe_abs", Price(6, 10))
STEP = _math("lufe_step", Price(3, 6))
ADD_PRODUCT = _math("lufe_add_product", Price(68, 12, 78, 3))
ADD_SAMPLE_SQUARE = _math("lufe_add_sample_square", Price(57, 10, 64, 3))
ADD_SQUARE = _math("lufe_add_square", Price(93, 14, 108, 2))
_ROOT_32 = _math("lufe_root32", Price(250, 4, 124, 2))
MAGNITUDE = _math("lufe_magnitude", Price(375, 12, 158, 10), _ROOT_32)
ROOT = _math("lufe_root", Price(430, 4, 132, 17), _ROOT_32)
LOGARITHM = _math("lufe_logarithm", Price(440, 12, 250, 26))
WIDE_TOTAL = _math("lufe_wide_total", Price(120, 22, 110, 13, each=22))
SCATTER = _math("lufe_scatter", Price(375, 24, 506, 24))

# The compiler's own.
MULTIPLY_32 = _math("__umulsidi3", Price(0, 0, 120))
MULTIPLY_64 = _math("__muldi3", Price(0, 0, 400), MULTIPLY_32)
DIVIDE_32 = _math("__udivmodsi4", Price(0, 0, 70))
_DIVIDE_64 = _math("__udivdi3", Price(0, 0, 380))

RATIO = _math("lufe_ratio", Price(1650, 4, 384, 50), _DIVIDE_64)
ROUNDED_MEAN = _math("lufe_rounded_mean", Price(780, 8, 78, 10), DIVIDE_32)


_levels = routines_in("lufe_window_levels.h")

_SUM = AccumulatorKind("sum", "uint32_t", 4, _levels("lufe_add_to_sum", Price(28, 36)))
_SQUARES = AccumulatorKind("squares", "lufe_wide_t", 6, ADD_SAMPLE_SQUARE)
_PRODUCTS = AccumulatorKind("products", "lufe_wide_t", 6, ADD_PRODUCT)

_SUM_TOTAL = _levels("lufe_sum_total", Price(42, 16, 56, 6, each=19))
_SIGNED_TOTAL = _levels("lufe_signed_total", Price(150, 22, 18, 16, each=22), WIDE_TOTAL)
_STD = _levels("lufe_std", Price(840, 20, 54, 38), SCATTER, ROOT)
_LOG_STD = _levels("lufe_log_std", Price(920, 20, 150, 48), SCATTER, LOGARITHM)
_RELATIVE_MEAN = _levels("lufe_relative_mean", Price(105, 12, 90, 15))
_CORRELATION = _levels("lufe_correlation", Price(1900, 40, 148, 70), RATIO, MULTIPLY_32)

WORTH_SHARING = {_STD, ROUNDED_MEAN}
"""Slow routines that several features may call alike. Each gives at most 32 bits."""


def total(samples: range, term: Hashable) -> Call:
    return _SUM_TOTAL(gathered(_SUM, samples, term))


def squares(samples: range, x: Sample) -> Call:
    return WIDE_TOTAL(gathered(_SQUARES, samples, x))


def _spread(routine: Routine, samples: range, x: Sample) -> Call:
    return routine(squares(samples, x), total(samples, x), len(samples))


def _relative_mean(s: FeatureSamples) -> Call:
    mean = ROUNDED_MEAN(total(range(s.window), s.x), s.window)
    return _RELATIVE_MEAN(total(s.samples, s.x), s.n, mean)


def _correlation(s: FeatureSamples) -> Call:
    n = s.n - s.lag
    late, early = s.samples[s.lag :], s.samples[:n]
    products = _SIGNED_TOTAL(gathered(_PRODUCTS, late, s.x, Sample(s.y.track, s.lag)))
    scatter = SCATTER(products, total(late, s.x), total(early, s.y), n)
    return _CORRELATION(scatter, _spread(_STD, s.samples, s.x), _spread(_STD, s.samples, s.y), s.n)


_changes = routines_in("lufe_window_changes.h")

_COUNT = AccumulatorKind("count", "uint16_t", 2, _changes("lufe_count_if", Price(16, 20)))
_RAMP = AccumulatorKind(
    "ramp", "lufe_ramp_t", 10, _changes("lufe_add_to_ramp", Price(70, 10, 72, 2))
)

_DIFFER_IN_SIGN = _changes("lufe_differ_in_sign", Price(4, 8))
_BELOW = _changes("lufe_below", Price(3, 6))
_COUNT_TOTAL = _changes("lufe_count_total", Price(26, 14, 36, 2, each=15))
_SLOPE = _changes("lufe_slope", Price(190, 14, 190, 24, each=122))


def step(s: FeatureSamples, lag: int = 1, ago: int = 0) -> Call:
    return STEP(s.earlier(ago), s.earlier(ago + lag))


def _count(samples: range, happened: Call) -> Call:
    return _COUNT_TOTAL(gathered(_COUNT, samples, happened))


_extremes = routines_in("lufe_window_extremes.h")

_HEIGHT = AccumulatorKind("height", "uint16_t", 2, _extremes("lufe_keep_largest", Price(18, 22)))
_PEAK = AccumulatorKind("peak", "lufe_peak_t", 6, _extremes("lufe_keep_peak", Price(42, 10, 34, 2)))

_LARGEST = _extremes("lufe_largest", Price(34, 14, 52, 2, each=18))
_SUBTRACT = _extremes("lufe_subtract", Price(12, 20))
_TIME_OF_PEAK = _extremes("lufe_time_of_peak", Price(30, 14, 56, 2, each=25))


def highest(s: FeatureSamples) -> Call:
    return _LARGEST(gathered(_HEIGHT, s.samples, s.x))


def deepest(s: FeatureSamples) -> Call:
    """The lowest sample, negated."""
    return _LARGEST(gathered(_HEIGHT, s.samples, STEP(0, s.x)))


_moments = routines_in("lufe_window_moments.h")

_CUBES = AccumulatorKind("cubes", "uint64_t", 8, _moments("lufe_add_cube", Price(360, 10, 124, 30)))
_FOURTHS = AccumulatorKind(
    "fourths", "uint64_t", 8, _moments("lufe_add_fourth", Price(350, 10, 120, 30))
)

_TOTAL = _moments("lufe_power_total", Price(60, 22, 84, 6, each=41))
_CENTRAL = _moments("lufe_central", Price(0, 0, 380, 0), MULTIPLY_64, ROUNDED_MEAN)
_CREST = _moments("lufe_crest", Price(4150, 40, 342, 95), _CENTRAL, LOGARITHM)
# These two have dear sites: totals that several features share are kept on the stack.
_SKEWNESS = _moments("lufe_skewness", Price(9500, 85, 478, 120), _CENTRAL, ROOT, RATIO)
_KURTOSIS = _moments("lufe_kurtosis", Price(8300, 110, 536, 115), _CENTRAL, LOGARITHM)


def _sums(s: FeatureSamples, order: int) -> list[Call]:
    """Of the samples' powers, from the first to the `order`th."""
    higher = [_TOTAL(gathered(kind, s.samples, s.x)) for kind in (_CUBES, _FOURTHS)]
    return [total(s.samples, s.x), squares(s.samples, s.x), *higher][:order]


_octaves = routines_in("lufe_window_octaves.h")

_ADD = _octaves("lufe_add_to_octave", Price(95, 20, 174, 24, each=136), ADD_SQUARE)
_OCTAVE = _octaves("lufe_octave", Price(1000, 14, 66, 36), WIDE_TOTAL, MULTIPLY_64, ROOT)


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
    "mean": lambda s: total(s.samples, s.x),
    "relative_mean": _relative_mean,
    "mean_abs": lambda s: total(s.samples, ABS(s.x)),
    "rms": lambda s: _STD(squares(s.samples, s.x), 0, s.n),
    "std": lambda s: _spread(_STD, s.samples, s.x),
    "log_std": lambda s: _spread(_LOG_STD, s.samples, s.x),
    "corr": _correlation,
    "mean_abs_diff": lambda s: total(s.samples[1:], ABS(step(s))),
    "drift": lambda s: total(s.samples[1:], step(s)),
    "slope": lambda s: _SLOPE(gathered(_RAMP, s.samples, s.x)),
    "crossings": lambda s: _count(s.samples[1:], _DIFFER_IN_SIGN(s.x, s.earlier(1))),
    "turns": lambda s: _count(s.samples[2:], _DIFFER_IN_SIGN(step(s), step(s, ago=1))),
    "falls": lambda s: _count(s.samples[s.lag :], _BELOW(s.x, s.earlier(s.lag))),
    "bends": lambda s: _count(
        s.samples[2 * s.lag :], _BELOW(step(s, s.lag), step(s, s.lag, ago=s.lag))
    ),
    "min": lambda s: _SUBTRACT(0, deepest(s)),
    "max": highest,
    "range": lambda s: _SUBTRACT(highest(s), _SUBTRACT(0, deepest(s))),
    "max_abs_diff": lambda s: _LARGEST(gathered(_HEIGHT, s.samples[1:], ABS(step(s)))),
    "time_of_min": lambda s: _TIME_OF_PEAK(gathered(_PEAK, s.samples, STEP(0, s.x))),
    "time_of_max": lambda s: _TIME_OF_PEAK(gathered(_PEAK, s.samples, s.x)),
    "crest": lambda s: _CREST(*_sums(s, 2), highest(s), deepest(s), s.n),
    "skewness": lambda s: _SKEWNESS(*_sums(s, 3), s.n),
    "kurtosis": lambda s: _KURTOSIS(*_sums(s, 4), s.n),
    **{name: partial(_octave, level=level) for name, level in LEVELS.items()},
}

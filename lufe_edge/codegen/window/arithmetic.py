"""The routines of lufe_window_math.h."""

from lufe_edge.codegen.window.calls import Price, routines_in

_routine = routines_in("lufe_window_math.h")

ABS = _routine("lufe_abs", Price(6, 10))
STEP = _routine("lufe_step", Price(3, 6))
ADD_PRODUCT = _routine("lufe_add_product", Price(68, 12, 78, 3))
ADD_SAMPLE_SQUARE = _routine("lufe_add_sample_square", Price(57, 10, 64, 3))
ADD_SQUARE = _routine("lufe_add_square", Price(93, 14, 108, 2))
_ROOT_32 = _routine("lufe_root32", Price(250, 4, 124, 2))
MAGNITUDE = _routine("lufe_magnitude", Price(375, 12, 158, 10), _ROOT_32)
ROOT = _routine("lufe_root", Price(430, 4, 132, 17), _ROOT_32)
LOGARITHM = _routine("lufe_logarithm", Price(440, 12, 250, 26))
WIDE_TOTAL = _routine("lufe_wide_total", Price(120, 22, 110, 13, each=22))
SCATTER = _routine("lufe_scatter", Price(375, 24, 506, 24))

# The compiler's own.
MULTIPLY_32 = _routine("__umulsidi3", Price(0, 0, 120))
MULTIPLY_64 = _routine("__muldi3", Price(0, 0, 400), MULTIPLY_32)
DIVIDE_32 = _routine("__udivmodsi4", Price(0, 0, 70))
_DIVIDE_64 = _routine("__udivdi3", Price(0, 0, 380))

RATIO = _routine("lufe_ratio", Price(1650, 4, 384, 50), _DIVIDE_64)
ROUNDED_MEAN = _routine("lufe_rounded_mean", Price(780, 8, 78, 10), DIVIDE_32)

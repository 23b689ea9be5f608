"""The cost of lufe_convert.h, from feature values to inputs, and of a table's front."""

from dataclasses import dataclass
from operator import attrgetter
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Feeding, Tables
from lufe_edge.codegen.tables import (
    conversion_table,
)
from lufe_edge.model import Bits, Columns, Conversion

_PADDING = ByCpu(avr=2, plain=0, dsp=4)  # the most bytes that a tuned path adds to each

_CALL = ByCpu(avr=Bound(stack=14, time=50), plain=Bound(stack=32, time=14))

# The times below are for each value. A float is slowest when it is negative and needs the most
# shifting. On AVR they also allow for `Conversion.wide`, which only training decides.
_FLOAT = ByCpu(Bound(code=380, time=118), Bound(code=200, time=62), Bound(code=180, time=24))
_INTEGER = ByCpu(Bound(code=380, time=156), Bound(code=260, time=58), Bound(code=220, time=46))

# One curved input puts a test in the path of every float. A curved integer has its bits counted.
_FLOAT_CURVE = ByCpu(Bound(code=36, time=5), Bound(code=60, time=5), Bound(code=40, time=3))
_INTEGER_CURVE = ByCpu(Bound(code=110, time=120), Bound(code=130, time=90), Bound(code=70, time=14))

# An AVR moves an integer a byte at a time. _INTEGER allows for two bytes either way, which covers
# the exponents that training gives to a 32-bit feature. A file may hold others, up to 15 bytes off.
_NEAR_EXPONENTS = range(-16, 24)
_FAR_TIME = ByCpu(avr=160, plain=0)


@dataclass(frozen=True)
class ConversionShape:
    n_inputs: int
    bits: Bits  # of each result
    n_curved: int = 0
    n_far: int = 0  # whose exponent is not among _NEAR_EXPONENTS

    @classmethod
    def of(cls, conversion: Conversion, bits: Bits) -> Self:
        n_far = sum(exponent not in _NEAR_EXPONENTS for exponent in conversion.exponent.tolist())
        return cls(len(conversion), bits, int(conversion.curved.sum()), n_far)

    @property
    def tables(self) -> Tables:
        n, names = self.n_inputs, attrgetter("features")
        return [conversion_table("lufe_conversions", "input scales", n, "conversion", names)]

    def from_floats(self, cpu: str) -> Bound:
        each = _FLOAT[cpu] + _FLOAT_CURVE[cpu] if self.n_curved else _FLOAT[cpu]
        return self._call(cpu) + each.repeated(self.n_inputs)

    def from_integers(self, cpu: str) -> Bound:
        bound = self._call(cpu) + _INTEGER[cpu].repeated(self.n_inputs)
        bound += Bound(time=self.n_far * _FAR_TIME[cpu])
        return bound + _INTEGER_CURVE[cpu].repeated(self.n_curved) if self.n_curved else bound

    def _call(self, cpu: str) -> Bound:
        results = self.n_inputs * self.bits // 8
        return _CALL[cpu] + Bound(code=self.n_inputs * _PADDING[cpu], stack=results)


@dataclass(frozen=True)
class ColumnsShape:
    """A table's front costs nothing: the row holds the features already."""

    keeps_samples: ClassVar[bool] = False
    runs_apart: ClassVar[bool] = False

    n_values: int

    @classmethod
    def of(cls, front: Columns, n_features: int) -> Self:
        return cls(n_features)

    @property
    def rows_per_answer(self) -> int:
        return 1

    @property
    def rows_in_answer(self) -> int:
        return 1

    @property
    def tables(self) -> Tables:
        return []

    def bound(self, cpu: str) -> Bound:
        return Bound()

    def mean_time(self, cpu: str) -> float:
        return 0

    def feeding(self, cpu: str) -> Feeding:
        return Feeding(interrupt=0, slot_bytes=4 * self.n_values, times=[0])

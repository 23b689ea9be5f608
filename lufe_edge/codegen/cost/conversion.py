"""The cost of lufe_convert.h: from feature values to inputs."""

from dataclasses import dataclass
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.model import Bits, Conversion

CONVERSION_BYTES = 12  # a lufe_conversion_t

_FLOAT = ByCpu(avr=Bound(code=380, stack=12, time=156), plain=Bound(code=260, stack=40, time=70))
_FLOAT_CURVE = ByCpu(avr=Bound(code=32, time=4), plain=Bound(code=44, time=4))
_INTEGER = ByCpu(avr=Bound(code=560, stack=24, time=460), plain=Bound(code=300, stack=40, time=130))
_INTEGER_CURVE = ByCpu(avr=Bound(code=180, time=500), plain=Bound(code=120, time=180))


@dataclass(frozen=True)
class ConversionShape:
    n_inputs: int
    bits: Bits  # of each result
    n_curved: int = 0

    @classmethod
    def of(cls, conversion: Conversion, bits: Bits) -> Self:
        return cls(len(conversion), bits, int(conversion.curved.sum()))

    @property
    def tables(self) -> Tables:
        return {"input scales": self.n_inputs * CONVERSION_BYTES}

    def from_floats(self, cpu: str) -> Bound:
        bound = _FLOAT[cpu] + _FLOAT_CURVE[cpu] if self.n_curved else _FLOAT[cpu]
        return bound.repeated(self.n_inputs) + self._results

    def from_integers(self, cpu: str) -> Bound:
        bound = _INTEGER[cpu].repeated(self.n_inputs) + self._results
        return bound + _INTEGER_CURVE[cpu].repeated(self.n_curved) if self.n_curved else bound

    @property
    def _results(self) -> Bound:
        return Bound(stack=self.n_inputs * self.bits // 8)

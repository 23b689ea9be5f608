"""The cost of an RBF scorer: lufe_rbf.h, then a weighted sum of the kernel's values."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.codegen.cost.sums import distance, weighted_sum, weighted_sum_tables
from lufe_edge.codegen.tables import (
    Table,
    signed,
)
from lufe_edge.model import Bits
from lufe_edge.model.scorers import Rbf

# The call and its saved registers. The code includes the 130 bytes of lufe_halving_curve.
_KERNEL = ByCpu(avr=Bound(code=260, stack=24, time=150), plain=Bound(code=200, stack=40, time=40))

# From a distance to the kernel's value. It is slowest when the rate and the distance have the most
# bytes to multiply, and the value is shifted by 15 places.
_CENTRE = {
    8: ByCpu(Bound(code=270, time=124), Bound(code=110, time=50), Bound(code=110, time=42)),
    16: ByCpu(Bound(code=300, time=144), Bound(code=120, time=52), Bound(code=120, time=40)),
}

# lufe_within_bound, for each input. Only 16-bit inputs can pass the bound.
_RANGE_CHECK = ByCpu(avr=Bound(code=56, time=15), plain=Bound(code=64, time=11))


@dataclass(frozen=True)
class RbfShape:
    n_inputs: int
    n_centres: int
    n_scores: int
    bits: Bits

    @classmethod
    def of(cls, scorer: Rbf) -> Self:
        n_centres, n_inputs = scorer.kernel.centres.shape
        return cls(n_inputs, n_centres, scorer.n_scores, scorer.bits)

    @property
    def n_terms(self) -> int:
        return self.n_centres

    @property
    def size(self) -> str:
        return f"k = {self.n_inputs}, {self.n_centres} centres, {self.bits} bits"

    @property
    def tables(self) -> Tables:
        dimensions, centres = (self.n_centres, self.n_inputs), attrgetter("scorer.kernel.centres")
        return [
            Table("lufe_centres", "centres", signed(self.bits), dimensions, centres),
            *weighted_sum_tables(self.n_scores, self.n_terms, 16),
        ]

    def bound(self, cpu: str, n_computed: int) -> Bound:
        return self.kernel(cpu) + weighted_sum(cpu, self.n_terms, 16).repeated(n_computed)

    def kernel(self, cpu: str) -> Bound:
        """The kernel's value at every centre, which all scores share."""
        centre = _CENTRE[self.bits][cpu] + distance(cpu, self.n_inputs, self.bits)
        bound = _KERNEL[cpu] + centre.repeated(self.n_centres) + Bound(stack=2 * self.n_centres)
        return bound + _RANGE_CHECK[cpu].repeated(self.n_inputs) if self.bits == 16 else bound

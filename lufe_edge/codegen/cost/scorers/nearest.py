"""The cost of a nearest-centre scorer: lufe_nearest.h."""

from dataclasses import dataclass
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.centres import CentresShape
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.model.scorers.nearest import Nearest

# lufe_nearest's call, its saved registers and the two scores.
_SEARCH = ByCpu(avr=Bound(code=170, stack=26, time=130), plain=Bound(code=90, stack=48, time=36))

# Finding the input that differs most, by the bits of a place. The time is for each input.
_FURTHEST = {
    8: ByCpu(avr=Bound(code=60, time=30), plain=Bound(code=50, time=18)),
    16: ByCpu(avr=Bound(code=90, time=42), plain=Bound(code=56, time=18)),
}


@dataclass(frozen=True)
class NearestShape:
    centres: CentresShape

    @classmethod
    def of(cls, scorer: Nearest) -> Self:
        return cls(CentresShape.of(scorer))

    @property
    def size(self) -> str:
        centres = self.centres
        return f"k = {centres.n_inputs}, {centres.n_centres} centres, {centres.place_bits} bits"

    @property
    def tables(self) -> Tables:
        return self.centres.tables("lufe", "scorer")

    def bound(self, cpu: str, n_computed: int) -> Bound:
        furthest = _FURTHEST[self.centres.place_bits][cpu].repeated(self.centres.n_inputs)
        return _SEARCH[cpu] + self.centres.bound(cpu) + furthest

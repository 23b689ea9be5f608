"""The cost of a nearest-centre scorer: lufe_nearest.h."""

from dataclasses import dataclass
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.centres import CentresShape
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.model.scorers.nearest import Nearest

# lufe_nearest's own loops, its saved registers and the two scores.
_SEARCH = ByCpu(avr=Bound(code=330, stack=30, time=150), plain=Bound(code=150, stack=56, time=40))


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
        return {"centres": self.centres.centre_bytes, "spreads": self.centres.scale_bytes}

    def bound(self, cpu: str, n_computed: int) -> Bound:
        furthest = Bound(time=1.5 * self.centres.differences(cpu))  # it also keeps an index
        return _SEARCH[cpu] + self.centres.bound(cpu) + furthest

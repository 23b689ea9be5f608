"""The cost of lufe_centres.h, which anomaly detectors and guards share."""

from dataclasses import dataclass, replace
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.model import Bits
from lufe_edge.model.scorers.nearest import Nearest

# lufe_place and lufe_distance_to: their code, and the time of a call with its saved registers.
_PLACE = ByCpu(avr=Bound(code=130, stack=14, time=60), plain=Bound(code=50, stack=24, time=16))
_DISTANCE = ByCpu(avr=Bound(code=130, time=80), plain=Bound(code=60, time=28))

# Their time for each input. A difference is slowest when it is the widest so far.
_SCALING_TIME = ByCpu(avr=62, plain=14)
_DIFFERENCE_TIME = {8: ByCpu(avr=24, plain=17), 16: ByCpu(avr=34, plain=18)}


@dataclass(frozen=True)
class CentresShape:
    n_inputs: int
    n_centres: int
    place_bits: Bits

    @classmethod
    def of(cls, scorer: Nearest) -> Self:
        return cls(len(scorer.scale), len(scorer.centres), scorer.place_bits)

    @property
    def centre_bytes(self) -> int:
        return self.n_centres * self.n_inputs * self.place_bits // 8

    @property
    def scale_bytes(self) -> int:
        return 2 * self.n_inputs

    def bound(self, cpu: str) -> Bound:
        """Scaling the inputs, and then the distance to every centre."""
        places = Bound(
            stack=self.n_inputs * self.place_bits // 8, time=self.n_inputs * _SCALING_TIME[cpu]
        )
        distance = _DISTANCE[cpu] + Bound(time=self.differences(cpu))
        return _PLACE[cpu] + places + distance.repeated(self.n_centres)

    def again(self, cpu: str) -> Bound:
        """The same, where the code is there already."""
        return replace(self.bound(cpu), code=0)

    def differences(self, cpu: str) -> float:
        """The time of one pass over a centre."""
        return self.n_inputs * _DIFFERENCE_TIME[self.place_bits][cpu]

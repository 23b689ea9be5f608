"""The cost of lufe_centres.h, which anomaly detectors and guards share."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.codegen.cost.sums import Loop
from lufe_edge.codegen.tables import (
    Table,
    unsigned,
)
from lufe_edge.model import Bits
from lufe_edge.model.scorers.nearest import Nearest

# lufe_place, by the bits of an input. The time is for each input.
_SCALING = {
    8: ByCpu(avr=Bound(code=60, time=30), plain=Bound(code=44, time=14)),
    16: ByCpu(avr=Bound(code=90, time=44), plain=Bound(code=50, time=14)),
}

# The terms of lufe_next_distance, by the bits of a place. One is slowest when it is the widest so
# far. On AVR they are counted from lufe_centres_avr.h, with 3 cycles a round.
_DIFFERENCES = {
    8: ByCpu(avr=Loop(20, 14.5, 2), plain=Loop(44, 17, 1), dsp=Loop(44, 15, 1)),
    16: ByCpu(avr=Loop(36, 25.5, 2), plain=Loop(44, 17, 1), dsp=Loop(44, 15, 1)),
}
_LONG_SUM = 255  # with more inputs than this, an AVR carries into one more byte

# Starting and finishing each distance, and comparing it.
_CENTRE = {
    8: ByCpu(avr=Bound(code=70, time=36), plain=Bound(code=40, time=20)),
    16: ByCpu(avr=Bound(code=100, time=56), plain=Bound(code=40, time=20)),
}


@dataclass(frozen=True)
class CentresShape:
    n_inputs: int
    n_centres: int
    place_bits: Bits
    input_bits: Bits = 16

    @classmethod
    def of(cls, scorer: Nearest) -> Self:
        return cls(len(scorer.scale), len(scorer.centres), scorer.place_bits, scorer.bits)

    def tables(self, prefix: str, path: str, *, flat: bool = False) -> Tables:
        """Of the scorer at this path in a model. The guard's C takes its centres as one row."""
        k, n = self.n_inputs, self.n_centres
        scales, centres = attrgetter(f"{path}.scale"), attrgetter(f"{path}.centres")
        place, dimensions = unsigned(self.place_bits), (n * k,) if flat else (n, k)
        return [
            Table(f"{prefix}_scales", "spreads", unsigned(16), (k,), scales),
            Table(f"{prefix}_centres", "centres", place, dimensions, centres),
        ]

    def bound(self, cpu: str) -> Bound:
        """Scaling the inputs, and then the distance to every centre."""
        places = _SCALING[self.input_bits][cpu].repeated(self.n_inputs)
        places += Bound(stack=self.n_inputs * self.place_bits // 8)
        bits = self.place_bits
        centre = _CENTRE[bits][cpu] + _DIFFERENCES[bits][cpu].bound(self.n_inputs)
        if self.n_inputs > _LONG_SUM:
            centre += Bound(code=6, time=self.n_inputs)
        return places + centre.repeated(self.n_centres)

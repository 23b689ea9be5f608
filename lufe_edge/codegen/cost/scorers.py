"""The shape and cost of each kind of scorer, and of the inner loops that they share."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Tables
from lufe_edge.codegen.tables import Table, scalar, signed, unsigned
from lufe_edge.model import Bits
from lufe_edge.model.scorers import Linear, Rbf
from lufe_edge.model.scorers.nearest import Nearest
from lufe_edge.model.scorers.rbf import MAX_PEAK_BITS


@dataclass(frozen=True)
class Loop:
    """A sum that is unrolled. The terms left over from its rounds stand outside it."""

    term_code: float
    term_time: float  # with its share of the counting
    unroll: int

    def bound(self, n_terms: int) -> Bound:
        written = n_terms % self.unroll + self.unroll * (n_terms >= self.unroll)
        return Bound(code=written * self.term_code, time=n_terms * self.term_time)


# On AVR the terms are assembly, so these are counted from lufe_sums_avr.h, with 3 cycles a round.
_PRODUCTS = {
    8: ByCpu(avr=Loop(16, 12.75, 4), plain=Loop(28, 8, 4), dsp=Loop(9, 2.75, 16)),
    16: ByCpu(avr=Loop(42, 32.5, 2), plain=Loop(20, 8, 4), dsp=Loop(7, 2, 16)),
}
_SQUARES = {
    8: ByCpu(avr=Loop(20, 14.75, 4), plain=Loop(38, 10, 4), dsp=Loop(12, 3.25, 16)),
    16: ByCpu(avr=Loop(36, 28.5, 2), plain=Loop(32, 11, 4), dsp=Loop(9, 2.5, 16)),
}

# The call, the registers that it saves, finding the row of weights, and loading the bias.
_SCORE = ByCpu(avr=Bound(code=84, stack=12, time=72), plain=Bound(code=80, stack=24, time=24))


def weighted_sum(cpu: str, n_terms: int, bits: Bits) -> Bound:
    """One score, as LUFE_WEIGHTED_SUM computes it."""
    return _SCORE[cpu] + _PRODUCTS[bits][cpu].bound(n_terms)


def weighted_sum_tables(n_scores: int, n_terms: int, bits: Bits) -> Tables:
    weights, biases = attrgetter("scorer.weights"), attrgetter("scorer.biases")
    return [
        Table("lufe_weights", "weights", signed(bits), (n_scores, n_terms), weights),
        Table("lufe_biases", "biases", signed(32), (n_scores,), biases),
    ]


def distance(cpu: str, n_inputs: int, bits: Bits) -> Bound:
    """The terms of one lufe_distance."""
    return _SQUARES[bits][cpu].bound(n_inputs)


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
    """Of lufe_centres.h, which anomaly detectors and guards share."""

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


@dataclass(frozen=True)
class LinearShape:
    n_inputs: int
    n_scores: int
    bits: Bits

    @classmethod
    def of(cls, scorer: Linear) -> Self:
        return cls(scorer.weights.shape[1], scorer.n_scores, scorer.bits)

    @property
    def size(self) -> str:
        return f"k = {self.n_inputs}, {self.bits} bits"

    @property
    def tables(self) -> Tables:
        return weighted_sum_tables(self.n_scores, self.n_inputs, self.bits)

    def bound(self, cpu: str, n_computed: int) -> Bound:
        return weighted_sum(cpu, self.n_inputs, self.bits).repeated(n_computed)


# lufe_nearest's call, its saved registers and the two scores.
_SEARCH = ByCpu(avr=Bound(code=170, stack=26, time=130), plain=Bound(code=90, stack=48, time=36))

# Finding the input that differs most, by the bits of a place. The time is for each input.
_FURTHEST = {
    8: ByCpu(avr=Bound(code=60, time=30), plain=Bound(code=50, time=18)),
    16: ByCpu(avr=Bound(code=90, time=42), plain=Bound(code=56, time=18)),
}


@dataclass(frozen=True)
class NearestShape:
    """Of lufe_nearest.h."""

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


# The call and its saved registers. The code includes the 130 bytes of lufe_halving_curve.
_KERNEL = ByCpu(avr=Bound(code=260, stack=24, time=150), plain=Bound(code=200, stack=40, time=40))

# From a distance to the kernel's value. It is slowest when the rate and the distance have the most
# bytes to multiply, and the value is shifted by 15 places.
_RBF_CENTRE = {
    8: ByCpu(Bound(code=270, time=124), Bound(code=110, time=50), Bound(code=110, time=42)),
    16: ByCpu(Bound(code=300, time=144), Bound(code=120, time=52), Bound(code=120, time=40)),
}

# lufe_within_bound, for each input. Only 16-bit inputs can pass the bound.
_RANGE_CHECK = ByCpu(avr=Bound(code=56, time=15), plain=Bound(code=64, time=11))


@dataclass(frozen=True)
class RbfShape:
    """Of lufe_rbf.h, and then a weighted sum of the kernel's values."""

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
            scalar("LUFE_PEAK_BITS", unsigned(8), "scorer.kernel.peak_bits", (1, MAX_PEAK_BITS)),
            scalar("LUFE_RATE", unsigned(32), "scorer.kernel.rate"),
            scalar("LUFE_FARTHEST", unsigned(32), "scorer.kernel.farthest"),
        ]

    def bound(self, cpu: str, n_computed: int) -> Bound:
        return self.kernel(cpu) + weighted_sum(cpu, self.n_terms, 16).repeated(n_computed)

    def kernel(self, cpu: str) -> Bound:
        """The kernel's value at every centre, which all scores share."""
        centre = _RBF_CENTRE[self.bits][cpu] + distance(cpu, self.n_inputs, self.bits)
        bound = _KERNEL[cpu] + centre.repeated(self.n_centres) + Bound(stack=2 * self.n_centres)
        return bound + _RANGE_CHECK[cpu].repeated(self.n_inputs) if self.bits == 16 else bound


# lufe_widen, for each input.
_WIDEN = ByCpu(avr=Bound(code=50, time=16), plain=Bound(code=36, time=8))


@dataclass(frozen=True)
class RbfLinearShape(RbfShape):
    """Of lufe_rbf_linear.h, which adds a linear term."""

    @property
    def n_terms(self) -> int:
        return self.n_centres + self.n_inputs

    def bound(self, cpu: str, n_computed: int) -> Bound:
        inputs = _WIDEN[cpu].repeated(self.n_inputs) + Bound(stack=2 * self.n_inputs)
        return super().bound(cpu, n_computed) + inputs

"""The cost of the two inner loops in lufe_sums.h, which scorers are built from."""

from dataclasses import dataclass
from operator import attrgetter

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.codegen.tables import (
    Table,
    signed,
)
from lufe_edge.model import Bits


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

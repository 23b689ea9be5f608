"""The cost of a linear scorer."""

from dataclasses import dataclass
from typing import Self

from lufe_edge.codegen.cost.bound import Bound
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.codegen.cost.sums import weighted_sum, weighted_sum_tables
from lufe_edge.model import Bits
from lufe_edge.model.scorers import Linear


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

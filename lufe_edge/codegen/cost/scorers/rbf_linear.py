"""The cost of an RBF scorer with a linear term: lufe_rbf_linear.h."""

from dataclasses import dataclass

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.scorers.rbf import RbfShape

# lufe_widen, for each input.
_WIDEN = ByCpu(avr=Bound(code=50, time=16), plain=Bound(code=36, time=8))


@dataclass(frozen=True)
class RbfLinearShape(RbfShape):
    @property
    def n_terms(self) -> int:
        return self.n_centres + self.n_inputs

    def bound(self, cpu: str, n_computed: int) -> Bound:
        inputs = _WIDEN[cpu].repeated(self.n_inputs) + Bound(stack=2 * self.n_inputs)
        return super().bound(cpu, n_computed) + inputs

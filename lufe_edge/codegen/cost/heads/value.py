"""The cost of a regressor's head: lufe_value.h."""

from dataclasses import dataclass
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.model.heads.value import ValueHead

# From a score to a level. The code includes lufe_high_product, and the time a shift of 31
# places, which AVR makes one at a time.
_LEVEL = ByCpu(avr=Bound(code=370, stack=14, time=450), plain=Bound(code=160, stack=16, time=56))

# lufe_uncurve. AVR shifts a bit at a time, and may have 31 to go.
_CURVE = ByCpu(avr=Bound(code=190, stack=4, time=300), plain=Bound(code=80, time=20))

# lufe_to_float, which is slowest for a scaled integer of 1.
_FLOAT = ByCpu(avr=Bound(code=230, time=320), plain=Bound(code=110, time=120))

# Filling in the result and returning it. The code allows for the serial loop's printing of it.
_RESULT = ByCpu(avr=Bound(code=720, stack=64, time=320), plain=Bound(code=260, stack=72, time=80))


@dataclass(frozen=True)
class ValueShape:
    row_call: ClassVar[str] = "model_estimate"

    curved: bool
    n_scores: int = 2  # the second is for the interval
    n_labels: int = 0
    label_size: int = 0

    @classmethod
    def of(cls, head: ValueHead) -> Self:
        return cls(bool(head.knee_bits), head.n_scores)

    @property
    def tables(self) -> Tables:
        return []

    @property
    def scores_computed(self) -> int:
        return self.n_scores

    def bound(self, cpu: str) -> Bound:
        number = _FLOAT[cpu] + _CURVE[cpu] if self.curved else _FLOAT[cpu]
        n_numbers = 2 * self.n_scores - 1
        return _LEVEL[cpu].repeated(self.n_scores) + number.repeated(n_numbers) + _RESULT[cpu]

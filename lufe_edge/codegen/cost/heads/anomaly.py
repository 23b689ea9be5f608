"""The cost of an anomaly detector's head: lufe_anomaly.h."""

from dataclasses import dataclass
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.model.heads.anomaly import LABELS, AnomalyHead

# Raising a saturated distance, comparing with the threshold, and filling in the result.
_ANSWER = ByCpu(avr=Bound(code=240, stack=24, time=170), plain=Bound(code=114, stack=40, time=48))


@dataclass(frozen=True)
class AnomalyShape:
    row_call: ClassVar[str] = "model_detect"

    n_labels: int = len(LABELS)
    label_size: int = max(map(len, LABELS)) + 1

    @classmethod
    def of(cls, head: AnomalyHead) -> Self:
        return cls()

    @property
    def tables(self) -> Tables:
        return []

    @property
    def scores_computed(self) -> int:
        return 2

    def bound(self, cpu: str) -> Bound:
        return _ANSWER[cpu]

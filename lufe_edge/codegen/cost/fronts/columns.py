"""A table's front costs nothing: the row holds the features already."""

from dataclasses import dataclass
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound
from lufe_edge.codegen.cost.parts import Feeding, Tables
from lufe_edge.model import Columns


@dataclass(frozen=True)
class ColumnsShape:
    keeps_samples: ClassVar[bool] = False

    n_values: int

    @classmethod
    def of(cls, front: Columns, n_features: int) -> Self:
        return cls(n_features)

    @property
    def rows_per_answer(self) -> int:
        return 1

    @property
    def rows_in_answer(self) -> int:
        return 1

    @property
    def tables(self) -> Tables:
        return []

    def bound(self, cpu: str) -> Bound:
        return Bound()

    def mean_time(self, cpu: str) -> float:
        return 0

    def feeding(self, cpu: str) -> Feeding:
        return Feeding(interrupt=0, slot_bytes=4 * self.n_values, times=[0])

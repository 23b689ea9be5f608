"""The front of a table's model: each row holds the features already."""

from typing import ClassVar, Literal

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fronts.base import Features, Front


class Columns(Front):
    unit: ClassVar[str] = "row"
    row_name: ClassVar[str] = "row"
    keeps_samples: ClassVar[bool] = False

    kind: Literal["columns"] = "columns"

    def extract(self, values: Floats, starts: Bools, conversion: Conversion) -> Features:
        return Features(self.due(values, starts), values, *conversion.from_floats(values))

    def due(self, values: Floats, starts: Bools) -> Ints:
        return np.arange(len(starts))

    def first_needed(self, taken: Floats) -> int:
        return len(taken)

    def input_names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return features

    def input_conversion(self, conversion: Conversion) -> Conversion:
        return conversion

    def gives(self, n_features: int) -> bool:
        return True

    @property
    def needed_for_an_answer(self) -> str:
        return "rows"

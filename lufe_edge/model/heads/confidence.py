"""From the winner's margin to the chance, in percent, that it is right."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Ints
from lufe_edge.model.fields import IntVector, Part, require, within
from lufe_edge.model.rounding import shift_down

N_POINTS = 17
STEP_BITS = 4


class Calibration(Part):
    """A rising line through 17 points. Point i stands at a margin of `i * 2**(shift + 4)`."""

    shift: int = Field(ge=0, le=24)
    percent: IntVector
    unsure_below: int = Field(default=0, ge=0, le=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.percent) == N_POINTS, f"percent needs {N_POINTS} points")
        require(
            within(self.percent, 0, 100) and (np.diff(self.percent) >= 0).all(),
            "percent must rise, from 0 to 100",
        )
        return self

    def confidence(self, margins: Ints) -> Ints:
        position = (margins >> self.shift).clip(max=(N_POINTS - 1) << STEP_BITS)
        point, between = np.divmod(position, 1 << STEP_BITS)
        rise = np.append(np.diff(self.percent), 0)
        return np.asarray(self.percent[point] + shift_down(rise[point] * between, STEP_BITS))

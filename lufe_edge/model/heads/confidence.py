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
    """Rising lines through 17 points. Point i stands at a margin of `i * 2**(shift + 4)`."""

    shift: int = Field(ge=0, le=24)
    percent: IntVector  # one curve after another
    n_curves: int = Field(default=1, ge=1)  # one for each class, or one for them all
    unsure_below: int = Field(default=0, ge=0, le=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = self.n_curves * N_POINTS
        require(len(self.percent) == needed, f"percent needs {needed} points")
        require(
            within(self.percent, 0, 100) and (np.diff(self._curves) >= 0).all(),
            "percent must rise, from 0 to 100",
        )
        return self

    def confidence(self, margins: Ints, winners: Ints) -> Ints:
        position = (margins >> self.shift).clip(max=(N_POINTS - 1) << STEP_BITS)
        point, between = np.divmod(position, 1 << STEP_BITS)
        place = winners % self.n_curves, point
        rises = np.diff(self._curves, append=self._curves[:, -1:])
        return np.asarray(self._curves[place] + shift_down(rises[place] * between, STEP_BITS))

    @property
    def _curves(self) -> Ints:
        return self.percent.reshape(-1, N_POINTS)

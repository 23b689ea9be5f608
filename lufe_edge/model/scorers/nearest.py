"""How far the inputs lie from the nearest of a few centres, as the C core computes it."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import MAX_CENTRES, FloatMatrix, IntMatrix, IntVector, require, within
from lufe_edge.model.scorers.base import Bits, FloatScorer, Scorer, largest

SCALE_BITS = 16
WIDEST_WEIGHT = 4
_CELLS_AT_ONCE = 2**18


def nearest_centre(places: NDArray[Any], centres: NDArray[Any]) -> NDArray[Any]:
    """For each row, its distance to the nearest centre, and the input that differs most from it.

    A distance is the sum of the differences, plus four times the widest. That needs no
    multiplication, and one input far astray is not lost among many ordinary ones.
    """
    found = []
    for part in np.array_split(places, len(places) * centres.size // _CELLS_AT_ONCE + 1):
        apart = np.abs(part[:, None, :] - centres)
        distances = apart.sum(axis=2) + WIDEST_WEIGHT * apart.max(axis=2)
        best = np.arange(len(part)), distances.argmin(axis=1)
        found.append(np.column_stack([distances[best], apart[best].argmax(axis=1)]))
    return np.vstack(found)


class Nearest(Scorer):
    """Its two scores are those of `nearest_centre`. 4,100 terms of 16 bits cannot overflow."""

    kind: Literal["nearest"] = "nearest"
    place_bits: Bits  # of the inputs once they are scaled, and of the centres
    scale: IntVector  # in 65,536ths; it gives the inputs' usual spreads one size
    centres: IntMatrix  # centres x inputs, unsigned

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.centres.shape[1] == len(self.scale), "the centres do not suit the scales")
        require(len(self.centres) <= MAX_CENTRES, f"a model has at most {MAX_CENTRES} centres")
        require(within(self.scale, 0, 2**SCALE_BITS - 1), "a scale is out of range")
        require(self.place_bits <= self.bits, "the centres have more bits than the inputs")
        require(within(self.centres, 0, 2**self.place_bits - 1), "a centre is out of range")
        return self

    @property
    def n_scores(self) -> int:
        return 2

    @property
    def name(self) -> str:
        return f"nearest of {len(self.centres)} centre{'s' * (len(self.centres) > 1)}"

    def facts(self) -> dict[str, JsonValue]:
        return {"kernel": self.kind, "n_centres": len(self.centres)}

    def check_inputs(self, conversion: Conversion) -> None:
        require(len(self.scale) == len(conversion), "the centres do not suit the inputs")
        require(within(conversion.limits, 0, largest(self.bits)), "an input can outgrow its bits")

    def padded(self, n_centres: int) -> Self:
        """With at least that many centres. They repeat its own, which changes no score."""
        shape = max(n_centres, len(self.centres)), len(self.scale)
        return self.replace(centres=np.resize(self.centres, shape))

    def places(self, inputs: Ints) -> Ints:
        raised = inputs + 2 ** (self.bits - 1)
        return np.asarray(raised * self.scale >> SCALE_BITS + self.bits - self.place_bits)

    def scores(self, inputs: Ints) -> Ints:
        narrow = (
            self.places(inputs).astype(np.int32),
            self.centres.astype(np.int32),
        )  # twice as fast
        return nearest_centre(*narrow).astype(np.int64)


class FloatNearest(FloatScorer):
    kind: Literal["nearest"] = "nearest"
    centres: FloatMatrix

    @property
    def n_inputs(self) -> int:
        return int(self.centres.shape[1])

    @property
    def n_scores(self) -> int:
        return 2

    def scores(self, scaled: Floats) -> Floats:
        return nearest_centre(scaled, self.centres)

"""The model as trained, in floating point. The conversion and the scorer approximate it."""

from typing import Self

from pydantic import model_validator

from lufe_edge.arrays import Floats
from lufe_edge.model.fields import Part, require
from lufe_edge.model.scaling import Scaling
from lufe_edge.model.scorers import AnyFloatScorer


class FloatModel(Part):
    scaling: Scaling
    scorer: AnyFloatScorer

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.scorer.n_inputs == len(self.scaling.scale), "the scorer has the wrong width")
        return self

    def scores(self, values: Floats) -> Floats:
        return self.scorer.scores(self.scaling.apply(values))

"""Scorers: from integer inputs to scores. A new kind joins both unions here."""

from typing import Annotated

from pydantic import Field

from lufe_edge.model.scorers.base import MAX_SCORE, Bits, FloatScorer, Scorer, largest
from lufe_edge.model.scorers.linear import FloatLinear, Linear
from lufe_edge.model.scorers.nearest import FloatNearest, Nearest
from lufe_edge.model.scorers.rbf import FloatRbf, Rbf
from lufe_edge.model.scorers.rbf_linear import FloatRbfLinear, RbfLinear

AnyScorer = Annotated[Linear | Rbf | RbfLinear | Nearest, Field(discriminator="kind")]
AnyFloatScorer = Annotated[
    FloatLinear | FloatRbf | FloatRbfLinear | FloatNearest, Field(discriminator="kind")
]

__all__ = [
    "MAX_SCORE",
    "AnyFloatScorer",
    "AnyScorer",
    "Bits",
    "FloatLinear",
    "FloatRbf",
    "FloatScorer",
    "Linear",
    "Rbf",
    "Scorer",
    "largest",
]

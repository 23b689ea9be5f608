"""Heads: from scores to an answer. A new kind joins `AnyHead`."""

from typing import Annotated

from pydantic import Field

from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.model.heads.base import Cell, Fields, Head
from lufe_edge.model.heads.classes import Calibration, ClassHead, typed_labels
from lufe_edge.model.heads.value import ValueHead

AnyHead = Annotated[ClassHead | AnomalyHead | ValueHead, Field(discriminator="kind")]

__all__ = ["AnyHead", "Calibration", "Cell", "ClassHead", "Fields", "Head", "typed_labels"]

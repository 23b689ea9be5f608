"""Adapters: what a model learns in the field. Each kind of head has one."""

from typing import Annotated

from pydantic import Field

from lufe_edge.model.adapters.base import Adapter, Examples
from lufe_edge.model.adapters.normal import Normal
from lufe_edge.model.adapters.offset import Offset
from lufe_edge.model.adapters.prototypes import Prototypes

AnyAdapter = Annotated[Prototypes | Normal | Offset, Field(discriminator="kind")]

__all__ = ["Adapter", "AnyAdapter", "Examples", "Normal", "Offset", "Prototypes"]

"""Fronts: from rows or samples to feature values. A new kind joins `AnyFront`."""

from typing import Annotated

from pydantic import Field

from lufe_edge.model.fronts.base import Columns, Features, Feed, Front
from lufe_edge.model.fronts.events import Events
from lufe_edge.model.fronts.sound import Sound
from lufe_edge.model.fronts.window import Signal

AnyFront = Annotated[Columns | Signal | Events | Sound, Field(discriminator="kind")]

__all__ = ["AnyFront", "Columns", "Events", "Features", "Feed", "Front", "Signal", "Sound"]

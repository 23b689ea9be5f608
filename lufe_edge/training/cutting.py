"""Which way samples are cut into windows: by the user's flags, or as an earlier model's were."""

from collections.abc import Callable
from typing import Any

from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.training.sources.cutting import EventWindowing, Windowing
from lufe_edge.training.sources.trigger import EventRequest, TriggerFlag

Cutting = Windowing | EventRequest

_BY_FRONT: dict[str, Callable[[Any, int | None], Windowing]] = {
    "window": Windowing.of_front,
    "events": EventWindowing.of_front,
}


def cutting_of(
    window: int | None,
    hop: int | None,
    max_channels: int | None,
    *,
    events: bool = False,
    trigger: TriggerFlag = None,
    before: int | None = None,
    rest: int | None = None,
) -> Cutting | None:
    """None for a table of features."""
    if events and hop is not None:
        raise LufeError("--hop does not apply to events, which get one answer each", "Leave it out")
    if events:
        return EventRequest.of(window, max_channels, trigger, before, rest)
    if any(flag is not None for flag in (trigger, before, rest)):
        raise LufeError("--trigger, --before and --rest apply to events", "Add --events")
    return Windowing.of(window, hop, max_channels)


def windowing_like(model: Model, max_channels: int | None = None) -> Windowing | None:
    """None for a model of a table."""
    of_front = _BY_FRONT.get(model.front.kind)
    return of_front(model.front, max_channels) if of_front else None

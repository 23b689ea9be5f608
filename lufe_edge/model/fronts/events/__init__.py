"""The front of an event model: one window for each gesture, tap or knock."""

from lufe_edge.model.fronts.events.front import Events
from lufe_edge.model.fronts.events.trigger import MAX_BASELINE, MAX_REST, MAX_THRESHOLD, Trigger

__all__ = ["MAX_BASELINE", "MAX_REST", "MAX_THRESHOLD", "Events", "Trigger"]

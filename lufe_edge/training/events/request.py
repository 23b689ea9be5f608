"""How the user asks for events. Whatever is left out is learned from the recordings."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from lufe_edge.data import Table
from lufe_edge.data.words import listed, nearest_first, quoted
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.model.fronts.events import MAX_BASELINE, MAX_REST
from lufe_edge.model.fronts.window import MAX_CHANNELS, MAX_WINDOW
from lufe_edge.training.events.activity import Activity, usual_baseline
from lufe_edge.training.events.windowing import EventWindowing

TriggerFlag = float | str | Iterable[float | str] | Mapping[str, float] | None
"""Sizes, each alone or as "NAME=SIZE"."""

_ANY = ""  # in place of a channel's name


@dataclass(frozen=True)
class EventRequest:
    window: int | None = None
    max_channels: int | None = None
    sizes: tuple[tuple[str, float], ...] = ()  # of the movement that starts an event, by channel
    before: int | None = None
    rest: int | None = None

    @classmethod
    def of(
        cls,
        window: int | None,
        max_channels: int | None,
        trigger: TriggerFlag,
        before: int | None,
        rest: int | None,
    ) -> Self:
        check_ranges(
            ("--window", window, 2, MAX_WINDOW),
            ("--max-channels", max_channels, 1, MAX_CHANNELS),
            ("--before", before, 0, min(MAX_BASELINE, (window or MAX_WINDOW) - 1)),
            ("--rest", rest, 0, MAX_REST),
        )
        if isinstance(trigger, Mapping):
            trigger = [f"{name}={size}" for name, size in trigger.items()]
        elif isinstance(trigger, str) or not isinstance(trigger, Iterable):
            trigger = [] if trigger is None else [trigger]
        return cls(window, max_channels, tuple(_size(str(each)) for each in trigger), before, rest)

    @property
    def flag(self) -> str:
        given = {"window": self.window, "max-channels": self.max_channels, "before": self.before}
        given |= {"rest": self.rest, "trigger": len(self.sizes) or None}
        return next((flag for flag, value in given.items() if value is not None), "events")

    def settled(self, samples: Table) -> EventWindowing:
        activity = self._activity(samples)
        thresholds, baseline = self._thresholds(activity), activity.baseline
        bursts = activity.bursts(thresholds)
        activity.warn_of_noise(thresholds)
        before = bursts.usual_lead(baseline) if self.before is None else self.before
        window = self.window or min(bursts.usual_length() + before + 1, MAX_WINDOW)
        return EventWindowing(
            window=window,
            hop=window,
            max_channels=self.max_channels,
            thresholds=thresholds,
            baseline=baseline,
            before=min(before, window - 1),
            rest=bursts.enough_rest(window) if self.rest is None else self.rest,
        )

    def _activity(self, samples: Table) -> Activity:
        """A first look finds how long the events are, since recordings may be mostly rest."""
        before = self.before or 0
        rough = Activity.of(samples, usual_baseline(samples, self.window, before))
        rough = replace(rough, samples=rough.one_event_each(self.max_channels))
        length = rough.bursts(rough.thresholds(self.max_channels)).usual_length()
        return Activity.of(rough.samples, usual_baseline(samples, self.window or length, before))

    def _thresholds(self, activity: Activity) -> dict[str, float]:
        """A size with no name is for the channels that would have been chosen."""
        sizes = dict(self.sizes)
        for name in sizes.keys() - {_ANY, *activity.channels}:
            raise LufeError(
                f"--trigger names {quoted(name)}, which the device would not be given",
                f"Choose from {listed(nearest_first(name, activity.channels))}",
            )
        if not sizes:
            return activity.thresholds(self.max_channels)
        if (size := sizes.pop(_ANY, None)) is not None:
            sizes = dict.fromkeys(activity.thresholds(self.max_channels), size) | sizes
        if len(sizes) > (self.max_channels or MAX_CHANNELS):
            raise LufeError(
                f"--trigger needs {len(sizes)} channels, which --max-channels does not allow",
                "Name fewer, or raise --max-channels",
            )
        return sizes


def _size(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        size = float(number)
    except ValueError:
        size = math.nan
    if not 0 < size < math.inf:
        raise LufeError(
            f"--trigger cannot be {quoted(text)}",
            "Give a size above 0 in the sensor's units, alone or after a channel, as in ax=0.3",
        )
    return name.strip(), size

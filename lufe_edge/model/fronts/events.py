"""The front of an event model: a trigger, and one window for each gesture, tap or knock."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.fields import Part, require
from lufe_edge.model.fronts.base import Feed
from lufe_edge.model.fronts.window import SAMPLE_LIMIT, Signal, Windows, last_readings
from lufe_edge.model.recordings import final_rows, first_rows, rows_around

MAX_BASELINE = 64
MAX_REST = 2**16 - 1
MAX_THRESHOLD = 2 * SAMPLE_LIMIT


class Trigger(Part):
    """A sample is active if some channel lies further from its baseline than its threshold.

    The baseline is the mean of the samples just before, so no resting level has to be known.
    """

    thresholds: tuple[int, ...]  # for each channel, in its steps; 0 where it starts no event
    baseline: int = Field(ge=1, le=MAX_BASELINE)  # samples in that mean
    before: int = Field(ge=0)  # samples of the window that precede the first active one
    rest: int = Field(ge=0, le=MAX_REST)  # samples with no activity that must precede an event

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(any(self.thresholds), "no channel can start an event")
        require(all(0 <= t <= MAX_THRESHOLD for t in self.thresholds), "a threshold is too big")
        require(self.before <= self.baseline, "the window begins before the baseline")
        return self

    @property
    def channels(self) -> list[int]:
        return [channel for channel, threshold in enumerate(self.thresholds) if threshold]

    def active(self, samples: Ints, starts: Bools) -> Bools:
        away = departures(samples[:, self.channels], starts, self.baseline)
        return np.asarray((away > np.array(self.thresholds)[self.channels]).any(axis=1))

    def onsets(self, samples: Ints, starts: Bools, window: int) -> Ints:
        """The rows at which an event begins. None does while another's window is filling."""
        rows, firsts = np.flatnonzero(self.active(samples, starts)), first_rows(starts)
        previous = np.append(-1, rows)[:-1]
        onsets: list[int] = []
        for row in rows[(previous < firsts[rows]) | (rows - previous > self.rest)].tolist():
            if not onsets or onsets[-1] < firsts[row] or row - onsets[-1] >= window:
                onsets.append(row)
        return np.array(onsets, np.int64)


def departures(samples: Ints | Floats, starts: Bools, baseline: int) -> Floats:
    """How far each lies from its baseline. A recording's first stands in for those before it."""
    rows, firsts = np.arange(len(samples)), first_rows(starts)
    totals = np.cumsum(samples, axis=0) - samples
    oldest = np.maximum(rows - baseline, firsts)
    sums = totals - totals[oldest] + (baseline - (rows - oldest))[:, None] * samples[firsts]
    return np.asarray(np.abs(baseline * samples - sums) / baseline)


_MOST_FRESH_STARTS_TRIED = 8


class Events(Signal):
    """A window that waits for its trigger.

    The samples reach it `trigger.before` late, so its answer comes with the `window`-th sample
    from the onset. Events never overlap, so `hop` is `window`.
    """

    unit: ClassVar[str] = "event"
    is_triggered: ClassVar[bool] = True

    kind: Literal["events"] = "events"  # type: ignore[assignment]
    trigger: Trigger

    @model_validator(mode="after")
    def _check_trigger(self) -> Self:
        require(self.hop == self.window, "events cannot overlap")
        require(len(self.trigger.thresholds) == len(self.channels), "the trigger suits no channels")
        require(self.trigger.before < self.window, "the window ends before its trigger")
        return self

    @property
    def needed_channels(self) -> list[int]:
        return self.trigger.channels

    def _on_channels(self, used: list[int]) -> dict[str, object]:
        thresholds = [self.trigger.thresholds[channel] for channel in used]
        trigger = self.trigger.replace(thresholds=thresholds)
        return super()._on_channels(used) | {"trigger": trigger}

    @property
    def thresholds(self) -> dict[str, float]:
        """Of the channels that can start an event, in their own units."""
        sizes = self.trigger.thresholds / 2.0**self.conversion.exponent
        return {self.channels[c]: float(sizes[c]) for c in self.trigger.channels}

    def onsets(self, values: Floats, starts: Bools) -> Ints:
        return self.trigger.onsets(self.samples(values, starts)[0], starts, self.window)

    def members(self, onsets: Ints, starts: Bools) -> Ints:
        """Events x the rows of each window."""
        return rows_around(onsets, starts, np.arange(self.window) - self.trigger.before)

    def windows(self, values: Floats, starts: Bools | None = None) -> Windows:
        feed = self.feed(values, np.zeros(len(values), bool) if starts is None else starts)
        samples, flags = self.samples(feed.values, feed.starts)
        onsets = self.trigger.onsets(samples, feed.starts, self.window)
        members = self.members(onsets, feed.starts)
        ends = np.arange(self.window - 1, members.size, self.window)
        computed = self.computed_at(samples[members.ravel()], ends)
        features, watched = np.hsplit(computed, [len(self.features)])
        rows = feed.sources[onsets + self.window - 1]
        return Windows(rows, features, np.bitwise_or.reduce(flags[members], axis=1), watched)

    def feed(self, values: Floats, starts: Bools, *, has_ended: bool = True) -> Feed:
        """Where a recording ends during an event, its last readings are repeated to complete it."""
        onsets, repeats = self.onsets(values, starts), np.zeros(len(values), np.int64)
        finals = final_rows(starts)[onsets]
        np.maximum.at(repeats, finals, onsets + self.window - 1 - finals)
        repeats[-1:] *= has_ended
        sources = np.repeat(np.arange(len(values)), 1 + repeats)
        is_own = np.diff(sources, prepend=-1) > 0
        fed = np.where(is_own[:, None], values[sources], last_readings(values, starts)[sources])
        return Feed(fed, starts[sources] & is_own, sources)

    def due(self, values: Floats, starts: Bools) -> Ints:
        onsets = self.onsets(values, starts)
        rows = onsets + self.window - 1
        return np.asarray(rows[rows <= final_rows(starts)[onsets]])

    def first_needed(self, taken: Floats) -> int:
        """A restart forgets the baseline and any event, so it must come in a long enough quiet."""
        trigger, rows, starts = self.trigger, np.arange(len(taken)), np.zeros(len(taken), bool)
        samples, _ = self.samples(taken, starts)
        is_busy = np.zeros(len(taken) + self.window + trigger.rest, bool)
        for onset in trigger.onsets(samples, starts, self.window):
            is_busy[onset : onset + self.window] = True
        latest = np.where(trigger.active(samples, starts), rows, -trigger.rest - 1)
        is_busy = is_busy[: len(taken)] | (rows - np.maximum.accumulate(latest) <= trigger.rest)
        busy = np.append(0, np.cumsum(is_busy))
        quiet = np.flatnonzero(busy[trigger.baseline :] == busy[: -trigger.baseline])
        for row in quiet[~np.isnan(taken[quiet]).any(axis=1)][::-1][:_MOST_FRESH_STARTS_TRIED]:
            afresh = slice(row, row + trigger.baseline)
            if not trigger.active(samples[afresh], starts[afresh]).any():
                return int(row)
        return 0

    def fixed(self) -> dict[str, Any]:
        return super().fixed() | {"trigger": self.trigger.model_dump(exclude={"thresholds"})}

    def lead_in(self, low: Floats, high: Floats) -> Floats:
        stillness = self.window + self.trigger.baseline + self.trigger.rest
        return np.vstack([np.tile(low, (stillness, 1)), high])

    def answer_rate(self, row_rate: float | None) -> float | None:
        return None

    @property
    def needed_for_an_answer(self) -> str:
        return f"movement that starts an event ({self.trigger_words})"

    @property
    def trigger_words(self) -> str:
        """Such as "ax or ay moves by 0.3, or gz by 40"."""
        alike: dict[str, list[str]] = {}
        for name, size in self.thresholds.items():
            alike.setdefault(f"{float(f'{size:.3g}'):g}", []).append(name)
        return ", or ".join(
            f"{' or '.join(names)} {'by' if place else 'moves by'} {size}"
            for place, (size, names) in enumerate(alike.items())
        )

    @property
    def timing_words(self) -> str:
        return (
            f"once for each event, from {self.window:,} samples. An event begins when "
            f"{self.trigger_words}, after at least {self.trigger.rest:,} samples of rest"
        )

    def facts(self) -> dict[str, JsonValue]:
        trigger: dict[str, Any] = self.trigger.model_dump() | {"thresholds": self.thresholds}
        return {"window": self.window, "hop": None, "trigger": trigger}

    def summary(self) -> dict[str, str]:
        trigger = self.trigger
        return super().summary() | {
            "Window": f"{self.window} samples for each event, {trigger.before} before its trigger",
            "Trigger": f"{self.trigger_words}, after {trigger.rest} samples of rest",
        }

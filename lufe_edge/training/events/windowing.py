"""Cutting recordings into the windows that the device's trigger would give."""

import logging
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.timing import names_of, runs_of
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.model import Events, Front, Signal
from lufe_edge.model.fronts.events import MAX_THRESHOLD, Trigger
from lufe_edge.model.fronts.window import last_readings
from lufe_edge.model.recordings import rows_around
from lufe_edge.training.events.rests import between_rests, margin, readings
from lufe_edge.training.signals.recordings import check_scales
from lufe_edge.training.signals.windowing import Windowing

log = logging.getLogger(__name__)

_TAKES_FOR_A_GUARD = 3  # of each event, the first of which is as it was recorded


@dataclass(frozen=True, kw_only=True)
class EventWindowing(Windowing):
    thresholds: dict[str, float] = field(hash=False)  # by channel, in its own units
    baseline: int
    before: int
    rest: int

    @classmethod
    def of_front(cls, front: Events, max_channels: int | None) -> Self:  # type: ignore[override]
        timing = front.trigger.model_dump(exclude={"thresholds"})
        return cls(front.window, front.hop, max_channels, thresholds=front.thresholds, **timing)

    def check(self, samples: Table, *, needs_every_label: bool = True) -> None:
        check_scales(runs_of(samples), samples)

    def front(self, bank: Signal) -> Events:
        sizes = np.array([self.thresholds.get(name, 0) for name in bank.channels])
        steps = np.ceil(sizes * 2.0**bank.conversion.exponent).clip(max=MAX_THRESHOLD)
        trigger = Trigger(
            thresholds=steps.astype(int).tolist(),
            baseline=self.baseline,
            before=self.before,
            rest=self.rest,
        )
        return Events.model_validate(dict(bank) | {"kind": "events", "trigger": trigger})

    def cut(self, samples: Table, bank: Signal) -> Table:
        """Each event's window, one after another."""
        front, values, starts = self.front(bank), samples.dense(), samples.starts()
        onsets = front.onsets(values, starts)
        _say_what_was_found(samples, onsets, front)
        members = front.members(onsets, starts)
        return _end_to_end(samples, members, last_readings(values, starts)[members])

    def retakes(self, samples: Table, bank: Signal, seed: int, ends: Ints) -> Ints:
        """Those events between rests, each aligned afresh by the trigger, and laid end to end."""
        front = self.front(bank)
        onsets = front.onsets(samples.dense(), samples.starts())[ends // self.window]
        takes = between_rests(samples, front, onsets, seed)
        n, length, width = takes.shape
        starts = np.arange(n * length) % length == 0
        converted, _ = front.samples(takes.reshape(-1, width), starts)
        active = front.trigger.active(converted, starts).reshape(n, length)
        active[:, : self.baseline] = False  # the baseline is still filling
        active[~active.any(axis=1), margin(front)] = True
        onsets = np.flatnonzero(starts) + active.argmax(axis=1)
        return converted[front.members(onsets, starts).ravel()]

    def for_guard(self, samples: Table, front: Front, seed: int) -> Table:
        """Each event several times, so that a rest around one does not make it unknown."""
        assert isinstance(front, Events)
        values, starts = readings(samples, front.channels), samples.starts()
        onsets = np.repeat(front.onsets(values, starts), _TAKES_FOR_A_GUARD)
        takes = between_rests(samples, front, onsets, seed)
        rows = rows_around(onsets, starts, np.arange(takes.shape[1]) - margin(front))
        takes[::_TAKES_FOR_A_GUARD] = values[rows[::_TAKES_FOR_A_GUARD]]
        return _end_to_end(replace(samples, names=front.channels), rows, takes)


def _end_to_end(samples: Table, rows: Ints, values: Floats) -> Table:
    """Each line of `rows` becomes a stretch, with the line of `values` that stands for it."""
    runs = np.cumsum(samples.starts(), dtype=np.int64) - 1
    recordings = runs if samples.recordings is None else samples.recordings
    return replace(
        replace(samples, recordings=recordings).take(rows.ravel()),
        values=values.reshape(rows.size, -1),
        stretches=np.repeat(np.arange(len(rows)), rows.shape[1]),
    )


def _say_what_was_found(samples: Table, onsets: Ints, front: Events) -> None:
    if not len(onsets):
        raise LufeError(
            f"{samples.source} has no {front.needed_for_an_answer}",
            "Check its units, or lower --trigger",
        )
    runs = runs_of(samples)
    counts = np.bincount(np.cumsum(samples.starts())[onsets] - 1, minlength=len(runs))
    log.info(f"Found {counted(len(onsets), 'event')} in {counted(len(runs), 'recording')}")
    if silent := [run for run, count in zip(runs, counts, strict=True) if count == 0]:
        labels = samples.labels
        lost = [] if labels is None else sorted(set(labels.tolist()) - set(labels[onsets].tolist()))
        never = f" So there is no class {listed(lost)}: the device stays silent." if lost else ""
        log.warning(
            f"Left out for starting no event: {counted(len(silent), 'recording')}, namely "
            f"{names_of(silent, samples)}.{never} An accuracy counts them as wrong. If they hold "
            "events, lower --trigger; if they hold only rest, remove them"
        )
    several = [run for run, count in zip(runs, counts, strict=True) if count > 1]
    if several and (samples.labels is not None or samples.targets is not None):
        log.warning(
            f"More than one event begins in {counted(len(several), 'recording')}, namely "
            f"{names_of(several, samples)}. All are used. If each is really one, raise --window "
            "or --rest"
        )

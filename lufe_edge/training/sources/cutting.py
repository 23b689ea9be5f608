"""How samples are cut into windows: by sliding, or at the events that a trigger finds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.timing import names_of, runs_of
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.model import Events, Front, Signal
from lufe_edge.model.fronts.events import MAX_THRESHOLD, Trigger
from lufe_edge.model.fronts.statistics import MAX_WINDOW
from lufe_edge.model.fronts.window import last_readings
from lufe_edge.model.recordings import final_rows, first_rows, rows_around
from lufe_edge.training.options import Options
from lufe_edge.training.sources.recordings import check_recordings, check_scales

log = logging.getLogger(__name__)


class Cutting(Protocol):
    """How the user asked for samples to be cut, perhaps with some of it left to the data."""

    def settled(self, samples: Table) -> "Windowing": ...


@dataclass(frozen=True)
class Windowing:
    """A window that slides. Its methods are the steps in which training on events differs."""

    window: int
    hop: int

    @classmethod
    def of(cls, options: Options) -> Self | None:
        if (window := options.window_length) is None:
            return None
        hop = window // 2 if options.hop is None else options.hop
        check_ranges(("--window", window, 2, MAX_WINDOW), ("--hop", hop, 1, window))
        return cls(window, hop)

    @classmethod
    def of_examples(cls, samples: Table) -> Self:
        """For data in which each recording is one example, and so one window."""
        assert samples.window is not None
        window = min(samples.window, MAX_WINDOW)
        log.info(f"Each recording is one example, so --window is {window:,}")
        check_ranges(("--window", window, 2, MAX_WINDOW))
        return cls(window, window // 2)

    @classmethod
    def of_front(cls, front: Signal) -> Self:
        return cls(front.window, front.hop)

    def settled(self, samples: Table) -> Self:
        return self

    def check(self, samples: Table, *, needs_every_label: bool = True) -> None:
        check_recordings(samples, self.window, needs_every_label=needs_every_label)

    def front(self, bank: Signal) -> Signal:
        """The bank, as the kind of front that the model will have."""
        return bank

    def cut(self, samples: Table, bank: Signal) -> Table:
        """Samples in which the windows end at the bank's `last_rows`."""
        return samples

    def retakes(self, samples: Table, bank: Signal, seed: int, ends: Ints) -> Ints | None:
        """Other samples to make copies from, for the windows that end at these rows of `cut`."""
        return None

    def for_guard(self, samples: Table, front: Front, seed: int) -> Table:
        """The samples that a guard should take as usual."""
        return samples


# Events as they might have been in a stream, with rest on either side.
#
# A recording is often cut so close to its event that the window reaches past it. `predict` repeats
# the recording's ends there, but in the field the sensor goes on reading. A model that had seen
# only the repeats would learn their perfect stillness.


_BLOCK, _QUIETEST = 8, 0.1  # samples; and the quantile of such blocks that is taken as rest
_QUIETEST_NOISE = 0.55  # what that quantile is, for white noise of size 1
_NOISES = 0.1, 1.5  # the range of a made-up rest's noise, as multiples of the recordings'
_MOST_NOISE = 1 / 6  # of a threshold, so that a made-up rest starts no event


def readings(samples: Table, channels: Sequence[str]) -> Floats:
    """With every gap bridged."""
    values = samples.dense(np.array([samples.names.index(name) for name in channels]))
    held = last_readings(np.where(np.isfinite(values), values, np.nan), samples.starts())
    return np.where(np.isnan(held), np.nanmedian(held, axis=0), held)


def resting_noise(values: Floats, starts: Bools) -> Floats:
    """Of each channel, from its second differences, which a smooth movement hardly adds to.

    It is at least half the channel's smallest step, since a reading that is stuck may flicker.
    """
    steps = np.abs(np.diff(values, axis=0))[~starts[1:]]
    smallest = np.nan_to_num(steps.min(axis=0, where=steps > 0, initial=np.inf), posinf=0)
    bends = np.diff(values, 2, axis=0)[~(starts[1:-1] | starts[2:])]
    if len(bends) < _BLOCK:
        return np.asarray(smallest / 2)
    blocks = bends[: len(bends) // _BLOCK * _BLOCK].reshape(-1, _BLOCK, values.shape[1])
    quietest = np.quantile(np.sqrt(np.square(blocks).mean(axis=1) / 6), _QUIETEST, axis=0)
    return np.asarray(np.maximum(quietest / _QUIETEST_NOISE, smallest / 2))


def margin(front: Events) -> int:
    """The rows that `between_rests` gives on each side of an event's window."""
    return front.trigger.baseline + front.window // 2


def between_rests(samples: Table, front: Events, onsets: Ints, seed: int) -> Floats:
    """Onsets x rows x channels: what was recorded around each, and beyond that a made-up rest."""
    values, starts = readings(samples, front.channels), samples.starts()
    rng, n = np.random.default_rng(seed), len(onsets)
    rows = onsets[:, None] + np.arange(-margin(front), front.window + margin(front))
    firsts, finals = first_rows(starts)[onsets, None], final_rows(starts)[onsets, None]
    recorded = values[rows.clip(firsts, finals)]

    # Where a recording was cut in mid-movement, its end says little about where the sensor rests.
    active = front.trigger.active(front.samples(values, starts)[0], starts)
    near = np.arange(front.trigger.baseline)
    cut_first = active[np.minimum(firsts + near, finals)][:, : len(near) // 2 + 1].any(axis=1)
    cut_final = active[np.maximum(finals - near, firsts)][:, : len(near) // 2 + 1].any(axis=1)
    returns = rng.uniform(size=n) < 0.5
    moved = np.where(rows < firsts, (cut_first & returns)[:, None], (cut_final & returns)[:, None])
    levels = np.where(moved[..., None], np.median(values, axis=0), recorded)

    noise, sizes = resting_noise(values, starts), front.thresholds
    loudest = max(noise[front.channels.index(name)] / size for name, size in sizes.items())
    low, high = np.log(_NOISES)
    scales = np.exp(rng.uniform(low, high, (n, 1, 1))) / max(1, loudest / _MOST_NOISE)
    rests = levels + scales * noise * rng.normal(size=recorded.shape)
    is_beyond = (rows < firsts) | (rows > finals)
    return np.asarray(np.where(is_beyond[..., None], rests, recorded))


# Cutting recordings into the windows that the device's trigger would give.


TAKES_FOR_A_GUARD = 3  # of each event, the first of which is as it was recorded


@dataclass(frozen=True, kw_only=True)
class EventWindowing(Windowing):
    thresholds: dict[str, float] = field(hash=False)  # by channel, in its own units
    baseline: int
    before: int
    rest: int

    @classmethod
    def of_front(cls, front: Events) -> Self:  # type: ignore[override]
        timing = front.trigger.model_dump(exclude={"thresholds"})
        return cls(front.window, front.hop, thresholds=front.thresholds, **timing)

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
        onsets = np.repeat(front.onsets(values, starts), TAKES_FOR_A_GUARD)
        takes = between_rests(samples, front, onsets, seed)
        rows = rows_around(onsets, starts, np.arange(takes.shape[1]) - margin(front))
        takes[::TAKES_FOR_A_GUARD] = values[rows[::TAKES_FOR_A_GUARD]]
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

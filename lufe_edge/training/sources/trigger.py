"""Learning a trigger: which channels show the events, how far they move, and for how long."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data import Table
from lufe_edge.data.words import listed, nearest_first, quoted
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.model.fronts.events import MAX_BASELINE, MAX_REST, departures
from lufe_edge.model.fronts.statistics import MAX_WINDOW
from lufe_edge.training.options import Options
from lufe_edge.training.sources.cutting import EventWindowing, readings, resting_noise
from lufe_edge.training.sources.sensors import sensors_of, three_axis_sensors

log = logging.getLogger(__name__)

_BASELINES_IN_AN_EVENT = 6
_BASELINES = 4, 32  # the fewest and the most samples
_BASELINE_CELLS = 100  # samples x channels, which the device holds in RAM

# Strengths are multiples of a sensor's noise, or of this share of its usual peak if that is more.
_LEAST_NOISE = 0.02
_WEAKEST = 0.005  # the quantile of the recordings that the trigger must be safe for
_USUAL_SHARE, _MOST_SHARE = 0.35, 0.6  # of that recording's peak
_CLEAR, _DOUBTFUL = 6, 3  # strengths that noise never reaches, and that it often does
_WORTH_A_SENSOR = 1.2  # times the weakest recording's strength

_PAUSES_OF_MANY = 4  # long ones in a usual recording, which then holds many events
_SHORTEST_EVENT = 7
_REST_MARGIN = 1.25
_SEVERAL_EVENTS = 3  # windows; recordings that are active for longer hold several


def usual_baseline(samples: Table, window: int | None, before: int) -> int:
    """A power of two, so that the device needs only a shift."""
    length = min(len(samples) / samples.starts().sum(), window or math.inf)
    wanted = np.clip(length / _BASELINES_IN_AN_EVENT, *_BASELINES)
    affordable = max(8, _BASELINE_CELLS // len(samples.columns))
    bits = min(round(math.log2(wanted)), affordable.bit_length() - 1)
    return 1 << max(bits, (before - 1).bit_length())


@dataclass(frozen=True)
class Bursts:
    """The active rows of each recording that has any, counted from its first row."""

    rows: list[Ints]
    kinds: Strings  # the recordings' labels

    def usual_lead(self, most: int) -> int:
        """A window should not reach back further than the recordings do."""
        return min(most, int(np.median([rows[0] for rows in self.rows])))

    def usual_length(self) -> int:
        """Enough for most events of the class that has the longest."""
        kinds = self.kinds
        usual = (np.quantile(self._lengths[kinds == kind], 0.75) for kind in np.unique(kinds))
        return max(_SHORTEST_EVENT, math.ceil(max(usual)))

    def enough_rest(self, window: int) -> int:
        """So that what follows a pause within an event is not taken for another."""
        least = math.ceil(window / 4)
        if np.median(self._lengths) > _SEVERAL_EVENTS * window:
            return least
        usual = np.quantile([np.diff(rows).max(initial=0) for rows in self.rows], 0.95)
        late = (np.diff(rows)[rows[1:] - rows[0] >= window].max(initial=0) for rows in self.rows)
        return min(window, max(least, math.ceil(_REST_MARGIN * max(usual, *late))))

    @property
    def _lengths(self) -> Ints:
        return np.array([rows[-1] - rows[0] + 1 for rows in self.rows])


class Watching(NamedTuple):
    """What the user's flags say of the channels that a trigger may watch."""

    max_channels: int | None = None
    max_sensors: int | None = None
    any_orientation: bool = False


@dataclass(frozen=True)
class Activity:
    samples: Table
    channels: tuple[str, ...]  # that the device could be given
    baseline: int
    departures: Floats  # rows x channels, as the trigger will measure them
    noise: Floats

    @classmethod
    def of(cls, samples: Table, baseline: int) -> Self:
        channels = tuple(name for name in samples.names if name not in samples.privileged)
        values, starts = readings(samples, channels), samples.starts()
        away = departures(values - np.median(values, axis=0), starts, baseline)
        return cls(samples, channels, baseline, away, resting_noise(values, starts))

    def thresholds(self, watching: Watching) -> dict[str, float]:
        """On as few sensors as show every event: above their noise, and well below each peak."""
        sensors = self._sensors(whole=watching.max_channels is None)
        peaks = np.maximum.reduceat(self.departures, self._firsts)
        peaks = np.column_stack([peaks[:, axes].max(axis=1) for axes in sensors])
        noise = np.array([self.noise[axes].max() for axes in sensors])
        units = np.maximum(noise, _LEAST_NOISE * np.quantile(peaks, 0.75, axis=0))
        strengths = np.divide(peaks, units, out=np.zeros_like(peaks), where=units > 0)
        if not strengths.any():
            raise LufeError(
                f"No channel of {self.samples.source} changes within a recording",
                "--events needs a row for each sample, and a recording for each event",
            )
        are_events = _are_events(strengths.max(axis=1), self._kinds)
        most = min(filter(None, (watching.max_channels, watching.max_sensors)), default=None)
        chosen, weakest = _clearest(strengths[are_events], most)
        strength = min(_MOST_SHARE * weakest, max(_CLEAR, _USUAL_SHARE * weakest))
        sizes = {axis: float(strength * units[each]) for each in chosen for axis in sensors[each]}
        axes = sorted(sizes) if watching.any_orientation else self._ever_first(sizes)
        return {self.channels[axis]: sizes[axis] for axis in axes}

    def warn_of_noise(self, thresholds: dict[str, float]) -> None:
        for name, size in thresholds.items():
            if size < _DOUBTFUL * self.noise[self.channels.index(name)]:
                log.warning(
                    f"The trigger on {quoted(name)} is close to the noise in the quietest parts of "
                    "the recordings. If a recording of rest starts events, raise --trigger"
                )

    def one_event_each(self, watching: Watching) -> Table:
        """The samples, cut between the events if they were recorded in long runs of many."""
        starts = self.samples.starts()
        rows = np.flatnonzero(self._active(self.thresholds(watching)))
        is_within = np.diff(np.cumsum(starts)[rows]) == 0
        is_pause = is_within & (np.diff(rows) > 2 * self.baseline)
        if is_pause.sum() < _PAUSES_OF_MANY * starts.sum():
            return self.samples
        starts[(rows[:-1] + rows[1:])[is_pause] // 2] = True
        return replace(self.samples, stretches=np.cumsum(starts))

    def bursts(self, thresholds: dict[str, float]) -> Bursts:
        active = self._active(thresholds)
        if not active.any():
            name = max(thresholds, key=lambda name: self._peak(name) / thresholds[name])
            raise LufeError(
                f"Nothing in {self.samples.source} starts an event: {name} moves by at most "
                f"{self._peak(name):.3g}",
                "Lower --trigger, or leave it out",
            )
        rows = [np.flatnonzero(part) for part in np.split(active, self._firsts[1:])]
        has_any = np.array([len(each) > 0 for each in rows])
        return Bursts(list(compress(rows, has_any)), self._kinds[has_any])

    @property
    def _kinds(self) -> Strings:
        """Each recording's label, if it has one."""
        labels = self.samples.labels
        return np.full(len(self._firsts), "") if labels is None else labels[self._firsts]

    @property
    def _firsts(self) -> Ints:
        return np.flatnonzero(self.samples.starts())

    def _active(self, thresholds: dict[str, float]) -> Bools:
        sizes = [thresholds.get(name, math.inf) for name in self.channels]
        return np.asarray((self.departures > sizes).any(axis=1))

    def _peak(self, name: str) -> float:
        return float(self.departures[:, self.channels.index(name)].max())

    def _sensors(self, *, whole: bool) -> list[list[int]]:
        """A sensor's axes share a threshold, so that a movement counts in any direction."""
        triples = [list(axes) for axes in three_axis_sensors(self.channels) if whole]
        taken = {axis for axes in triples for axis in axes}
        return triples + [[each] for each in range(len(self.channels)) if each not in taken]

    def _ever_first(self, sizes: dict[int, float]) -> list[int]:
        """A channel that never starts an event would be read for nothing."""
        axes = np.array(sorted(sizes))
        shares = self.departures[:, axes] / [sizes[axis] for axis in axes]
        actives = (part[part.max(axis=1) > 1] for part in np.split(shares, self._firsts[1:]))
        return sorted({int(axes[active[0].argmax()]) for active in actives if len(active)})


def _are_events(strengths: Floats, kinds: Strings) -> Bools:
    """A class of rest, or a take that missed its event, must not drag the threshold into noise."""
    usual = np.quantile(strengths[strengths > 0], 0.75)
    faint = min(_CLEAR, usual / 4)
    still = [kind for kind in np.unique(kinds) if np.median(strengths[kinds == kind]) < faint]
    is_event = strengths >= max(min(_CLEAR, usual / 6), usual / 20)
    others = is_event & ~np.isin(kinds, still)
    return np.asarray(others if others.any() else is_event)


def _clearest(strengths: Floats, most: int | None) -> tuple[list[int], float]:
    """Sensors, added while each helps the weakest recordings; and how strong those then are."""
    chosen: list[int] = []
    best, weakest = np.zeros((len(strengths), 1)), 0.0
    while len(chosen) < (most or strengths.shape[1]):
        trials = np.maximum(best, strengths)
        lows = np.quantile(trials, _WEAKEST, axis=0, method="lower")
        sensor = int(np.lexsort([trials.mean(axis=0), lows])[-1])
        if sensor in chosen or 0 < lows[sensor] < _WORTH_A_SENSOR * weakest:
            break
        chosen, best, weakest = [*chosen, sensor], trials[:, [sensor]], float(lows[sensor])
    return chosen, weakest or float(best[best > 0].min())


# How the user asks for events. Whatever is left out is learned from the recordings.


_ANY = ""  # in place of a channel's name


@dataclass(frozen=True)
class EventRequest:
    window: int | None
    watching: Watching
    sizes: tuple[tuple[str, float], ...]  # of the movement that starts an event, by channel
    before: int | None
    rest: int | None

    @classmethod
    def of(cls, options: Options) -> Self:
        window, before, trigger = options.window_length, options.before, options.trigger
        check_ranges(
            ("--window", window, 2, MAX_WINDOW),
            ("--before", before, 0, min(MAX_BASELINE, (window or MAX_WINDOW) - 1)),
            ("--rest", options.rest, 0, MAX_REST),
        )
        if isinstance(trigger, Mapping):
            trigger = tuple(f"{name}={size}" for name, size in trigger.items())
        watching = Watching(options.max_channels, options.max_sensors, options.any_orientation)
        return cls(window, watching, tuple(map(_size, trigger)), before, options.rest)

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
            thresholds=thresholds,
            baseline=baseline,
            before=min(before, window - 1),
            rest=bursts.enough_rest(window) if self.rest is None else self.rest,
        )

    def _activity(self, samples: Table) -> Activity:
        """A first look finds how long the events are, since recordings may be mostly rest."""
        before = self.before or 0
        rough = Activity.of(samples, usual_baseline(samples, self.window, before))
        rough = replace(rough, samples=rough.one_event_each(self.watching))
        length = rough.bursts(rough.thresholds(self.watching)).usual_length()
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
            return activity.thresholds(self.watching)
        if (size := sizes.pop(_ANY, None)) is not None:
            sizes = dict.fromkeys(activity.thresholds(self.watching), size) | sizes
        sensors = sensors_of(activity.channels, are_channels=True).values()
        n_sensors = sum(not sizes.keys().isdisjoint(channels) for channels in sensors)
        for noun, count, most in (
            ("channels", len(sizes), self.watching.max_channels),
            ("sensors", n_sensors, self.watching.max_sensors),
        ):
            if count > (most or count):
                raise LufeError(
                    f"--trigger needs {count} {noun}, which --max-{noun} does not allow",
                    f"Name fewer, or raise --max-{noun}",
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

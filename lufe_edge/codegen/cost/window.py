"""The cost of a sliding window: the sum of the prices of the calls that make up its C.

`WindowShape` bounds a chosen set of features. `needs` is a quick estimate for choosing among
thousands: a need that several features have is paid once, so a set costs the union of their needs.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from statistics import fmean
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Feeding, Tables
from lufe_edge.codegen.cost.conversion import ConversionShape
from lufe_edge.codegen.tables import CONVERSION, Element, Table, conversion_table, unsigned
from lufe_edge.codegen.window import Plan, formulas, shift_arguments, spectrum, window_plan
from lufe_edge.codegen.window.kernels import BIAS
from lufe_edge.codegen.window.plan import formula
from lufe_edge.codegen.window.stores import (
    Call,
    Place,
    Read,
    Routine,
    Sample,
    StoreLayout,
    Timing,
    walk,
)
from lufe_edge.model import Model, Signal
from lufe_edge.model.fronts.window import SAMPLE_LIMIT, Bins, Track, WindowFeature

# What the steps round a window's routines take on an AVR. Each routine states its own price.

CUT_BYTES = 8  # a lufe_cut_t

ENTRY = 55  # cycles of model_push itself
PUSH = Bound(code=700, state=17, stack=36, time=130)  # lufe_take
END_WINDOW = 105
HOLD = Bound(code=230, stack=6, time=50)
HOLD_CHANNEL = Bound(state=2, time=60)
REPLAY = Bound(code=140, stack=44, time=50)  # the time is for each sample of the window
REPLAY_TRACK = 13  # cycles to copy one track's sample out of the ring
TRACK = Bound(code=8, state=2, time=10)
MAGNITUDE = Bound(code=formulas.MAGNITUDE.price.site, time=formulas.MAGNITUDE.price.cycles)
SAMPLE = Bound(code=3, time=3)  # to fetch a call's argument
PAST_SAMPLE = Bound(code=22, time=14)  # the same from a ring, or to store one there
CASE = Bound(code=12, time=5)  # the time is for each halving of a switch's cases
FRAME_END = Bound(code=24, time=30)
PASS = Bound(code=26, stack=12, time=30)  # a function for a group of kernels, and its call
CUTS, CUT, CUT_BYTE = 100, 70, 9  # cycles at a phase that has any, for each, and for each byte
FEATURE = Bound(code=16, stack=4, time=14)

# Cycles for a sample of integers that comes through the queue. It has no gaps.
INTERRUPT = 180  # to enter and leave the handler, and to move the queue's head
READING, READING_BIT = 56, 8  # to fetch and shift one, and for each bit of the shift
DEQUEUE = 50


def of_calls(calls: Iterable[Hashable], places: Mapping[Read, Place]) -> Bound:
    """The code that makes these calls, without the routines' bodies, and the time of each once."""
    code = time = 0.0
    for part in (part for call in calls for part in walk(call)):
        if isinstance(part, Call):
            reads = (read for read in part.arguments if isinstance(read, Read))
            items = part.items + sum(places[read].length for read in reads)
            code += part.routine.price.site
            time += part.routine.price.cycles + part.routine.price.each * items
        elif isinstance(part, Sample):
            fetch = PAST_SAMPLE if part.lag else SAMPLE
            code, time = code + fetch.code, time + fetch.time
    return Bound(code=code, time=time)


def deepest(calls: Iterable[Hashable]) -> int:
    """The most stack that any of these calls takes."""
    parts = (part for call in calls for part in walk(call))
    return max((part.routine.price.stack for part in parts if isinstance(part, Call)), default=0)


# Prices are stated for AVR, and a 32-bit chip takes at most these multiples of them. They allow
# for a chip that has to multiply and divide long numbers in software, for a Cortex-M0 that runs
# out of registers in a replay, and for padding.
FROM_AVR = ByCpu(
    avr=Bound(code=1, state=1, stack=1, time=1),
    plain=Bound(code=1, state=4 / 3, stack=2, time=0.7),
)

_CUT = Element("lufe_cut_t", CUT_BYTES)
_CUT_PADDING = ByCpu(avr=0, plain=8)
_SLOT_FLAGS = ByCpu(avr=1, plain=2)  # bytes, with their padding


@dataclass(frozen=True)
class WindowShape:
    keeps_samples: ClassVar[bool] = True
    runs_apart: ClassVar[bool] = False

    signal: Signal  # with only the selected features

    @classmethod
    def of(cls, front: Signal, n_features: int) -> Self:
        return cls(front)

    @property
    def n_values(self) -> int:
        return len(self.signal.channels)

    @property
    def rows_per_answer(self) -> int:
        return self.signal.hop

    @property
    def rows_in_answer(self) -> int:
        return self.signal.window

    @property
    def tables(self) -> Tables:
        n, names = self.n_values, attrgetter("inputs")
        path = "front.conversion"
        tables = [conversion_table("lufe_channels", "channel scales", n, path, names, SAMPLE_LIMIT)]
        if self.signal.longest_gaps:
            gaps = attrgetter("front.longest_gaps")
            tables.append(Table("lufe_longest_gaps", "longest gaps", unsigned(16), (n,), gaps))
        cuts = [f"LUFE_CUT({cut.phase}, {cut.array.name}, {cut.items})" for cut in self._plan.cuts]
        tables.append(_planned("lufe_cuts", "cuts", _CUT, [*cuts, "{LUFE_NO_PHASE, 0, 0, 0}"]))
        bins = self._plan.tables.items()
        tables += [_planned(name, "lists of bins", unsigned(8), each) for name, each in bins]
        return tables + [
            _thresholds(name, [self.signal.computed.index(feature) for feature in features])
            for layout in self._plan.layouts
            for name, features in layout.thresholds.items()
        ]

    def bound(self, cpu: str) -> Bound:
        factor, avr = FROM_AVR[cpu], self._on_avr
        return self._conversion(cpu) + Bound(
            avr.code * factor.code + _CUT_PADDING[cpu] * (len(self._plan.cuts) + 1),
            avr.state * factor.state,
            avr.stack * factor.stack,
            avr.time * factor.time,
        )

    def mean_time(self, cpu: str) -> float:
        mean = self._push.time + fmean(self._times)
        return self._conversion(cpu).time + mean * FROM_AVR[cpu].time

    def feeding(self, cpu: str) -> Feeding:
        factor, conversion = FROM_AVR[cpu].time, self.signal.conversion
        if shift_arguments(conversion):
            bits = int(abs(conversion.exponent).sum())
            converting = factor * (READING * self.n_values + READING_BIT * bits)
        else:
            converting = ConversionShape.of(conversion, 16).from_integers(cpu).time
        each = DEQUEUE + self._tracks.time
        return Feeding(
            interrupt=factor * INTERRUPT + converting,
            slot_bytes=2 * self.n_values + _SLOT_FLAGS[cpu],
            times=[factor * (each + time) for time in self._times],
        )

    def _conversion(self, cpu: str) -> Bound:
        return ConversionShape(self.n_values, 16).from_floats(cpu)

    @cached_property
    def _plan(self) -> Plan:
        return window_plan(self.signal)

    @cached_property
    def _tracks(self) -> Bound:
        """From a slot's samples to the stores' tracks, where there is no gap."""
        tracks = self._plan.tracks
        magnitudes = [MAGNITUDE for track in tracks if len(track) == 3]
        return sum([TRACK] * len(tracks) + magnitudes, PUSH)

    @cached_property
    def _push(self) -> Bound:
        push = self._tracks + Bound(time=ENTRY)
        if not self.signal.longest_gaps:
            return push
        return sum([HOLD_CHANNEL] * self.n_values, push + HOLD)

    @cached_property
    def _on_avr(self) -> Bound:
        plan = self._plan
        routines = plan.routines
        if any(len(track) == 3 for track in plan.tracks):
            routines |= set(formulas.MAGNITUDE.with_all_it_uses())
        fixed = self._push + REPLAY if plan.replays else self._push
        code = (
            sum(routine.price.body for routine in routines)
            + of_calls(plan.statements, plan.places).code
            + CASE.code * sum(map(len, plan.frame_ends.values()))
            + FRAME_END.code * len(plan.frame_ends)
            + PASS.code * len(plan.passes)
            + PAST_SAMPLE.code * len(plan.pasts)
            + FEATURE.code * len(plan.features)
        )
        return Bound(
            code=fixed.code + code,
            state=fixed.state + (plan.ring_bytes if plan.replays else plan.store_bytes),
            stack=fixed.stack + self._stack,
            time=self._push.time + max(self._times),
        )

    @property
    def _stack(self) -> float:
        """Only a replay gathers samples and finishes a window in one call."""
        plan = self._plan
        ends = [call for calls in plan.frame_ends for call in calls]
        gathering = max(
            deepest(plan.each + ends) + 2 * plan.longest_frame,
            deepest(plan.in_passes) + PASS.stack * bool(plan.passes),
        )
        results = plan.shared + plan.features
        finishing, kept = deepest(results), FEATURE.stack * len(results)
        if plan.replays:
            return max(gathering, finishing) + kept + plan.store_bytes
        return max(gathering, finishing + kept)

    @cached_property
    def _times(self) -> list[float]:
        """In the stores, for each sample of a hop. The last one ends a window."""
        plan, window, hop = self._plan, self.signal.window, self.signal.hop
        halvings = sum(map(len, plan.frame_ends.values())).bit_length()
        each = self._time([*plan.each, *(p.when for p in plan.passes)]) + CASE.time * halvings
        each += PAST_SAMPLE.time * len(plan.pasts)
        results = plan.shared + plan.features
        finish = self._time(results) + FEATURE.time * len(results)
        events = self._time_by_phase()
        if plan.replays:
            times = [0.0] * hop
            fetching = REPLAY.time + REPLAY_TRACK * len(plan.tracks)
            finish += (each + fetching) * window + sum(events.values())
        else:
            times = [each + events.get(sample % hop, 0) for sample in range(window - hop, window)]
        times[-1] += END_WINDOW + finish
        return times

    def _time_by_phase(self) -> dict[int, float]:
        """Of the cuts, the frames' ends and the kernels."""
        cuts = self._plan.cuts
        times: dict[int, float] = defaultdict(float, {cut.phase: CUTS for cut in cuts})
        for cut in cuts:
            times[cut.phase] += CUT + CUT_BYTE * cut.array.size
        for calls, phases in self._plan.frame_ends.items():
            time = FRAME_END.time + self._time(calls)
            for phase in phases:
                times[phase] += time
        for each in self._plan.passes:
            time = PASS.time + self._time(each.calls)
            for phase in each.phases:
                times[phase] += time
        return times

    def _time(self, calls: Iterable[Hashable]) -> float:
        return of_calls(calls, self._plan.places).time


def _planned(name: str, noun: str, element: Element, items: Sequence[int] | Sequence[str]) -> Table:
    """A table that follows from the features alone, so that training does not change it."""
    return Table(name, noun, element, (len(items),), lambda _: items, trained=False)


def _thresholds(name: str, features: Sequence[int]) -> Table:
    """Those of one group's counts, which have these places among a model's features."""

    def source(model: Model) -> list[int]:
        assert isinstance(model.front, Signal)
        kernels = (model.front.computed[place].kernel for place in features)
        return [kernel.threshold + BIAS for kernel in kernels if kernel]

    return Table(name, "kernels' thresholds", unsigned(16), (len(features),), source)


Need = tuple[Hashable, Bound]


@lru_cache(maxsize=16384)  # each fold prices the same bank
def needs(feature: WindowFeature, window: int, hop: int) -> Mapping[Hashable, Bound]:
    """By what each is for. Times are mean cycles for each sample, from floats."""
    timing, finish = Timing(window, hop), formula(feature, window)
    reads = [part for part in walk(finish) if isinstance(part, Read)]
    layouts = {read: read.store.layout(0, [read], timing) for read in reads}
    places = {read: layout.places[read] for read, layout in layouts.items()}
    own = FEATURE + of_calls([finish], places)
    own, found = own.repeated(1 / hop), [*_bodies([finish]), *_always()]
    for track in feature.tracks:
        found += _track(track)
    if feature.bins:
        found += _spectrum(reads[0], feature.tracks[0], feature.bins, timing)
    elif feature.kernel:
        own += _kernel(layouts[reads[0]], timing)
        found += _group(reads[0], layouts[reads[0]], timing)
    else:
        found += [need for read in reads for need in _gathering(read, layouts[read], timing)]
    return {feature: own, **dict(found)}


def _always() -> Iterator[Need]:
    yield "push", PUSH + HOLD + Bound(time=ENTRY)
    yield "conversion", ConversionShape(0, 16).from_floats("avr")
    yield "the deepest routine", Bound(stack=formulas.RATIO.price.stack)


def _track(track: Track) -> Iterator[Need]:
    with_one, with_none = (ConversionShape(n, 16).from_floats("avr") for n in (1, 0))
    conversion = Bound(code=CONVERSION.size, stack=2, time=with_one.time - with_none.time)
    yield from ((("channel", channel), conversion + HOLD_CHANNEL) for channel in track)
    yield ("track", track), TRACK
    if len(track) == 3:
        yield ("magnitude", track), MAGNITUDE
        yield from _body(formulas.MAGNITUDE)


def _gathering(read: Read, layout: StoreLayout, timing: Timing) -> Iterator[Need]:
    yield read.store, of_calls(layout.each, {})
    yield from _bodies(layout.each)
    for part in (part for call in layout.each for part in walk(call)):
        if isinstance(part, Sample) and part.lag:
            yield from _ring(part.track, part.lag)
    for cut in layout.cuts:
        size = cut.array.item_bytes * len(range(cut.phase, timing.window, timing.hop))
        time = (CUT + 2 * CUT_BYTE * size) / timing.hop
        yield (read.store, cut.phase), Bound(code=CUT_BYTES, state=size, time=time)
        yield ("cuts", cut.phase), Bound(time=CUTS / timing.hop)


def _kernel(layout: StoreLayout, timing: Timing) -> Bound:
    """Of the only kernel in a group, beyond what a second would share."""
    (only,), pooled = layout.passes, layout.arrays[0]
    moved = sum(CUT_BYTE * pooled.size for cut in layout.cuts if cut.array == pooled)
    kept = Bound(code=2 * len(layout.thresholds), state=pooled.size, time=moved / timing.hop)
    return kept + of_calls(only.calls[1:], {}).repeated(len(only.phases) / timing.hop)


def _group(read: Read, layout: StoreLayout, timing: Timing) -> Iterator[Need]:
    (only,), cuts = layout.passes, layout.cuts
    kept = Bound(CUT_BYTES * len(cuts), sum(array.size for array in layout.arrays[1:]))
    cutting = Bound(time=(CUTS + CUT) * len(cuts) / timing.hop)
    moving = of_calls(only.calls[:1], {}) + replace(PASS, stack=0)
    filling = of_calls([only.when], {})
    yield read.store, kept + cutting + filling + moving.repeated(len(only.phases) / timing.hop)
    yield from _bodies([only.when, only.calls[0]])


def _spectrum(read: Read, track: Track, bins: Bins, timing: Timing) -> Iterator[Need]:
    """As if whole frames were transformed. A bin or two of a long frame can cost less."""
    frames = len(spectrum.frame_ends(bins.frame, timing)) / timing.hop
    for step, cycles in spectrum.frame_steps(bins.frame, spectrum.cells_of([read]), 1).items():
        yield (read.store, step), Bound(time=frames * cycles)
    for cell in spectrum.cells_of([read]):
        size = spectrum.CELL_BYTES * timing.n_open
        time = CUT_BYTE * size / timing.hop
        yield (read.store, "power", cell), Bound(code=2, state=size, time=time)
    call = spectrum.ADD_FRAME.price
    yield read.store, Bound(code=frames * timing.hop * call.site, time=frames * call.cycles)
    yield ("frame", bins.frame), Bound(stack=2 * bins.frame)
    yield from _body(spectrum.ADD_FRAME)
    yield from _ring(track, bins.frame)


def _ring(track: Track, length: int) -> Iterator[Need]:
    """Its length is a power of two, so each doubling is a need of its own."""
    yield ("ring", track), PAST_SAMPLE + Bound(state=2)
    for bits in range((length - 1).bit_length()):
        yield ("ring", track, bits), Bound(state=2 << bits)


def _bodies(calls: Iterable[Hashable]) -> Iterator[Need]:
    for part in (part for call in calls for part in walk(call)):
        if isinstance(part, Call):
            yield from _body(part.routine)


def _body(routine: Routine) -> Iterator[Need]:
    return ((used.name, Bound(code=used.price.body)) for used in routine.with_all_it_uses())

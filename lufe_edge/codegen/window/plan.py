"""One model's own update: what it keeps, what each sample adds, and how a window ends."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from lufe_edge.codegen.window import formulas, kernels, spectrum
from lufe_edge.codegen.window.stores import (
    Array,
    Call,
    Cut,
    FeatureSamples,
    Pass,
    Past,
    Place,
    Read,
    Routine,
    Sample,
    Store,
    StoreLayout,
    Timing,
    walk,
)
from lufe_edge.model import Conversion
from lufe_edge.model.conversion import MAX_GAIN
from lufe_edge.model.fronts.window import Signal, Track, WindowFeature

FORMULAS = formulas.FORMULAS | spectrum.FORMULAS | kernels.FORMULAS

_MOST_OPEN_SPECTRA = 16  # the C marks them with the bits of a uint16_t


@dataclass(frozen=True)
class Plan:
    timing: Timing  # of the stores
    replays: bool  # the last window's samples are kept, and go through the stores as it ends
    tracks: tuple[Track, ...]
    layouts: tuple[StoreLayout, ...]
    shared: tuple[Call, ...]  # the results that several features need
    features: tuple[Hashable, ...]

    @cached_property
    def each(self) -> list[Call]:
        return [call for layout in self.layouts for call in layout.each]

    @cached_property
    def passes(self) -> list[Pass]:
        return [each for layout in self.layouts for each in layout.passes]

    @cached_property
    def in_passes(self) -> list[Call]:
        return [call for p in self.passes for call in (p.when, *p.calls) if call]

    @cached_property
    def cuts(self) -> list[Cut]:
        return sorted(cut for layout in self.layouts for cut in layout.cuts)

    @cached_property
    def frame_ends(self) -> dict[tuple[Call, ...], list[int]]:
        """What is done as frames end, with the phases at which it is."""
        due, phases = defaultdict(list), defaultdict(list)
        for phase, call in (event for layout in self.layouts for event in layout.after):
            due[phase].append(call)
        for phase in sorted(due):
            phases[tuple(due[phase])].append(phase)
        return dict(phases)

    @cached_property
    def places(self) -> dict[Read, Place]:
        return {read: place for layout in self.layouts for read, place in layout.places.items()}

    @property
    def tables(self) -> dict[str, Sequence[int]]:
        return {name: table for layout in self.layouts for name, table in layout.tables.items()}

    @cached_property
    def lagged(self) -> list[Sample]:
        parts = (part for call in self.each for part in walk(call))
        return list(dict.fromkeys(part for part in parts if isinstance(part, Sample) and part.lag))

    @cached_property
    def frames(self) -> list[tuple[Track, int]]:
        return [frame for layout in self.layouts for frame in layout.frames.items()]

    @property
    def longest_frame(self) -> int:
        return max((frame for _, frame in self.frames), default=0)

    @cached_property
    def pasts(self) -> dict[Track, Array]:
        """The rings of past samples. Each has a power of two, so that one counter serves all."""
        by_length = sorted([*self.lagged, *self.frames], key=lambda need: need[1])
        return {
            track: Array(
                "int16_t", f"past_{self.tracks.index(track)}", 1 << (n - 1).bit_length(), 2
            )
            for track, n in by_length
        }

    @property
    def arrays(self) -> list[Array]:
        """The smallest first, since an AVR reaches the first 64 bytes of a struct most quickly."""
        arrays = [array for layout in self.layouts for array in layout.arrays]
        return sorted([*arrays, *self.pasts.values()], key=lambda a: a.size)

    @property
    def store_bytes(self) -> int:
        return sum(array.size for array in self.arrays)

    @property
    def ring_bytes(self) -> int:
        return 2 * self.timing.window * len(self.tracks) * self.replays

    @cached_property
    def statements(self) -> list[Hashable]:
        """Each that stands in the C."""
        events = (call for calls in self.frame_ends for call in calls)
        return [*self.each, *self.in_passes, *events, *self.shared, *self.features]

    @property
    def routines(self) -> set[Routine]:
        parts = (part for call in self.statements for part in walk(call))
        called = {part.routine for part in parts if isinstance(part, Call)}
        return {used for routine in called for used in routine.with_all_it_uses()}

    def c(self, expression: Hashable) -> str:
        match expression:
            case Call(routine, arguments):
                return f"{routine.name}({', '.join(map(self.c, arguments))})"
            case Sample(track, 0):
                return f"s->x[{self.tracks.index(track)}]"
            case Sample(track, lag):
                return f"LUFE_PAST(s->{self.pasts[track].name}, s->now - {lag})"
            case Past(track):
                return f"s->{self.pasts[track].name}, {self.pasts[track].length - 1}"
            case Read():
                return ", ".join(map(str, self.places[expression]))
        return str(expression)


def window_plan(signal: Signal) -> Plan:
    """A replay does all its work as a window ends, so it must save much RAM to be worth it."""
    window = signal.window
    running = _plan(signal, Timing(window, signal.hop), replays=False)
    crowded = running.frame_ends and running.timing.n_open > _MOST_OPEN_SPECTRA
    if not crowded and running.store_bytes <= 4 * window * len(running.tracks):
        return running
    replay = _plan(signal, Timing(window, window), replays=True)
    saves = 2 * replay.ring_bytes + replay.store_bytes < running.store_bytes
    return replay if crowded or saves else running


def _plan(signal: Signal, timing: Timing, *, replays: bool) -> Plan:
    calls = tuple(formula(feature, timing.window) for feature in signal.computed)
    reads: dict[Store, list[Read]] = defaultdict(list)
    parts = [part for call in calls for part in walk(call)]
    for part in parts:
        if isinstance(part, Read):
            reads[part.store].append(part)
    layouts = tuple(store.layout(i, reads[store], timing) for i, store in enumerate(reads))
    slow = (p for p in parts if isinstance(p, Call) and p.routine in formulas.WORTH_SHARING)
    shared = tuple(call for call, count in Counter(slow).items() if count > 1)
    features = tuple(_using(shared, call) for call in calls)
    return Plan(timing, replays, _tracks(signal), layouts, shared, features)


def _tracks(signal: Signal) -> tuple[Track, ...]:
    """The channels come first. Where gaps are held all are there, since a gap repeats them."""
    held: set[Track] = {(channel,) for channel in range(len(signal.longest_gaps))}
    return tuple(sorted(held.union(signal.tracks), key=lambda track: (len(track), track)))


def _using(shared: tuple[Call, ...], expression: Hashable) -> Hashable:
    if not shared or not isinstance(expression, Call):
        return expression
    if expression in shared:
        return f"shared_{shared.index(expression)}"
    return expression._replace(arguments=tuple(_using(shared, a) for a in expression.arguments))


@lru_cache(maxsize=16384)
def formula(feature: WindowFeature, window: int) -> Call:
    return FORMULAS[feature.statistic](FeatureSamples.of(feature, window))


_LARGEST = 2**31 - 2**17  # leaves a 32-bit reading room to be rounded
_MOST_BITS = 15  # the C shifts up in 16 bits


def shift_arguments(conversion: Conversion) -> list[tuple[int, ...]]:
    """The quick way from integer readings to samples, where every step is a power of two.

    They are those of lufe_shift_int for each channel, or none if any needs the general way.
    """
    fields = conversion.exponent.tolist(), conversion.offset.tolist(), conversion.span.tolist()
    channels = [
        (_lowest(offset - span, bits), -_lowest(-offset - span, bits), bits, offset, span)
        for bits, offset, span in zip(*fields, strict=True)
    ]
    suits = all(
        max(-lowest, highest, lowest, -highest) <= _LARGEST and abs(exponent) <= _MOST_BITS
        for lowest, highest, exponent, _, _ in channels
    )
    return list(channels) if suits and (conversion.gain == MAX_GAIN).all() else []


def _lowest(fixed: int, exponent: int) -> int:
    """The lowest reading that gives at least `fixed`, when halves are rounded away from zero."""
    if exponent >= 0:
        return -(-fixed >> exponent)
    return (fixed << -exponent) - (1 << (-exponent - 1)) + (fixed <= 0)

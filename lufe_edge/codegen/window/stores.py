"""What a window's update is made of: calls of the runtime's C, and the stores that they fill.

A model's update is a list of calls, and so is its cost. The stores let each sample be handled once
for all features and windows.

Windows begin a hop apart, so whatever is due at one place in a window is due whenever the count of
samples, modulo the hop, has one value: its phase. An accumulator is cut at each phase at which a
feature starts or stops reading it. That leaves a row of pieces, the newest first, and as a window
ends each feature finds its own pieces at the same places as the last time.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

from lufe_edge.model.fronts.window import Bins, Track, WindowFeature


class Price(NamedTuple):
    """The most that a C function takes on an AVR."""

    cycles: int  # of one call, with its arguments and all that it calls in turn
    site: int  # bytes of flash for each call
    body: int = 0  # bytes of flash, once
    stack: int = 0  # bytes, with all that it calls
    each: int = 0  # further cycles for each item or piece that it is given


@dataclass(frozen=True, eq=False)
class Routine:
    """A hand-written C function. Calling it here writes a call of it."""

    name: str
    header: str
    price: Price
    uses: tuple["Routine", ...]  # whose bodies it needs

    def __call__(self, *arguments: Hashable, items: int = 0) -> "Call":
        return Call(self, arguments, items)

    def with_all_it_uses(self) -> Iterator["Routine"]:
        yield self
        for routine in self.uses:
            yield from routine.with_all_it_uses()


def routines_in(header: str) -> Callable[..., Routine]:
    def routine(name: str, price: Price, *uses: Routine) -> Routine:
        return Routine(name, header, price, uses)

    return routine


class Call(NamedTuple):
    routine: Routine
    arguments: tuple[Hashable, ...]  # calls, samples, reads, numbers, or C as text
    items: int  # that it loops over, beside the pieces that it reads


class Sample(NamedTuple):
    """A track's value now, or `lag` samples ago."""

    track: Track
    lag: int = 0


@dataclass(frozen=True)
class Past:
    """The ring of a track's last samples. In C it is two arguments: the ring, and its mask."""

    track: Track


def walk(expression: Hashable) -> Iterator[Hashable]:
    """An expression and everything inside it."""
    yield expression
    if isinstance(expression, Call):
        for argument in expression.arguments:
            yield from walk(argument)


class Timing(NamedTuple):
    window: int
    hop: int

    @property
    def n_open(self) -> int:
        """The most windows that hold any one sample."""
        return -(-self.window // self.hop)

    def piece(self, sample: int, phases: Sequence[int]) -> int:
        """Which holds a sample as the window ends: the number of cuts since, at these phases."""
        last, hop = self.window - 1, self.hop
        return sum((last - phase) // hop - (sample - phase) // hop for phase in phases)


class Array(NamedTuple):
    """A member of the state's struct."""

    type: str
    name: str
    length: int
    item_bytes: int  # on an AVR, which pads nothing

    @property
    def size(self) -> int:
        return self.length * self.item_bytes

    def address(self, index: int) -> str:
        return f"s->{self.name} + {index}"

    def place(self, first: int, length: int) -> "Place":
        return Place(self.address(first), length)


class Cut(NamedTuple):
    """Before the sample at this phase, the array moves up by so many items, which are emptied."""

    phase: int
    array: Array
    items: int = 1


class Place(NamedTuple):
    address: str
    length: int


class Pass(NamedTuple):
    """A function of the model's own, which takes a group of kernels to their next place."""

    name: str
    when: Call | None  # made for every sample, and says whether it is due; or it always is
    phases: Sequence[int]  # at which it is
    calls: Sequence[Call]  # the first sets `at` for the others, which are one for each kernel


@dataclass(frozen=True)
class StoreLayout:
    """A store's share of the state and of the update."""

    arrays: Sequence[Array]
    places: Mapping["Read", Place]
    cuts: Sequence[Cut]
    each: Sequence[Call] = ()  # for every sample
    after: Sequence[tuple[int, Call]] = ()  # for the sample at a phase, once it has been added
    tables: Mapping[str, Sequence[int]] = field(default_factory=dict)  # of bytes, in flash
    frames: Mapping[Track, int] = field(default_factory=dict)  # the samples that it needs kept
    passes: Sequence[Pass] = ()
    thresholds: Mapping[str, Sequence[WindowFeature]] = field(default_factory=dict)  # by table


class Store(Hashable, Protocol):
    def layout(self, number: int, reads: Sequence["Read"], timing: Timing) -> StoreLayout:
        """For all the reads of it. `number` is its own among the model's stores."""


class Read(NamedTuple):
    """A run of a store's samples or bins. In C it is two arguments: an address and a count."""

    store: Store
    start: int
    stop: int
    singly: bool = False  # each bin apart, where otherwise their sum would do
    feature: WindowFeature | None = None  # whose, where a store keeps several side by side


class AccumulatorKind(NamedTuple):
    """A way to gather samples."""

    name: str
    type: str
    item_bytes: int
    add: Routine  # takes the newest piece, then the operands


class Accumulator(NamedTuple):
    kind: AccumulatorKind
    operands: tuple[Hashable, ...]

    def layout(self, number: int, reads: Sequence[Read], timing: Timing) -> StoreLayout:
        window, hop = timing
        edges = {edge for read in reads for edge in (read.start, read.stop) if edge < window}
        phases = sorted({edge % hop for edge in edges} or {0})
        piece = partial(timing.piece, phases=phases)
        kind, length = self.kind, piece(min(edges, default=window - 1)) + 1
        array = Array(kind.type, f"{kind.name}_{number}", length, kind.item_bytes)
        places = {}
        for read in reads:
            newest = piece(read.stop - 1)
            count = piece(read.start) - newest + 1 if read.start < read.stop else 0
            places[read] = array.place(newest, count)
        each = kind.add(f"s->{array.name}", *self.operands)
        return StoreLayout([array], places, [Cut(phase, array) for phase in phases], [each])


class FeatureSamples(NamedTuple):
    """What one feature is taken of."""

    x: Sample
    y: Sample  # its last track
    samples: range
    window: int
    lag: int
    bins: Bins | None
    feature: WindowFeature

    @classmethod
    def of(cls, feature: WindowFeature, window: int) -> "FeatureSamples":
        x, y = Sample(feature.tracks[0]), Sample(feature.tracks[-1])
        return cls(x, y, feature.samples(window), window, feature.lag, feature.bins, feature)

    @property
    def n(self) -> int:
        return len(self.samples)

    def earlier(self, lag: int) -> Sample:
        return Sample(self.x.track, lag)


Formula = Callable[[FeatureSamples], Call]
"""The C that gives a statistic as a window ends."""


def gathered(kind: AccumulatorKind, samples: range, *operands: Hashable) -> Read:
    return Read(Accumulator(kind, operands), samples.start, samples.stop)

"""What the device keeps of the samples, so that each is handled once for all features and windows.

Windows begin a hop apart, so whatever is due at one place in a window is due whenever the count of
samples, modulo the hop, has one value: its phase. An accumulator is cut at each phase at which a
feature starts or stops reading it. That leaves a row of pieces, the newest first, and as a window
ends each feature finds its own pieces at the same places as the last time.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from lufe_edge.codegen.window.calls import Call, Routine, Sample
from lufe_edge.model.fronts.window import Bins, Track, WindowFeature


class Timing(NamedTuple):
    window: int
    hop: int

    @property
    def n_open(self) -> int:
        """The most windows that hold any one sample."""
        return -(-self.window // self.hop)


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


class Store(Hashable, Protocol):
    def layout(self, number: int, reads: Sequence["Read"], timing: Timing) -> StoreLayout:
        """For all the reads of it. `number` is its own among the model's stores."""


class Read(NamedTuple):
    """A run of a store's samples or bins. In C it is two arguments: an address and a count."""

    store: Store
    start: int
    stop: int
    singly: bool = False  # each bin apart, where otherwise their sum would do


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

        def piece(sample: int) -> int:
            """Which holds a sample as the window ends: the number of cuts since."""
            return sum((window - 1 - phase) // hop - (sample - phase) // hop for phase in phases)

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

    @classmethod
    def of(cls, feature: WindowFeature, window: int) -> "FeatureSamples":
        x, y = Sample(feature.tracks[0]), Sample(feature.tracks[-1])
        return cls(x, y, feature.samples(window), window, feature.lag, feature.bins)

    @property
    def n(self) -> int:
        return len(self.samples)

    def earlier(self, lag: int) -> Sample:
        return Sample(self.x.track, lag)


Formula = Callable[[FeatureSamples], Call]
"""The C that gives a statistic as a window ends."""


def gathered(kind: AccumulatorKind, samples: range, *operands: Hashable) -> Read:
    return Read(Accumulator(kind, operands), samples.start, samples.stop)

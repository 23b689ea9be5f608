"""A quick estimate of what window features cost on an AVR, for choosing among thousands.

Each feature has needs. A need that several features have is paid once, so a set of features costs
the sum over the union of their needs. `WindowShape` gives the bound for the set that is chosen.
"""

from collections.abc import Hashable, Iterable, Iterator

from lufe_edge.codegen.cost import window_prices as prices
from lufe_edge.codegen.cost.bound import Bound
from lufe_edge.codegen.cost.conversion import ConversionShape
from lufe_edge.codegen.tables import CONVERSION
from lufe_edge.codegen.window import arithmetic, spectrum
from lufe_edge.codegen.window.calls import Call, Routine, Sample, walk
from lufe_edge.codegen.window.plan import formula
from lufe_edge.codegen.window.stores import Read, StoreLayout, Timing
from lufe_edge.model.fronts.window import Bins, Track, WindowFeature

Need = tuple[Hashable, Bound]


def needs(feature: WindowFeature, window: int, hop: int) -> dict[Hashable, Bound]:
    """By what each is for. Times are mean cycles for each sample, from floats."""
    timing, finish = Timing(window, hop), formula(feature, window)
    reads = [part for part in walk(finish) if isinstance(part, Read)]
    layouts = {read: read.store.layout(0, [read], timing) for read in reads}
    places = {read: layout.places[read] for read, layout in layouts.items()}
    own = prices.FEATURE + prices.of_calls([finish], places)
    found = [(feature, own.repeated(1 / hop)), *_bodies([finish]), *_always()]
    for track in feature.tracks:
        found += _track(track)
    if feature.bins:
        found += _spectrum(reads[0], feature.tracks[0], feature.bins, timing)
    else:
        found += [need for read in reads for need in _gathering(read, layouts[read], timing)]
    return dict(found)


def _always() -> Iterator[Need]:
    yield "push", prices.PUSH + prices.HOLD + Bound(time=prices.ENTRY)
    yield "conversion", ConversionShape(0, 16).from_floats("avr")
    yield "the deepest routine", Bound(stack=arithmetic.RATIO.price.stack)


def _track(track: Track) -> Iterator[Need]:
    with_one, with_none = (ConversionShape(n, 16).from_floats("avr") for n in (1, 0))
    conversion = Bound(code=CONVERSION.size, stack=2, time=with_one.time - with_none.time)
    yield from ((("channel", channel), conversion + prices.HOLD_CHANNEL) for channel in track)
    yield ("track", track), prices.TRACK
    if len(track) == 3:
        yield ("magnitude", track), prices.MAGNITUDE
        yield from _body(arithmetic.MAGNITUDE)


def _gathering(read: Read, layout: StoreLayout, timing: Timing) -> Iterator[Need]:
    yield read.store, prices.of_calls(layout.each, {})
    yield from _bodies(layout.each)
    for part in (part for call in layout.each for part in walk(call)):
        if isinstance(part, Sample) and part.lag:
            yield from _ring(part.track, part.lag)
    for cut in layout.cuts:
        size = cut.array.item_bytes * len(range(cut.phase, timing.window, timing.hop))
        time = (prices.CUT + 2 * prices.CUT_BYTE * size) / timing.hop
        yield (read.store, cut.phase), Bound(code=prices.CUT_BYTES, state=size, time=time)
        yield ("cuts", cut.phase), Bound(time=prices.CUTS / timing.hop)


def _spectrum(read: Read, track: Track, bins: Bins, timing: Timing) -> Iterator[Need]:
    """As if whole frames were transformed. A bin or two of a long frame can cost less."""
    frames = len(spectrum.frame_ends(bins.frame, timing)) / timing.hop
    for step, cycles in spectrum.frame_steps(bins.frame, spectrum.cells_of([read]), 1).items():
        yield (read.store, step), Bound(time=frames * cycles)
    for cell in spectrum.cells_of([read]):
        size = spectrum.CELL_BYTES * timing.n_open
        time = prices.CUT_BYTE * size / timing.hop
        yield (read.store, "power", cell), Bound(code=2, state=size, time=time)
    call = spectrum.ADD_FRAME.price
    yield read.store, Bound(code=frames * timing.hop * call.site, time=frames * call.cycles)
    yield ("frame", bins.frame), Bound(stack=2 * bins.frame)
    yield from _body(spectrum.ADD_FRAME)
    yield from _ring(track, bins.frame)


def _ring(track: Track, length: int) -> Iterator[Need]:
    """Its length is a power of two, so each doubling is a need of its own."""
    yield ("ring", track), prices.PAST_SAMPLE + Bound(state=2)
    for bits in range((length - 1).bit_length()):
        yield ("ring", track, bits), Bound(state=2 << bits)


def _bodies(calls: Iterable[Hashable]) -> Iterator[Need]:
    for part in (part for call in calls for part in walk(call)):
        if isinstance(part, Call):
            yield from _body(part.routine)


def _body(routine: Routine) -> Iterator[Need]:
    return ((used.name, Bound(code=used.price.body)) for used in routine.with_all_it_uses())

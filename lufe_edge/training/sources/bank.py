"""Every feature that the host computes from a table's channels, with their names and steps."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Conversion, Signal
from lufe_edge.model.conversion import MAX_EXPONENT, MAX_GAIN, MAX_OFFSET, MIN_EXPONENT
from lufe_edge.model.fronts.statistics import FRAMES, LEVELS, SAMPLE_LIMIT
from lufe_edge.model.fronts.window import MAX_GAP, MAX_LAG, Bins, Track, WindowFeature, gap_lengths
from lufe_edge.model.rounding import nearest
from lufe_edge.training.sources.kernels import kernel_words, kernels
from lufe_edge.training.sources.sensors import Axes, three_axis_sensors

_GLITCHES = 0.0005  # the share of samples that has no say in a channel's range
_HEADROOM = 2


def sample_conversion(values: Floats, sensors: list[Axes]) -> Conversion:
    """Each step is a power of two, so that an integer reading needs only a shift.

    A sensor's axes keep their zero and share a step, so that their magnitude means something.
    """
    finite = np.where(np.isfinite(values), values, np.nan)
    median = np.nanmedian(finite, axis=0)
    centre = median.copy()
    centre[[channel for axes in sensors for channel in axes]] = 0
    away = np.abs(finite - centre)
    usual = np.nanquantile(away, 1 - _GLITCHES, axis=0)
    reach = _HEADROOM * np.where(usual > 0, usual, np.nanmax(away, axis=0))
    for axes in sensors:
        reach[list(axes)] = reach[list(axes)].max()
    reach[reach == 0] = 1
    with np.errstate(divide="ignore", over="ignore"):
        finest = np.minimum(SAMPLE_LIMIT / reach, MAX_OFFSET / np.abs(centre))
        exponent = np.floor(np.log2(finest)).clip(max=MAX_EXPONENT)
    if exponent.min() < MIN_EXPONENT:
        raise LufeError(
            "A channel's values are too large for the device's 32-bit floats",
            "Change its unit, or leave it out with --ignore",
        )
    steps = 2.0**exponent
    offset, span = nearest(centre * steps), nearest(reach * steps).clip(min=1)
    return Conversion(
        exponent=exponent.astype(np.int64),
        curved=np.zeros_like(span),
        offset=offset,
        span=span,
        gain=np.full_like(span, MAX_GAIN),  # as near to 1 as makes no difference to a sample
        fill=(nearest(median * steps) - offset).clip(-span, span),
    )


def longest_gaps(values: Floats, starts: Bools) -> tuple[int, ...]:
    """For each channel, the most readings in a row that are absent."""
    return tuple(gap_lengths(values, starts).max(axis=0).clip(max=MAX_GAP).tolist())


# Every feature that the host computes from a table's channels, and their names.


_MOST_CHANNELS_TO_PAIR = 12  # past this, only one sensor's axes are correlated
_MOST_TRACKS_IN_DETAIL = 24  # past this, only halves and the widest bands are taken
_SHORTEST_PART = 3

_OF_THE_WHOLE = (
    *("mean", "std", "log_std", "min", "max", "range", "rms", "mean_abs", "mean_abs_diff"),
    *("max_abs_diff", "drift", "slope", "crossings", "turns", "time_of_min", "time_of_max"),
    *("crest", "skewness", "kurtosis"),
)
_OF_EVERY_PART = ("mean", "relative_mean", "log_std")
_OF_PARTS = {  # by how many parts the window is cut into
    2: (*_OF_EVERY_PART, "mean_abs_diff", "slope"),
    3: _OF_EVERY_PART,
    4: (*_OF_EVERY_PART, "mean_abs_diff"),
    8: _OF_EVERY_PART,
}


def whole_bank(
    samples: Table,
    window: int,
    hop: int,
    rate: float | None = None,
    *,
    n_kernels: int = 0,
    seed: int = 0,
    like: Signal | None = None,
) -> tuple[Signal, tuple[str, ...]]:
    """The signal that computes every feature, and the features' names, in Hz if there is a rate.

    The kernels are drawn at random, but those of `like` are among them.
    """
    channels = samples.names
    sensors = three_axis_sensors(channels)
    tracks: dict[Track, str] = {(index,): name for index, name in enumerate(channels)}
    tracks |= {axes: f"{sensor}.magnitude".lstrip(".") for axes, sensor in sensors.items()}
    if len(channels) <= _MOST_CHANNELS_TO_PAIR:
        pairs = list(combinations(range(len(channels)), 2))
    else:
        pairs = [pair for axes in sensors for pair in combinations(axes, 2)]
    detailed = len(tracks) <= _MOST_TRACKS_IN_DETAIL
    features = [
        *(feature for track in tracks for feature in _in_time(track, window, detailed=detailed)),
        *(feature for track in tracks for feature in _spectral(track, window, detailed=detailed)),
        *(feature for a, b in pairs for feature in _between((a,), (b,), window)),
        *(_kernels_of(like, channels, tracks) if like else ()),
        *kernels(list(tracks), window, hop, n_kernels, seed),
    ]
    named: dict[str, WindowFeature] = {}
    for feature in features:
        if feature.fits(window):  # a column really called acc.magnitude keeps its names
            named.setdefault(_name(feature, [tracks[t] for t in feature.tracks], rate), feature)
    values = samples.dense()
    signal = Signal(
        channels=channels,
        conversion=sample_conversion(values, list(sensors)),
        longest_gaps=longest_gaps(values, samples.starts()),
        window=window,
        hop=hop,
        features=tuple(named.values()),
    )
    return signal, tuple(named)


def _in_time(track: Track, window: int, *, detailed: bool) -> Iterator[WindowFeature]:
    for name in (*_OF_THE_WHOLE, *(name for name, n in LEVELS.items() if 2**n <= window)):
        yield WindowFeature(statistic=name, tracks=(track,))
    for count, names in _OF_PARTS.items():
        if window >= count * _SHORTEST_PART and (detailed or count == 2):
            for part in pairwise(window * i // count for i in range(count + 1)):
                yield from (WindowFeature(statistic=n, tracks=(track,), part=part) for n in names)
    longest = _longest_lag(window)
    for lag in (2**bits for bits in range(0, longest.bit_length(), 1 if detailed else 2)):
        yield WindowFeature(statistic="corr", tracks=(track, track), lag=lag)
        yield WindowFeature(statistic="falls", tracks=(track,), lag=lag)
        if 2 * lag <= longest:
            yield WindowFeature(statistic="bends", tracks=(track,), lag=lag)


def _spectral(track: Track, window: int, *, detailed: bool) -> Iterator[WindowFeature]:
    """Bands of 1, 2, 4 and more bins, up to halves of the spectrum, and the spectrum's shape."""
    frame = _frame(window)
    top = frame // 2
    for width in (2**bits for bits in range(top.bit_length() - 1)):
        if detailed or width >= top // 8:
            for first in range(1, top + 1, width):
                bins = Bins(frame=frame, first=first, last=first + width - 1)
                yield WindowFeature(statistic="power", tracks=(track,), bins=bins)
    every_bin = Bins(frame=frame, first=1, last=top)
    for name in ("peak_frequency", "centroid", "flatness"):
        yield WindowFeature(statistic=name, tracks=(track,), bins=every_bin)


def _between(a: Track, b: Track, window: int) -> Iterator[WindowFeature]:
    """With a lag, a correlation tells which leads, and so which way a circle turns."""
    yield WindowFeature(statistic="corr", tracks=(a, b))
    for share in (16, 8):
        lag = min(max(1, window // share), _longest_lag(window))
        if lag:
            yield WindowFeature(statistic="corr", tracks=(a, b), lag=lag)
            yield WindowFeature(statistic="corr", tracks=(b, a), lag=lag)


def _kernels_of(
    like: Signal, channels: tuple[str, ...], tracks: Collection[Track]
) -> Iterator[WindowFeature]:
    places = [channels.index(name) for name in like.channels]
    for feature in like.features:
        track = tuple(places[channel] for channel in feature.tracks[0])
        if feature.kernel and track in tracks:
            yield feature.replace(tracks=[track], kernel=feature.kernel.replace(threshold=0))


def _frame(window: int) -> int:
    """Half the window, but 32 to 64 samples, until eight frames can be averaged.

    A longer frame gives finer bins, but the device's RAM and its time for each sample grow with it.
    """
    longest = min(window, max(32, min(window // 2, 64), window // 8))
    return max((frame for frame in FRAMES if frame <= longest), default=FRAMES[0])


def _longest_lag(window: int) -> int:
    """The device has to remember as many samples, which it may do for a frame anyway."""
    return min(window // 4, _frame(window), MAX_LAG)


def _name(feature: WindowFeature, tracks: Sequence[str], rate: float | None) -> str:
    first, *other = tracks
    name = ".".join([first, "autocorr"] if other == [first] else [first, feature.statistic, *other])
    if feature.kernel:
        return f"{name}[{kernel_words(feature.kernel)}]"
    if feature.part:
        return f"{name}[{feature.part[0]}:{feature.part[1]}]"
    if feature.lag:
        return f"{name}[lag {feature.lag}]"
    if (bins := feature.bins) is None or feature.statistic != "power":
        return name
    if rate is None or feature.frequencies is None:
        run = f"{bins.first}-{bins.last}" if bins.first < bins.last else bins.first
        return f"{name}[{run}/{bins.frame}]"
    low, high = (float(f"{rate * edge:.4g}") for edge in feature.frequencies)
    return f"{name}[{low:g}-{high:g} Hz]"

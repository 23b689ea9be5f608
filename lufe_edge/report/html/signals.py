"""Pictures of a signal and of the features that a model takes from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.signal import welch
from scipy.spatial.distance import cdist

from lufe_edge.arrays import Floats
from lufe_edge.model import Signal
from lufe_edge.model.fronts.kernels import N_TAPS, Taps
from lufe_edge.model.fronts.window import track_of
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.sources.specimens import Specimens

_WIDTH = 8.0  # inches
_MOST_CHANNELS, _MOST_FEATURES, _PAIRED_FEATURES, _TRACES = 6, 32, 16, 3
_LONGEST_FRAME, _LONGEST_NAME = 256, 56
_MOST_KERNELS, _STRONG = 4, 0.9  # and the quantile of its values at which each is shown
_COLOURS, _MARKERS = colormaps["tab10"], "os^Dv<>PXh"
_ASPECTS = {
    "level": ("Level", "#0072b2"),
    "spread": ("Strength", "#009e73"),
    "band": ("Frequency band", "#d55e00"),
    "shape": ("Shape", "#cc79a7"),
    "order": ("Order in time", "#e69f00"),
    "relation": ("Correlation", "#56b4e9"),
    "pattern": ("Kernel", "#666666"),
}


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    figure: Figure


def signal_pictures(result: TrainingResult) -> list[Picture]:
    """None for a model of a feature table."""
    signal, specimens, names = result.model.front, result.specimens, result.model.features
    if not isinstance(specimens, Specimens) or not isinstance(signal, Signal):
        return []
    left_out = _left_out(signal, specimens)
    with rc_context({"text.parse_math": False, "font.size": 9}):  # a $ in a name stays a $
        return [
            Picture(
                "Example windows",
                f"Up to {_TRACES} training windows of each kind.{left_out}",
                _traces(signal, specimens),
            ),
            Picture(
                "Spectra",
                "The median power at each frequency. Shading marks the bands that the model reads.",
                _spectra(signal, specimens),
            ),
            Picture(
                "Where the features lie",
                f"The first {min(len(names), _MOST_FEATURES)} in order of selection: the part of "
                "the window that each reads, and its band if it has one.",
                _places(signal, names[:_MOST_FEATURES]),
            ),
            *_kernel_pictures(signal, specimens, names),
            Picture(
                "The best two features" if len(names) > 1 else "The one feature",
                "A dot for each of some training windows, in standard deviations. Kinds that "
                "overlap here may still differ in the other features.",
                _scatter(specimens, names),
            ),
        ]


def _kernel_pictures(signal: Signal, specimens: Specimens, names: Sequence[str]) -> list[Picture]:
    places = [place for place, feature in enumerate(signal.features) if feature.kernel]
    if not (places := places[:_MOST_KERNELS]):
        return []
    caption = (
        "Each of the best kernels, on a window in which it responds strongly. Dots lie under the "
        "middle tap wherever it fires. At its strongest, + and - mark its taps."
    )
    figure = _figure(0.5 + 1.4 * len(places))
    for axes, place in zip(figure.subplots(len(places), squeeze=False)[:, 0], places, strict=True):
        _firing(axes, signal, specimens, place)
        axes.set_title(_short(names[place], 2 * _LONGEST_NAME), fontsize="medium", loc="left")
    figure.supxlabel(_time_label(signal), fontsize="medium")
    return [Picture("Where the kernels fire", caption, figure)]


def _firing(axes: Axes, signal: Signal, specimens: Specimens, place: int) -> None:
    feature, rate = signal.features[place], signal.rate or 1
    kernel, sign = feature.kernel, -1 if feature.statistic == "kernel_min" else 1
    assert kernel is not None
    strengths = sign * specimens.features[:, place]
    shown = int(np.argsort(strengths)[int(_STRONG * (len(strengths) - 1))])
    trace = track_of(specimens.samples[shown], feature.tracks[0])
    responses = sign * Taps(trace[None], kernel.spacing).responses(kernel)[0]
    middles = kernel.spacing.blocks(signal.window) + kernel.stride // 2
    strongest = int(responses.argmax())
    is_count = feature.statistic == "kernel_count"
    fires = np.flatnonzero(responses > kernel.threshold) if is_count else np.array([strongest])
    dots = middles[fires + N_TAPS // 2 * kernel.gap]
    taps = middles[strongest + np.arange(N_TAPS) * kernel.gap]
    kind = str(specimens.kinds[shown])
    axes.plot(np.arange(signal.window) / rate, trace, color=_COLOURS(_kinds(specimens).index(kind)))
    axes.plot(dots / rate, trace[dots], "o", color="k", ms=3)
    axes.axvspan(taps[0] / rate, taps[-1] / rate, color="k", alpha=0.07, lw=0)
    for tap, mark in zip(taps, kernel.pattern, strict=True):
        axes.text(tap / rate, 1, mark, transform=axes.get_xaxis_transform(), ha="center", va="top")
    axes.set_ylabel(_short(kind, 20), rotation=0, ha="right", va="center")
    axes.set_yticks([])
    axes.margins(x=0, y=0.25)
    _tidy(axes)


def _left_out(signal: Signal, specimens: Specimens) -> str:
    n_shown = len(_kinds(specimens))
    kinds = f" Only the {n_shown} commonest of {specimens.n_kinds} kinds are shown."
    channels = f" Only the first {_MOST_CHANNELS} channels are shown."
    return kinds * (n_shown < specimens.n_kinds) + channels * (
        len(signal.channels) > _MOST_CHANNELS
    )


def _traces(signal: Signal, specimens: Specimens) -> Figure:
    kinds, channels = _kinds(specimens), signal.channels[:_MOST_CHANNELS]
    figure = _figure(0.7 + 0.8 * len(kinds))
    grid = figure.subplots(len(kinds), len(channels), sharex=True, sharey="col", squeeze=False)
    times = np.arange(signal.window) / (signal.rate or 1)
    for number, (kind, row) in enumerate(zip(kinds, grid, strict=True)):
        windows = specimens.readings[specimens.kinds == kind]
        shown = windows[np.unique(np.linspace(0, len(windows) - 1, _TRACES).astype(int))]
        for channel, axes in enumerate(row):
            for place, trace in enumerate(shown[:, :, channel]):
                read = np.isfinite(trace)
                style = {"color": _COLOURS(number), "alpha": 0.35 if place else 1, "lw": 0.8}
                axes.plot(times[read], trace[read], **style)
            _tidy(axes)
        row[0].set_ylabel(_short(kind, 20), rotation=0, ha="right", va="center")
    for axes, name in zip(grid[0], channels, strict=True):
        axes.set_title(_short(name, 20), fontsize="medium")
    figure.supxlabel(_time_label(signal), fontsize="medium")
    return figure


def _spectra(signal: Signal, specimens: Specimens) -> Figure:
    kinds, channels, rate = _kinds(specimens), signal.channels[:_MOST_CHANNELS], signal.rate or 1
    readings = np.where(np.isfinite(specimens.readings), specimens.readings, np.nan)
    frame = min(signal.window, _LONGEST_FRAME)
    frequencies, powers = welch(_bridged(readings), rate, nperseg=frame, axis=1)
    n_rows = -(-len(channels) // 3)
    figure = _figure(1 + 2 * n_rows)
    for channel, name in enumerate(channels):
        axes = figure.add_subplot(n_rows, -(-len(channels) // n_rows), channel + 1)
        for number, kind in enumerate(kinds):
            power = np.median(powers[specimens.kinds == kind, 1:, channel], axis=0)
            decibels = 10 * np.log10(np.where(power > 0, power, np.nan))
            axes.plot(frequencies[1:], decibels, color=_COLOURS(number), lw=1)
        for feature in signal.features:
            if feature.aspect == "band" and channel in feature.channels and feature.frequencies:
                axes.axvspan(*np.multiply(rate, feature.frequencies), color="k", alpha=0.07, lw=0)
        axes.set_title(_short(name), fontsize="medium")
        axes.set_xlim(0, rate / 2)
        _tidy(axes)
    figure.supxlabel(_frequency_label(signal), fontsize="medium")
    figure.supylabel("Power (dB)", fontsize="medium")
    _legend(figure, [Line2D([], [], color=_COLOURS(n)) for n in range(len(kinds))], kinds)
    return figure


def _places(signal: Signal, names: Sequence[str]) -> Figure:
    features, rate = signal.features[: len(names)], signal.rate or 1
    figure = _figure(1.2 + 0.2 * len(names))
    in_time, in_frequency = figure.subplots(1, 2, sharey=True)
    for row, feature in enumerate(features):
        samples, colour = feature.samples(signal.window), _ASPECTS[feature.aspect][1]
        in_time.barh(row, len(samples) / rate, left=samples.start / rate, color=colour)
        if feature.frequencies is not None:
            low, high = np.multiply(rate, feature.frequencies)
            in_frequency.barh(row, high - low, left=low, color=colour)
    in_time.set_yticks(range(len(names)), map(_short, names))
    in_time.set(xlim=(0, signal.window / rate), ylim=(len(names) - 0.5, -0.5))
    in_time.set_xlabel(_time_label(signal))
    in_frequency.set(xlim=(0, rate / 2), xlabel=_frequency_label(signal))
    _tidy(in_time)
    _tidy(in_frequency)
    used = [_ASPECTS[aspect] for aspect in _ASPECTS if any(f.aspect == aspect for f in features)]
    _legend(figure, [Patch(color=colour) for _, colour in used], [name for name, _ in used])
    return figure


def _scatter(specimens: Specimens, names: Sequence[str]) -> Figure:
    kinds, figure = _kinds(specimens), _figure(5)
    axes = figure.subplots()
    x, y = best_pair(specimens)
    for number, kind in enumerate(kinds):
        points = specimens.features[specimens.kinds == kind]
        heights = points[:, y] if x != y else np.full(len(points), number)
        axes.plot(points[:, x], heights, _MARKERS[number], color=_COLOURS(number), alpha=0.7, ms=5)
    axes.set_xlabel(_short(names[x]))
    if x == y:
        axes.set_yticks([])
    else:
        axes.set_ylabel(_short(names[y]))
    _tidy(axes)
    _legend(figure, axes.get_lines(), kinds)
    return figure


def best_pair(specimens: Specimens) -> tuple[int, int]:
    """Of the leading features, the two by which most windows have a neighbour of their own kind."""
    alike = specimens.kinds[:, None] == specimens.kinds

    def agreement(pair: tuple[int, int]) -> int:
        distances = cdist(*[specimens.features[:, pair]] * 2)
        np.fill_diagonal(distances, np.inf)
        return int(alike[np.arange(len(alike)), distances.argmin(axis=1)].sum())

    leading = range(min(specimens.features.shape[1], _PAIRED_FEATURES))
    return max(combinations(leading, 2), key=agreement, default=(0, 0))


def _bridged(readings: Floats) -> Floats:
    """Each gap holds the last reading in its window, or else the first."""
    is_read = ~np.isnan(readings)
    places = np.where(is_read, np.arange(readings.shape[1])[:, None], is_read.argmax(1)[:, None])
    return np.nan_to_num(np.take_along_axis(readings, np.maximum.accumulate(places, 1), 1))


def _kinds(specimens: Specimens) -> list[str]:
    return list(dict.fromkeys(specimens.kinds.tolist()))


def _time_label(signal: Signal) -> str:
    return "Time (samples)" if signal.rate is None else "Time (s)"


def _frequency_label(signal: Signal) -> str:
    return "Frequency (cycles a sample)" if signal.rate is None else "Frequency (Hz)"


def _short(name: str, longest: int = _LONGEST_NAME) -> str:
    name = name if name.isprintable() else repr(name)
    return name if len(name) <= longest else f"{name[: longest - 1]}…"


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def _legend(figure: Figure, marks: Sequence[Line2D | Patch], names: Sequence[str]) -> None:
    labels = [f" {_short(name, 20)}" for name in names]  # one that starts with _ would be hidden
    figure.legend(marks, labels, loc="outside upper center", ncols=5, frameon=False)

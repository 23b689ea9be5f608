"""The convolution kernels that a bank offers, and the thresholds that a fold learns for them."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, groupby

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.model import Signal
from lufe_edge.model.fronts.kernels import MAX_GAP, MAX_STRIDE, N_TAPS, Kernel, Spacing, Taps
from lufe_edge.model.fronts.window import Track, WindowFeature, track_of

COUNT = "kernel_count"

_ALL_TAPS = list(combinations(range(N_TAPS), 3))
_STATISTICS = COUNT, "kernel_max", COUNT, "kernel_min"
_LONGEST_SPAN = 0.75  # of a window
_GAP = 2  # blocks between taps; a wider one took more RAM, and did no better
_FEW_BLOCKS = 4
_USUAL_PLACES = 512  # a spacing with more gets fewer kernels, since each takes longer to train
_WINDOWS_SAMPLED, _RESPONSES_SAMPLED = 24, 2000  # for a threshold


def kernels(
    tracks: Sequence[Track], window: int, hop: int, count: int, seed: int
) -> Iterator[WindowFeature]:
    """About so many, drawn evenly from every track and spacing, with each group's together."""
    rng, spacings = np.random.default_rng(seed), _spacings(window, hop)
    for track in tracks:
        for spacing in spacings:
            share = min(1, _USUAL_PLACES / spacing.n_places(window)) / len(tracks) / len(spacings)
            orders = {name: cycle(rng.permutation(_ALL_TAPS).tolist()) for name in _STATISTICS}
            for name in np.resize(_STATISTICS, math.ceil(share * count)).tolist():
                # More thresholds lie near the ends, where a rare shape stands out.
                percent = round(1 + 98 * math.sin(rng.uniform(0, math.pi / 2)) ** 2)
                kernel = Kernel(
                    taps=next(orders[name]), percent=percent * (name == COUNT), **spacing._asdict()
                )
                yield WindowFeature(statistic=name, tracks=(track,), kernel=kernel)


def _spacings(window: int, hop: int) -> list[Spacing]:
    """Each is about half of the one before."""
    longest = max(1, (_LONGEST_SPAN * window - 1) / (N_TAPS - 1))
    found = []
    for samples in {round(longest / 2**n) for n in range(window.bit_length())} - {0}:
        stride = min(max(1, samples // _GAP), MAX_STRIDE)
        if _FEW_BLOCKS * stride > hop:  # or too much of each hop would fill no block
            stride = hop // math.ceil(hop / stride)
        spacing = Spacing(stride, min(samples // stride, MAX_GAP))
        found.append(spacing if spacing.suits(window, hop) else spacing._replace(run=hop))
    return sorted({spacing for spacing in found if spacing.n_places(window) > 0})


def kernel_words(kernel: Kernel) -> str:
    """For a feature's name, such as "--+++---- by 4 over 70%"."""
    level = f" over {kernel.percent}%" if kernel.percent else ""
    return f"{kernel.pattern} by {kernel.spacing.samples}{level}"


def with_thresholds(bank: Signal, samples: Ints, ends: Ints) -> Signal:
    """Each count's is a quantile of its responses, in a few of the windows that end there."""
    rows = ends[sample_rows(len(ends), _WINDOWS_SAMPLED), None] + np.arange(1 - bank.window, 1)
    seen, features = samples[rows.ravel()], list(bank.features)
    counts = [(place, each) for place, each in enumerate(features) if each.statistic == COUNT]
    for (track, spacing), group in groupby(counts, lambda each: _group_of(each[1])):
        taps = Taps(track_of(seen, track).reshape(rows.shape), spacing)
        for place, feature in group:
            assert feature.kernel
            responses = taps.responses(feature.kernel).T.ravel()
            responses = responses[:: len(responses) // _RESPONSES_SAMPLED | 1]
            rank = feature.kernel.percent * (len(responses) - 1) // 100
            threshold = int(np.partition(responses, rank)[rank])
            kernel = feature.kernel.model_copy(update={"threshold": threshold})
            features[place] = feature.model_copy(update={"kernel": kernel})
    return bank.model_copy(update={"features": tuple(features)})


def _group_of(feature: WindowFeature) -> tuple[Track, Spacing]:
    assert feature.kernel
    return feature.tracks[0], feature.kernel.spacing

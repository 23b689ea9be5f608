"""Made-up window fronts, samples that strain them, and their features as the C computes them."""

import numpy as np

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.model import Conversion, Signal
from lufe_edge.model.fronts.kernels import N_TAPS
from lufe_edge.model.fronts.statistics import FRAMES
from lufe_edge.model.fronts.window import SAMPLE_LIMIT, STATISTICS, WindowFeature
from tests.models import model_on

TRACKS = [(0,), (1,), (2,), (0, 1, 2)]
KERNELS = [name for name, kind in STATISTICS.items() if "kernel" in kind.settings]


def signal_of(features, window, hop, channels=3, exponent=0, offset=0, **more) -> Signal:
    """With the defaults, a reading is its own sample."""
    each = {"exponent": exponent, "offset": offset, "span": SAMPLE_LIMIT, "gain": 65535}
    each |= {"curved": 0, "fill": [5, -7, 0]}
    return Signal(
        channels=[f"c{c}" for c in range(channels)],
        conversion=Conversion(**{name: np.resize(v, channels) for name, v in each.items()}),
        window=window,
        hop=hop,
        features=features,
        **more,
    )


def feature(statistic, *tracks, bins=None, **settings) -> WindowFeature:
    tracks = tracks or TRACKS[: STATISTICS[statistic].n_tracks]
    bins = bins and dict(zip(("frame", "first", "last"), bins, strict=True))
    return WindowFeature(statistic=statistic, tracks=tracks, bins=bins, **settings)


def drawn_features(rng, names, window, tracks=TRACKS, hop=None) -> list[WindowFeature]:
    """One for each name, with any tracks and settings that fit the window."""
    return [_drawn(rng, name, window, tracks, hop) for name in names if _can_fit(name, window)]


def varied_signal(rng) -> Signal:
    """Any timing, channels and features, of a size that an Uno can usually hold."""
    window, channels = rng.choice([32, 50, 64, 95, 128]).item(), rng.choice([1, 3, 3, 6, 9]).item()
    hop = max(1, window // rng.choice([1, 2, 2, 2, 3, 4, 16, 32]).item())
    tracks = [(c,) for c in range(channels)] + [(0, 1, 2)] * (channels >= 3)
    kinds = rng.choice(list(STATISTICS), rng.integers(1, 9), replace=False)
    names = rng.choice(kinds, rng.choice([2, 4, 8, 16])).tolist()
    gaps = (3,) * channels * rng.integers(2).item()
    names += rng.choice(KERNELS, rng.choice([0, 0, 2, 16])).tolist()
    features = drawn_features(rng, names, window, tracks, hop)
    return signal_of(features, window, hop, channels, exponent=10, longest_gaps=gaps)


def _can_fit(name, window):
    least = {"bins": FRAMES[0], "kernel": N_TAPS}
    return all(window >= least.get(setting, 0) for setting in STATISTICS[name].settings)


def _drawn_kernel(rng, hop):
    stride = rng.choice([1, 1, 2, 3, 8]).item()
    return {
        "taps": np.sort(rng.choice(N_TAPS, 3, replace=False)).tolist(),
        "stride": stride,
        "gap": rng.choice([1, 2, 2, 5]).item(),
        "run": hop if hop and hop % stride else 0,
        "threshold": rng.integers(-4000, 4000).item() >> rng.integers(13).item(),
    }


def _drawn(rng, name, window, tracks, hop):
    statistic = STATISTICS[name]
    while True:
        frame = rng.choice(FRAMES).item()
        first = rng.integers(1, frame // 2 + 1).item()
        settings = {
            "part": np.sort(rng.integers(window + 1, size=2)).tolist() if rng.integers(2) else None,
            "lag": rng.integers(129).item() >> rng.integers(8).item(),
            "bins": (frame, first, min(frame // 2, first + rng.choice([0, 0, 1, 3, 200]).item())),
        }
        if name in KERNELS:
            settings["kernel"] = _drawn_kernel(rng, hop)
        read = [tracks[i] for i in rng.integers(len(tracks), size=statistic.n_tracks)]
        drawn = feature(name, *read, **{key: settings[key] for key in statistic.settings})
        if drawn.fits(window):
            return drawn


def full_scale(length) -> np.ndarray:
    """Rows of samples that take each statistic's workings to their limits, and some plain ones."""
    rng, time, top = np.random.default_rng(length), np.arange(length), SAMPLE_LIMIT
    return np.array(
        [
            np.full(length, top),
            np.full(length, -top),
            np.zeros(length, int),
            *(top * (-1) ** (time >> level) for level in range(5)),
            *(np.where(time < share * length, -top, top) for share in (0.21, 0.5, 0.79)),
            np.where(time == 1, top, -top),
            rng.integers(-top, top, length),
            rng.integers(8000, 8004, length),
            (3000 * np.sin(time / 3)).astype(int),
            (100 * rng.exponential(size=length) ** 2).astype(int).clip(max=top),
        ]
    )


def straining(window, channels=3) -> np.ndarray:
    """A long signal of those rows, in which the channels go with and against each other."""
    one = full_scale(window).ravel()
    return np.resize([one, -one, np.roll(one, 3 * window + 1)], (channels, len(one))).T.copy()


_RAW_FEATURES = """
#include "whole.h"
static int features_of(bool complete)
{
    static int32_t words[LUFE_N_FEATURES];
    if (complete) lufe_window_features(&lufe_state, words);
    port_write(words, sizeof words);
    return complete ? lufe_state.progress.flags : -1;
}
"""


def assert_c_agrees(target, signal, rows, starts=None, flags=()):
    """Compare the features themselves, since the conversion to inputs would hide their low bits."""
    sources = c_sources(model_on(signal))
    sources["whole.h"] = sources.pop("model.c")
    push = "model_push" if rows.dtype.kind == "f" else "model_push_int"
    job = Job(f"features_of({push}(row))", _RAW_FEATURES, "model_reset()", len(signal.features))
    with bench(target, sources, flags) as compiled:
        found = compiled.measure(job, rows if rows.dtype.kind == "f" else np.int32(rows), starts)
    expected = signal.windows(rows.astype(float), starts)
    assert len(expected.rows) > 0
    assert np.array_equal(np.flatnonzero(found.values >= 0), expected.rows)
    assert np.array_equal(found.values[expected.rows], expected.flags)
    differs = (found.extra[expected.rows] != expected.features).any(axis=0)
    assert [signal.features[i] for i in np.flatnonzero(differs)] == []

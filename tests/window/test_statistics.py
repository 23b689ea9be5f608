"""Each window feature against its definition in floating point, within the documented bound."""

import itertools

import numpy as np
import pytest
from scipy import signal, stats

from lufe_edge.model.fronts.statistics import FRAMES, frame_starts, logarithm, powers
from lufe_edge.model.fronts.window import MAX_WINDOW, STATISTICS, compute
from tests.window.signals import KERNELS, feature, full_scale


def found(name, x, y=None, **settings):
    values = compute([feature(name, **settings)], {(0,): x, (1,): x if y is None else y})[:, 0]
    assert np.abs(values).max() < 2**31
    return values


def lengths(name):
    return 32, 100, STATISTICS[name].longest


def band_amplitude(x, level):
    """The RMS of what is lost between averaging over half-blocks and over whole blocks."""
    whole = x[: len(x) >> level << level]

    def smoothed(size):
        return whole.reshape(-1, size).mean(axis=1).repeat(size)

    lost = smoothed(2 ** (level - 1)) - smoothed(2**level)
    return np.sqrt(np.sum(lost**2) / len(x))


def sign_changes(x):
    return sum((a < 0) != (b < 0) for a, b in itertools.pairwise(x))


# name: (the feature in floating point, whether it passes through a root)
DEFINITIONS = {
    "mean": (lambda x: len(x) * np.mean(x), False),
    "std": (lambda x: len(x) * np.std(x), True),
    "min": (min, False),
    "max": (max, False),
    "range": (lambda x: max(x) - min(x), False),
    "rms": (lambda x: len(x) * np.sqrt(np.mean(x**2)), True),
    "mean_abs": (lambda x: np.linalg.norm(x, 1), False),
    "mean_abs_diff": (lambda x: np.linalg.norm(x[1:] - x[:-1], 1), False),
    "max_abs_diff": (lambda x: np.linalg.norm(x[1:] - x[:-1], np.inf), False),
    "drift": (lambda x: x[-1] - x[0], False),
    "crossings": (sign_changes, False),
    "turns": (lambda x: sign_changes(x[1:] - x[:-1]), False),
    "time_of_min": (lambda x: list(x).index(min(x)), False),
    "time_of_max": (lambda x: list(x).index(max(x)), False),
    **{
        f"band{level}": (lambda x, n=level: len(x) * 2 ** (n / 2) * band_amplitude(x, n), True)
        for level in range(1, 6)
    },
}


def test_every_statistic_has_a_definition_here():
    tested_apart = {"corr", "relative_mean", "log_std", "slope", "falls", "bends", "crest"}
    tested_apart |= {"skewness", "kurtosis", "power", "peak_frequency", "centroid", "flatness"}
    assert set(DEFINITIONS) | tested_apart | set(KERNELS) == set(STATISTICS)


@pytest.mark.slow
@pytest.mark.parametrize("length", [32, 100, MAX_WINDOW])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_statistic(name, length):
    definition, rooted = DEFINITIONS[name]
    windows = full_scale(length)
    exact = np.array([definition(window.astype(float)) for window in windows])
    bound = np.maximum(0.5, np.abs(exact) / 8000) if rooted else 0
    assert (np.abs(found(name, windows) - exact) <= bound + 1e-6).all()


@pytest.mark.parametrize(
    ("stride", "gap", "run"), [(1, 1, 0), (1, 8, 0), (4, 2, 0), (3, 1, 50), (10, 1, 0)]
)
def test_kernels_are_plain_convolutions(stride, gap, run):
    windows = full_scale(100)
    runs = np.split(windows, 100 // (run or 100), axis=1)
    kept = np.hstack([each[:, : each.shape[1] // stride * stride] for each in runs])
    blocks = kept.reshape(len(kept), -1, stride).sum(axis=2) // (4 * 2 ** np.ceil(np.log2(stride)))
    for taps in itertools.combinations(range(9), 3):
        weights = np.zeros(8 * gap + 1)
        weights[::gap] = np.where(np.isin(range(9), taps), 2, -1)
        exact = np.array([np.correlate(row, weights) for row in blocks])
        kernel = {
            "taps": taps,
            "stride": stride,
            "gap": gap,
            "run": run,
            "threshold": sum(taps) - 9,
        }
        above = (exact > kernel["threshold"]).sum(axis=1)
        assert np.array_equal(found("kernel_count", windows, kernel=kernel), above)
        assert np.array_equal(found("kernel_max", windows, kernel=kernel), exact.max(axis=1))
        assert np.array_equal(found("kernel_min", windows, kernel=kernel), exact.min(axis=1))


def test_a_part_is_read_like_a_window_of_its_own():
    x = full_scale(100)
    for name, statistic in STATISTICS.items():
        if "part" in statistic.settings and name != "relative_mean":
            assert np.array_equal(found(name, x, part=(25, 62)), found(name, x[:, 25:62]))


@pytest.mark.parametrize(("length", "lag"), [(32, 0), (100, 0), (100, 7), (MAX_WINDOW, 0)])
def test_correlation(length, lag):
    windows, n = full_scale(length), length - lag
    for whole in windows:
        values = found("corr", np.tile(whole, (len(windows), 1)), windows, lag=lag) / 4096
        covariances = np.array([np.cov(whole[lag:], y[:n], bias=True)[0, 1] for y in windows])
        exact = (n / length) ** 2 * covariances / (whole.std() + 1) / (windows.std(axis=1) + 1)
        assert values == pytest.approx(exact, abs=0.0005 + 1 / n)


def test_a_lagged_correlation_tells_which_way_a_circle_turns():
    angle = np.linspace(0, 4 * np.pi, 64) * np.c_[[1, -1]]
    x, y = (np.int64(1000 * wave(angle)) for wave in (np.cos, np.sin))
    assert np.sign(found("corr", x, y, lag=8)).tolist() == [-1, 1]


def test_logarithm():
    powers_of_two = np.uint64(1) << np.arange(1, 64, dtype=np.uint64)
    values = np.concatenate([np.arange(5000, dtype=np.uint64), powers_of_two - 2, powers_of_two])
    assert logarithm(values) == pytest.approx(256 * np.log2(1.0 + values), abs=5)


@pytest.mark.parametrize("length", lengths("log_std"))
def test_levels(length):
    x, n = full_scale(length), length // 3
    exact = 256 * np.log2(length**2 * (x.var(axis=1) + 1))
    assert found("log_std", x) == pytest.approx(exact, abs=5)
    exact = x[:, :n].mean(axis=1) - x.mean(axis=1)
    assert found("relative_mean", x, part=(0, n)) / n == pytest.approx(exact, abs=0.5001)


@pytest.mark.parametrize("n", lengths("slope"))
def test_slope(n):
    x = full_scale(n)
    exact = np.polyfit(np.arange(n), x.T, 1)[0]
    assert found("slope", x) * 6 / (n**3 - n) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("lag", [1, 5])
def test_counts(lag):
    windows = full_scale(40)
    falls = [sum(x[i] < x[i - lag] for i in range(lag, 40)) for x in windows]
    bends = [sum(x[i - lag] + x[i + lag] < 2 * x[i] for i in range(lag, 40 - lag)) for x in windows]
    assert found("falls", windows, lag=lag).tolist() == falls
    assert found("bends", windows, lag=lag).tolist() == bends


@pytest.mark.parametrize("length", lengths("kurtosis"))
def test_moments(length):
    x = full_scale(length)
    still = x.std(axis=1) == 0
    for name in ("crest", "skewness", "kurtosis"):
        assert np.abs(found(name, x[still])).max() <= 5
    x = x[x.std(axis=1) > 10]
    error = 2 / x.std(axis=1)  # from rounding the mean to a whole sample
    crest = np.abs(stats.zscore(x, axis=1)).max(axis=1)
    kurtosis, skewness = stats.kurtosis(x, axis=1, fisher=False), stats.skew(x, axis=1)
    assert (np.abs(2 ** (found("crest", x) / 512) / crest - 1) <= 0.01 + error).all()
    assert (np.abs(2 ** (found("kurtosis", x) / 256) / kurtosis - 1) <= 0.03 + error).all()
    assert (np.abs(found("skewness", x) / 4096 - skewness) <= 0.005 + error).all()


def welch(x, frame):
    """scipy's spectrum of each row, in the integers' unit, and without bin 0."""
    starts = frame_starts(x.shape[1], frame)
    used = np.hstack([x[:, start : start + frame] for start in starts]).astype(float)
    both_sides = signal.welch(
        used, nperseg=frame, noverlap=0, scaling="spectrum", return_onesided=False
    )
    return both_sides[1][:, 1 : frame // 2 + 1] * len(starts) * (frame * 127 / 128) ** 2


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("length", [300, MAX_WINDOW])
def test_spectrum(frame, length):
    x = full_scale(length)
    exact, found_powers = welch(x, frame), powers(x, frame)
    # In amplitude: the rounding of the cosines, then that of each frame's bins.
    variances = [x[:, start : start + frame].var(axis=1) for start in frame_starts(length, frame)]
    bound = frame / 90 * np.sqrt(sum(variances))[:, None] + np.sqrt(2 * len(variances))
    assert (np.abs(np.sqrt(found_powers) - np.sqrt(exact)) <= bound).all()
    assert found_powers.sum(axis=1).max() < 2**48
    assert np.array_equal(powers(x // 2 + 1000, frame), powers(x // 2, frame))


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_fill_their_window(frame):
    for window in range(frame, 600):
        starts = frame_starts(window, frame)
        assert starts[-1] + frame <= window
        assert abs(len(starts) * frame - window) <= frame / 2


def test_spectral_features():
    rng = np.random.default_rng(0)
    tones = 3000 * np.sin(2 * np.pi * np.c_[[3.2, 9, 20.6, 0]] * np.arange(512) / 64)
    x = np.int64(tones + rng.normal(0, 300, tones.shape))
    exact, every = welch(x, 64), (64, 1, 32)
    band = 256 * np.log2(exact[:, 7:12].sum(axis=1))
    assert found("power", x, bins=(64, 8, 12)) == pytest.approx(band, abs=12)
    assert (found("peak_frequency", x, bins=every)[:3] + 1).tolist() == [3, 9, 21]
    centroid = exact @ np.arange(1, 33) / exact.sum(axis=1)
    assert found("centroid", x, bins=every) / 4096 + 1 == pytest.approx(centroid, abs=0.05)
    flatness = stats.gmean(exact, axis=1) / exact.mean(axis=1)
    assert 2 ** (found("flatness", x, bins=every) / 256) == pytest.approx(flatness, rel=0.03)

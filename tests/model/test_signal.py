"""Each window feature against its definition in floating point, within the documented bound."""

import itertools

import numpy as np
import pytest

from lufe_edge.model import Flag
from lufe_edge.model.fronts.statistics import STATISTICS
from lufe_edge.model.fronts.window import MAX_WINDOW, SAMPLE_LIMIT
from tests.models import random_samples, random_signal_model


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
    **{
        f"band{level}": (lambda x, n=level: len(x) * 2 ** (n / 2) * band_amplitude(x, n), True)
        for level in range(1, 6)
    },
}


def signals(length):
    rng = np.random.default_rng(length)
    time = np.arange(length)
    return np.array(
        [
            np.full(length, SAMPLE_LIMIT),
            np.full(length, -SAMPLE_LIMIT),
            np.zeros(length, int),
            *(SAMPLE_LIMIT * (-1) ** (time >> level) for level in range(5)),
            rng.integers(-SAMPLE_LIMIT, SAMPLE_LIMIT, length),
            rng.integers(8000, 8004, length),
            (3000 * np.sin(time / 3)).astype(int),
        ]
    )


def test_every_statistic_has_a_definition_here():
    assert set(DEFINITIONS) | {"corr"} == set(STATISTICS)


@pytest.mark.parametrize("length", [32, 100, MAX_WINDOW])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_statistic(name, length):
    definition, rooted = DEFINITIONS[name]
    windows = signals(length)
    exact = np.array([definition(window.astype(float)) for window in windows])
    bound = np.maximum(0.5, np.abs(exact) / 8000) if rooted else 0
    found = STATISTICS[name].compute(windows)
    assert (np.abs(found - exact) <= bound + 1e-6).all()
    assert np.abs(found).max() < 2**31


@pytest.mark.parametrize("length", [32, 100, MAX_WINDOW])
def test_correlation(length):
    windows = signals(length)
    for x in windows:
        found = STATISTICS["corr"].compute(np.tile(x, (len(windows), 1)), windows) / 4096
        exact = [np.cov(x, y, bias=True)[0, 1] / (x.std() + 1) / (y.std() + 1) for y in windows]
        assert found == pytest.approx(exact, abs=0.0005 + 1 / length)


def test_magnitude():
    signal = random_signal_model(window=2, hop=2).front
    signal = signal.replace(features=[{"statistic": "max", "tracks": [(0, 1, 2)]}])
    values = random_samples(400, 3)
    samples, _ = signal.conversion.from_floats(values)
    exact = np.linalg.norm(samples, axis=1).reshape(-1, 2).max(axis=1) / 2
    assert np.abs(signal.windows(values).features[:, 0] - exact).max() <= 0.75


def test_windows_never_cross_a_start():
    signal = random_signal_model(window=4, hop=3).front
    starts = np.isin(np.arange(22), [0, 8, 11])
    assert signal.last_rows(starts).tolist() == [3, 6, 14, 17, 20]


def test_a_flag_lasts_while_its_sample_is_in_the_window():
    signal = random_signal_model(window=4, hop=2).front
    values = np.zeros((12, 3))
    values[5, 1] = np.nan
    assert signal.windows(values).flags.tolist() == [0, Flag.MISSING, Flag.MISSING, 0, 0]


def test_keeping_features_drops_the_channels_that_they_do_not_read():
    features = [{"statistic": "std", "tracks": [(c,)]} for c in range(3)]
    whole = random_signal_model().front.replace(features=features)
    kept = whole.keeping([2, 0])
    values = random_samples(60, 3)
    assert kept.channels == ("acc_x", "acc_z")
    assert np.array_equal(
        kept.windows(values[:, [0, 2]]).features, whole.windows(values).features[:, [2, 0]]
    )

"""Windows, their flags and their gaps, on the host."""

import numpy as np
import pytest

from lufe_edge.model import Flag, load, save
from tests.models import model_on, random_samples, random_signal_model
from tests.window.signals import feature, signal_of

NAN = np.nan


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


def samples_of(readings, starts=(), **gaps):
    signal = signal_of([feature("mean")], 2, 1, channels=1, **gaps)
    samples, flags = signal.samples(np.c_[readings], np.isin(np.arange(len(readings)), starts))
    return samples[:, 0].tolist(), np.flatnonzero(flags & Flag.MISSING).tolist()


def test_a_gap_holds_the_last_reading_and_is_missing_only_once_it_is_long():
    readings = [1, NAN, NAN, 2, NAN, NAN, NAN, NAN, 3]
    assert samples_of(readings, longest_gaps=(2,)) == ([1, 1, 1, 2, 2, 2, 2, 2, 3], [6, 7])


def test_no_reading_is_held_into_the_next_recording():
    readings = [NAN, 1, NAN, NAN, NAN, 2]
    assert samples_of(readings, [3], longest_gaps=(1,)) == ([5, 1, 1, 5, 5, 2], [4])


def test_a_model_that_knows_no_gaps_fills_and_flags_them_all():
    assert samples_of([1, NAN, 2]) == ([1, 5, 2], [1])


def test_watched_values_leave_the_features_alone():
    signal = signal_of([feature("max", (1,))], 10, 10, channels=2)
    values = np.random.default_rng(0).integers(-999, 999, (10, 2)).astype(float)
    windows = signal.watching().windows(values)
    assert windows.features.tolist() == [[values[:, 1].max()]]
    expected = 10 * np.c_[values.mean(axis=0), values.std(axis=0)].ravel()
    assert windows.watched[0] == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    ("name", "settings", "window"),
    [
        ("mean", {"part": (5, 11)}, 10),
        ("mean", {"part": (-2, 5)}, 10),
        ("mean", {"part": (5, 5)}, 10),
        ("mean", {"lag": 1}, 10),
        ("bends", {"lag": 5}, 10),
        ("band1", {"part": (0, 4)}, 10),
        ("power", {}, 10),
        ("power", {"bins": (16, 1, 1)}, 10),
        ("power", {"bins": (8, 1, 5)}, 10),
        ("power", {"bins": (10, 1, 1)}, 10),
        ("slope", {}, 513),
        ("kurtosis", {}, 2049),
    ],
)
def test_a_feature_that_the_device_could_not_compute_is_refused(name, settings, window):
    with pytest.raises(ValueError, match="validation error"):
        signal_of([feature(name, **settings)], window, 1)


def test_settings_and_gaps_survive_the_file_and_change_the_hash(tmp_path):
    plain = signal_of([feature("mean"), feature("corr")], 16, 8)
    hashes = set()
    for changes in (
        {},
        {"longest_gaps": (0, 0, 0)},
        {"features": [feature("mean", part=(0, 8)), feature("corr")]},
        {"features": [feature("mean"), feature("corr", lag=2)]},
        {"features": [feature("mean"), feature("power", bins=(8, 1, 2))]},
    ):
        model = model_on(plain).replace(front=plain.replace(**changes))
        save(model, tmp_path / "model.json")
        assert load(tmp_path / "model.json").front.features == model.front.features
        hashes.add(load(tmp_path / "model.json").hash)
    assert len(hashes) == 5

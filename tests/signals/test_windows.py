import io
import json

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.separation import separate
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.training.sources.sensors import three_axis_sensors
from tests.signals import recordings as made
from tests.signals.recordings import QUICK, recordings
from tests.support import lufe, require


def windows_of(frame, window, hop, **roles):
    samples, found = made.windows_of(frame, window, hop, **roles)
    return samples, found.source.bank, found.table


@pytest.mark.parametrize(
    ("channels", "sensors"),
    [
        (("aX", "aY", "aZ", "gX", "gY", "gZ"), {(0, 1, 2): "a", (3, 4, 5): "g"}),
        (("gyro_z", "t", "gyro_x", "gyro_y"), {(2, 3, 0): "gyro"}),
        (("A_X [mg]", "A_Y [mg]", "A_Z [mg]"), {(0, 1, 2): "A [mg]"}),
        (("x_acc", "y_acc", "z_acc"), {(0, 1, 2): "acc"}),
        (("x1", "x2", "x3", "humidity", "lux"), {}),
    ],
)
def test_axes_are_found_by_name(channels, sensors):
    assert three_axis_sensors(channels) == sensors


def test_the_bank_names_its_features_and_marks_the_privileged():
    _, _, windows = windows_of(recordings(2), 32, 16, recordings="take", privileged=["lab"])
    assert sum(name.startswith("light.") for name in windows.names) >= 12
    assert {"acc_x.std", "acc.magnitude.band2", "acc_x.corr.acc_y"} <= set(windows.names)
    assert windows.privileged == {name for name in windows.names if "lab" in name}


@pytest.mark.slow
@pytest.mark.parametrize(("count", "length"), [(6, 100), (1, 900), (2, 130)])
def test_no_sample_is_on_both_sides_of_a_split(count, length):
    samples, bank, windows = windows_of(recordings(count, length), 40, 10, recordings="take")
    members = bank.last_rows(samples.starts())[:, None] - np.arange(40)
    strata = np.unique(windows.labels, return_inverse=True)[1]
    separation = separate(windows, strata, overlap=bank.overlapping)
    assert separation.unit == ("block" if count == 1 else "recording")
    folds = Splitter.of(separation.table, strata).folds(4, seed=0)
    assert len(folds) > 1
    for train, unseen in folds:
        assert not np.isin(members[train], members[unseen]).any()


def test_folds_within_one_person_leave_a_gap():
    samples, bank, windows = windows_of(recordings(1, 900), 40, 10, recordings="take")
    windows.values[:, 0] = bank.last_rows(samples.starts())
    strata = np.unique(windows.labels, return_inverse=True)[1]
    splits = Splitter.of(windows, strata).folds_in_order(4, bank.overlapping)
    assert len(splits) == 4
    for train, unseen in splits:
        assert np.abs(windows.values[train, :1] - windows.values[unseen, 0]).min() >= 40


@pytest.mark.slow
def test_max_channels_keeps_the_sensor_that_matters(tmp_path):
    require("cc")
    train, test, model = (tmp_path / name for name in ("train.csv", "test.csv", "model.json"))
    recordings(4).to_csv(train, index=False)
    unseen = recordings(2, seed=1).drop(columns="lab")
    unseen.to_csv(test, index=False)
    flags = "--window 32 --recording take --privileged lab --max-channels 1 -k 3 --effort quick"
    flags += " --kernel linear --learner softmax --no-copies --no-unknown --verbose"

    said = " ".join(
        lufe("train", train, "-o", model, "--test", test, *flags.split()).stdout.split()
    )

    assert "left off the board: light." in said
    assert "samples a second" in said
    facts = json.loads(lufe("inspect", model, "--json").stdout)
    assert (facts["inputs"], facts["window"], facts["hop"]) == (["acc_y"], 32, 16)
    answers = pd.read_csv(io.StringIO(lufe("predict", model, test).stdout))
    assert answers["label"].tolist() == np.repeat(["slow", "brisk", "fast"] * 2, 6).tolist()
    verdict = json.loads(lufe("verify", model, test, "--target", "native", "--json").stdout)
    assert (verdict["rows"], verdict["mismatches"], verdict["accuracy"]) == (36, 0, 1)


@pytest.mark.slow
def test_windows_of_one_recording_do_not_flatter():
    """Each recording has a level of its own and a random label, which only a leak could learn."""
    rng = np.random.default_rng(0)
    levels, labels = (
        rng.normal(size=(100, 3)).repeat(80, axis=0),
        rng.integers(0, 2, 100).repeat(80),
    )
    samples = levels + rng.normal(scale=0.01, size=levels.shape)
    takes = np.arange(100).repeat(80)
    model = lufe_edge.train(
        samples, labels, recordings=takes, window=16, hop=16, k=4, centres=32, effort="quick"
    )
    assert model._model.training["accuracy"] < 0.8


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ({"window": 121}, "longest run .* has 120. Lower --window"),
        ({"window": 5000}, "--window cannot be 5000"),
        ({"window": 8, "hop": 9}, "--hop cannot be 9. Give 1 to 8"),
        ({"hop": 4}, "Add --window"),
        ({"window": 8, "max_channels": 0}, "--max-channels cannot be 0"),
    ],
)
def test_bad_windows_are_refused(flags, complaint):
    with pytest.raises(LufeError, match=complaint):
        lufe_edge.train(recordings(2), "label", recordings="take", **flags, **QUICK)


def test_recordings_too_short_to_split_are_refused():
    with pytest.raises(LufeError, match="too short to keep some windows for testing"):
        lufe_edge.train(recordings(1), "label", recordings="take", window=60, **QUICK)


def test_a_class_with_no_whole_window_is_named():
    frame = recordings(2)
    frame = frame[(frame["label"] != "fast") | (frame.index % 120 < 20)]
    with pytest.raises(LufeError, match="No recording of 'fast' is 32 samples long"):
        lufe_edge.train(frame, "label", recordings="take", window=32, **QUICK)


def test_too_many_windows_are_thinned_within_each_recording(monkeypatch):
    monkeypatch.setattr("lufe_edge.training.sources.windows._USUAL_CELLS", 40_000)
    _, bank, windows = windows_of(recordings(2), 16, 1)
    assert windows.values.size < 60_000 < 6 * 105 * len(bank.features)
    assert len(set(windows.recordings)) == 6

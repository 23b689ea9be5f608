"""`train --like`: an earlier model's recipe and inputs, on new data."""

import pandas as pd
import pytest

import lufe_edge
from lufe_edge import LufeError
from lufe_edge.model import save
from tests.models import random_model
from tests.signals.recordings import recordings
from tests.support import lufe
from tests.training.tables import blobs

NAMES = list("abcdef")


def log(seed, telling=NAMES):
    """The first two of `telling` tell the classes apart."""
    X, y = blobs(90, features=6, seed=seed)
    return pd.DataFrame(X, columns=telling).assign(kind=y)


@pytest.fixture(scope="module")
def earlier():
    return lufe_edge.train(log(0), "kind", k=3, kernel="linear", effort="quick", unsure_below=60)


@pytest.mark.slow
def test_the_sketch_still_fits(earlier, tmp_path):
    old, new, data = (tmp_path / name for name in ("old.json", "new.json", "more.csv"))
    earlier.save(old)
    log(1).assign(extra=lambda each: each.a * each.b).iloc[:, ::-1].to_csv(data, index=False)
    run = lufe("train", data, "--like", old, "-o", new)
    assert "Choosing" not in run.stderr
    before, after = earlier.inspect(), lufe_edge.load(new).inspect()
    for key in "inputs", "indices", "n_columns", "classes", "bits", "unsure_below":
        assert after[key] == before[key]
    assert after["training"]["search"]["recipe"] == before["training"]["search"]["recipe"]
    assert after["hash"] != before["hash"]
    assert lufe_edge.load(new).score(log(2)) > 0.95


@pytest.mark.slow
def test_the_inputs_stay_even_where_others_would_now_do_better(earlier):
    spare = [name for name in NAMES if name not in earlier.inputs]
    model = lufe_edge.train(log(1, spare + earlier.inputs), like=earlier)
    assert model.inputs == earlier.inputs
    assert model._model.training["accuracy"] < 0.5


@pytest.mark.slow
def test_the_earlier_groups_are_kept_where_the_data_has_them():
    rigs = [f"r{row // 15}" for row in range(90)]
    flags = {"k": 2, "kernel": "linear", "effort": "quick"}
    old = lufe_edge.train(log(0).assign(bench=rigs), "kind", groups="bench", **flags)
    assert "Split by group" in lufe_edge.train(log(1).assign(bench=rigs), like=old).summary()
    assert "Split by group" not in lufe_edge.train(log(1), like=old).summary()


def test_a_new_class_is_announced(earlier, caplog):
    lufe_edge.train(log(1).replace({"kind": {0: 7}}), like=earlier)
    assert "The classes are now '1', '2', '7'" in caplog.text


@pytest.mark.slow
def test_a_signal_model_keeps_its_windows_and_features():
    flags = {"window": 32, "hop": 24, "k": 2, "effort": "quick", "kernel": "linear"}
    flags |= {"selector": "anova", "learner": "softmax"}
    channels = ["acc_y", "light", "take", "label"]
    before, after = (recordings(3, seed=seed)[channels] for seed in (0, 1))
    old = lufe_edge.train(before, "label", recordings="take", test=after, **flags)
    new = lufe_edge.train(after, test=before, like=old)
    assert (new.inputs, new.features) == (old.inputs, old.features)
    assert (new._model.front.window, new._model.front.hop) == (32, 24)
    assert new.score(recordings(2, seed=2)) > 0.95


def test_what_the_earlier_model_cannot_serve_is_refused(earlier, tmp_path):
    with pytest.raises(LufeError, match="reads 'a', which"):
        lufe_edge.train(log(1).drop(columns="a"), like=earlier)
    with pytest.raises(LufeError, match="-k cannot be given too"):
        lufe_edge.train(log(1), like=earlier, k=2)
    save(random_model(), tmp_path / "made-up.json")
    with pytest.raises(LufeError, match="does not say how it was trained"):
        lufe_edge.train(log(1), "kind", like=tmp_path / "made-up.json")

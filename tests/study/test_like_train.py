"""compare takes what train takes, and can score what train ships."""

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.errors import LufeError
from tests.study.tables import save, table
from tests.support import lufe

QUICK = {"C": 1, "privileged_reg": 1, "control": "none"}


def samples():
    """Two classes that differ only in how much they shake."""
    recording = np.arange(1200) // 60
    values = np.random.default_rng(0).normal(size=(1200, 2)) * (1 + recording[:, None] % 2 * 0.7)
    return pd.DataFrame(values, columns=["x", "y"]).assign(take=recording, label=recording % 2)


def pooled(scores):
    return round(np.average(scores["accuracy"], weights=scores["test_rows"]), 4)


@pytest.mark.slow
def test_the_command_reproduces_train_s_validation_score(tmp_path):
    save(tmp_path / "a.csv", table(rows=150, classes=3))
    frame = pd.read_csv(tmp_path / "a.csv")
    for place in range(3):  # gaps, whose marker only the model file tells compare of
        frame.iloc[place::7, place] = -200
    frame.to_csv(tmp_path / "a.csv", index=False)
    model = lufe_edge.train(
        tmp_path / "a.csv", effort="quick", seed=3, k=3, centres=4, missing=-200
    )
    model.save(tmp_path / "m.json")
    flags = "--like", "m.json", "-C", 1, "--privileged-reg", 1, "--csv", "out.csv"
    printed = lufe("compare", "a.csv", *flags, "--report", "page.html", cwd=tmp_path).stdout
    scores, seen = pd.read_csv(tmp_path / "out.csv"), model._model.training
    assert 0.5 < pooled(scores.query("learner == 'model'")) == seen["validation_score"] < 1
    assert printed.count(f"{seen['validation_score']:.2%}") == 2
    assert (scores.groupby("fold")[["train_rows", "test_rows"]].nunique() == 1).all(axis=None)
    assert set(scores["selector"]) == {"all", seen["selector"]}


@pytest.mark.slow
def test_python_reproduces_it_for_a_signal():
    model = lufe_edge.train(
        samples(), recordings="take", window=20, effort="quick", k=2, kernel="linear"
    )
    scores = lufe_edge.compare(samples(), like=model, **QUICK).scores
    seen = model._model.training["validation_score"]
    assert pooled(scores.query("learner == 'model'")) == seen
    with pytest.raises(LufeError, match="Drop --folds"):
        lufe_edge.compare(samples(), like=model, folds=3)


def test_a_line_that_holds_a_window_is_one_example():
    lines = samples()[["x", "y"]].to_numpy().reshape(60, -1)
    y = samples()["label"][::20]
    test = lines[:12], y[:12]
    scores = lufe_edge.compare(lines[12:], y[12:], channels=2, test=test, k=2, **QUICK).scores
    assert set(zip(scores["train_rows"], scores["test_rows"], strict=True)) == {(48, 12)}
    assert scores["accuracy"].min() > 0.8


def test_samples_that_give_no_windows_are_refused_as_by_train():
    with pytest.raises(LufeError, match="No window of 61 samples fits"):
        lufe_edge.compare(samples(), recordings="take", window=61)
    with pytest.raises(LufeError, match="129 channels; the limit is 128"):
        lufe_edge.compare(np.random.default_rng(0).normal(size=(40, 129)), [0, 1] * 20, window=4)


@pytest.mark.slow
def test_windows_show_what_single_samples_do_not():
    by_sample, by_window = (
        lufe_edge.compare(samples(), recordings="take", window=window, k=2, folds=2, **QUICK).scores
        for window in (None, 20)
    )
    assert by_sample["accuracy"].mean() < 0.6
    assert by_window["accuracy"].mean() > 0.85
    assert by_window.query("selector == 'all'")["test_rows"].sum() == 20 * 5


def test_python_takes_the_command_s_other_options(tmp_path):
    path, files = save(tmp_path / "a.csv", table()), {"csv": "a.out", "journal": "a.jsonl"}
    files = {option: tmp_path / name for option, name in files.items()}
    found = lufe_edge.compare(
        path, best=50, worst=[25], folds=2, diagnostics=True, **files, **QUICK
    )
    assert set(pd.read_csv(files["csv"])["unselected"]) == {100, 50, -25}
    assert "accuracy" in files["journal"].read_text()
    assert "HSIC" in str(found)

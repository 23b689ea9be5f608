"""Logs on which a careless trainer prints a figure that the saved model does not live up to."""

import logging
import re
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import lufe_edge
from lufe_edge import LufeError
from tests.training.tables import blobs

QUICK = {"effort": "quick", "kernel": "linear"}


def said(model):
    return " ".join(model.summary().split())


def flagged(model, frame, flag):
    return model.answers(frame)["flags"].str.contains(flag).mean()


@pytest.mark.slow
@pytest.mark.parametrize("wild", [-127, 2150])
def test_two_wild_readings_are_named_and_do_not_set_the_range(wild, tmp_path, caplog):
    rng = np.random.default_rng(0)
    warm = np.arange(60) % 2
    frame = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("bcd"))
    frame = frame.assign(temp=rng.normal(20 + 1.5 * warm, 0.2), label=warm).round(1)
    frame.loc[[7, 40], "temp"] = wild
    frame.to_csv(tmp_path / "log.csv", index=False)
    model = lufe_edge.train(tmp_path / "log.csv", **QUICK)
    assert model.score(frame) >= max(58 / 60, model._model.training["accuracy"] - 0.02)
    assert re.search(rf"'temp' has 2 values .* {wild} in row 9\b.* {wild} in row 42\b", caplog.text)
    assert flagged(model, frame, "saturated") >= 2 / 60


@pytest.mark.slow
def test_a_rare_answer_has_the_confidence_that_it_earns():
    def log(rows, seed):
        rng = np.random.default_rng(seed)
        is_fault = rng.random(rows) < 0.04
        values = rng.normal(size=(rows, 2)) + 1.2 * is_fault[:, None]
        return pd.DataFrame(values, columns=["a", "b"]), np.where(is_fault, "fault", "ok")

    model, (later, truth) = lufe_edge.train(*log(3000, 0), k=2, **QUICK), log(10_000, 1)
    given = model.answers(later).assign(right=lambda each: 100 * (each.label == truth))
    means = given.groupby("label")[["confidence", "right"]].mean()
    assert means.right["fault"] < 25
    assert means.confidence.tolist() == pytest.approx(means.right.tolist(), abs=5)
    assert balanced_accuracy_score(truth, given.label) > 0.78  # 0.80 is the best possible


@pytest.mark.slow
def test_confidence_still_follows_the_margin_when_validation_is_perfect():
    X, y = blobs(classes=2, features=2, apart=9)
    model = lufe_edge.train(X, y, **QUICK)
    assert model._model.training["accuracy"] == 1
    towards_class_0 = np.outer([0.02, 0.2, 1], X[y == 0].mean(axis=0))
    on_the_fence, between, typical = model.answers(towards_class_0).confidence
    assert on_the_fence < 75
    assert on_the_fence < between < typical
    assert typical > 95


@pytest.mark.slow
def test_light_levels_over_six_decades_do_not_saturate():
    rng = np.random.default_rng(0)
    level = np.arange(300) % 3
    lux = 10 ** rng.uniform(2 * level - 1, 2 * level + 1)
    frame = pd.DataFrame({"lux": lux, "noise": rng.normal(size=300)})
    model = lufe_edge.train(frame, level, **QUICK)
    assert flagged(model, frame, "saturated") < 0.01
    assert model.score(frame, level) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("window", [None, 10])
@pytest.mark.parametrize(
    ("offset", "unit", "remedy"), [(1e9, 1, r"Subtract 1e\+09"), (0, 1e-310, "Change its unit")]
)
def test_a_column_that_a_float_cannot_carry_is_named(offset, unit, remedy, window, caplog):
    rng = np.random.default_rng(0)
    label = np.arange(300) // 30 % 2
    frame = pd.DataFrame({"lost": offset + unit * rng.normal(label, 0.2), "n": rng.random(300)})
    message = f"'lost' does not survive a 32-bit float.*{remedy}"
    with pytest.raises(LufeError, match=message):
        lufe_edge.train(frame[["lost"]], label, window=window, **QUICK)
    if window is None:
        assert lufe_edge.train(frame, label, **QUICK).inputs == ["n"]
        assert re.search(message, caplog.text)


@pytest.mark.slow
def test_a_perfect_score_on_a_few_rows_is_given_as_an_interval():
    X, y = blobs(12, classes=2, features=2, apart=9)
    text = said(lufe_edge.train(X, y, **QUICK))
    # Wilson's lower bound for n of n is n / (n + 1.96 ** 2).
    assert "Accuracy 100.0% (95% interval 75.7 to 100.0), on 12 rows" in text


@pytest.mark.slow
def test_a_model_of_noise_is_said_to_be_like_guessing():
    X, y = blobs(80, classes=2, apart=0)
    assert "no better than guessing the commonest class" in said(lufe_edge.train(X, y, **QUICK))


@pytest.mark.slow
def test_the_search_goes_on_without_cvxopt(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "cvxopt", None)
    X, y = blobs(apart=2)
    with caplog.at_level(logging.INFO, "lufe_edge"):
        model = lufe_edge.train(X, y, k=2, **QUICK)
    assert caplog.text.count("went on without SVM+") == 1
    assert model.score(*blobs(apart=2, seed=1)) > 0.85
    with pytest.raises(LufeError, match=r"svm\+ needs .*pip install cvxopt"):
        lufe_edge.train(X, y, learner="svm+")

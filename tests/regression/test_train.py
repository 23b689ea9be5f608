"""Training regressors on invented data whose truth is known."""

import io
import json
import logging

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn import metrics

import lufe_edge
from lufe_edge.learn.selectors.regression import SELECTORS, rank_for_target
from lufe_edge.training.centres import CentreSettings, _RidgeNetwork
from tests.evaluation.logs import wander
from tests.support import lufe

QUICK = {"task": "regress", "effort": "quick"}
LINE = {**QUICK, "kernel": "linear", "k": 2}


def bumpy(n, seed=0, reach=2):
    """A trend in `a` with a bump on it, and noise that grows with `b`. The rest tell nothing."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(-reach, reach, (n, 4)), columns=list("abcd"))
    noise = random.normal(0, 0.55 + 0.2 * table.b.clip(-2, 2))
    return table.assign(target=100 + 3 * table.a + 4 * np.exp(-2 * table.a**2) + table.b + noise)


@pytest.fixture(scope="module")
def model():
    return lufe_edge.train(bumpy(1200), **QUICK, k=2, centres=8, board="uno")


@pytest.mark.slow
def test_it_learns_the_curve_and_where_it_is_noisy(model):
    fresh = bumpy(4000, seed=1)
    answers = model.answers(fresh)
    covered, widths = fresh.target.between(answers.low, answers.high), answers.high - answers.low
    assert sorted(model.features) == ["a", "b"]
    assert (answers.value - fresh.target).std() < 0.63  # the noise alone leaves 0.6
    assert covered.mean() == pytest.approx(0.9, abs=0.025)
    for side in fresh.b < -1, fresh.b > 1:
        assert covered[side].mean() == pytest.approx(0.9, abs=0.06)
    assert widths[fresh.b > 1].mean() > 2.5 * widths[fresh.b < -1].mean()
    assert model.predict(fresh, use_float=True) == pytest.approx(answers.value, abs=0.01)


@pytest.mark.slow
def test_beyond_the_training_range_it_follows_the_trend_and_says_so(model):
    answers = model.answers(pd.DataFrame({"a": [0, 2.4, 40], "b": [0, 0, -40]}))
    assert answers.value[1] == pytest.approx(107.2, abs=0.6)
    assert answers["flags"][0] == ""
    assert "saturated" in answers["flags"][2]


@pytest.mark.slow
def test_the_commands_print_values_and_scikit_learn_s_figures(model, tmp_path):
    fresh, data, saved = bumpy(200, seed=2), tmp_path / "new.csv", tmp_path / "model.json"
    fresh.to_csv(data, index=False)
    model.save(saved)
    printed = pd.read_csv(io.StringIO(lufe("predict", saved, data, "--details").stdout))
    page = tmp_path / "page.html"
    facts = json.loads(lufe("evaluate", saved, data, "--json", "--report", page).stdout)
    assert list(printed) == ["value", "low", "high", "flags", "row", "truth", "novelty"]
    assert facts["rows"] == 200
    assert facts["r2"] == pytest.approx(metrics.r2_score(fresh.target, printed.value))
    assert facts["mae"] == pytest.approx(metrics.mean_absolute_error(fresh.target, printed.value))
    assert facts["rmse"] ** 2 == pytest.approx(np.mean((fresh.target - printed.value) ** 2))
    assert facts["coverage"] == fresh.target.between(printed.low, printed.high).mean()
    assert model.score(fresh.drop(columns="target"), fresh.target) == pytest.approx(facts["r2"])
    assert "Predicted against true" in page.read_text(encoding="utf-8")
    assert model.verify(fresh)["mismatches"] == 0


@pytest.mark.slow
def test_the_guard_flags_inputs_that_never_went_together():
    table = bumpy(600)
    table["b"] = table.a + table.b / 10
    model = lufe_edge.train(table[["a", "b", "target"]], **LINE)
    flags = model.answers(pd.DataFrame({"a": [1, 1.5], "b": [1, -1.5]}))["flags"]
    assert flags.tolist() == ["", "unknown"]


@pytest.mark.slow
def test_a_heavy_tailed_target_gets_a_curve():
    table, fresh = (bumpy(n, seed) for n, seed in [(800, 0), (2000, 1)])
    for each in table, fresh:
        each["target"] = np.exp(each.a + each.b + 0.1 * each.c)
    model = lufe_edge.train(table.drop(columns="c"), **LINE)
    assert model.inspect()["curved_target"]
    assert model.score(fresh) > 0.9  # a straight line explains 0.55
    assert model.evaluate(fresh)["coverage"] == pytest.approx(0.9, abs=0.04)


@pytest.mark.slow
def test_no_answer_passes_a_value_at_which_the_target_piles_up():
    table = bumpy(600)
    answers = lufe_edge.train(table.assign(target=table.target.clip(upper=104)), **LINE).answers(
        table
    )
    assert answers.value.max() == answers.high.max() == 104
    assert answers.low.min() < table.target.min()


@pytest.mark.slow
def test_drifting_noise_is_no_better_than_the_mean():
    log = pd.DataFrame(wander(np.random.default_rng(0), 900, 7, 0.98)).add_prefix("x")
    flags = QUICK | {"k": 6, "centres": 32, "learner": "ridge"}
    honest, flattered = (lufe_edge.train(log, shuffled=each, **flags) for each in (False, True))
    assert honest._model.training["r2"] < 0.1 < 0.7 < flattered._model.training["r2"]
    assert "no better than always answering with the mean" in " ".join(honest.summary().split())


@pytest.mark.slow
def test_a_signal_gives_a_value_for_each_window():
    def shaking(seed):
        random, strength = np.random.default_rng(seed), np.repeat(np.arange(12) % 6 + 1.0, 300)
        strength += np.linspace(0, 0.1, len(strength))  # so that no two samples share a target
        samples = {"x": random.normal(0, strength), "y": random.normal(size=len(strength))}
        return pd.DataFrame({**samples, "recording": np.arange(3600) // 300, "target": strength})

    model = lufe_edge.train(shaking(0), **LINE, window=64, hop=32, test=shaking(2))
    found = model.evaluate(shaking(1))
    assert (found["rows"], len(found["recordings"])) == (12 * 8, 12)
    assert found["r2"] > 0.9


@pytest.mark.slow
def test_train_says_that_it_tried_a_reference_instrument(tmp_path):
    table = bumpy(600)
    model = lufe_edge.train(table.assign(ref=table.target.round()), **LINE, privileged="ref")
    model.report(tmp_path / "page.html")
    assert "ref" not in model.inputs
    assert "other feature" in " ".join(model.summary().split())
    assert "The errors over time" in (tmp_path / "page.html").read_text(encoding="utf-8")
    again = lufe_edge.train(bumpy(600, seed=3), like=model)
    assert (again.inputs, again._model.head.task) == (model.inputs, "regress")


@pytest.mark.slow
def test_an_error_code_in_the_target_is_named_and_not_learnt(caplog):
    table, fresh = bumpy(600), bumpy(500, seed=1)
    table.loc[[5, 300, 301], "target"] = -200
    with caplog.at_level(logging.WARNING):
        assert lufe_edge.train(table, **LINE).score(fresh) > 0.8
    assert "The target has 3 values far from all the rest: -200 in row 6" in caplog.text
    assert lufe_edge.train(table, **LINE, missing="-200")._model.training["rows"] == 597


@pytest.mark.parametrize(
    ("target", "options", "named"),
    [
        (np.arange(60) / 7, {}, "give --task regress"),
        (["up", "down"] * 30, QUICK, "'up', not a usable number.*drop --task regress"),
        ([*range(59), "ERR"], QUICK, "row 60 .*'ERR'.*--missing"),
        (1e9 + np.sin(np.arange(60)), QUICK, "does not survive a 32-bit float.*Subtract"),
        (7.5, QUICK, "is always 7.5"),
        (np.arange(60) / 7, {**QUICK, "selector": "chi2"}, "Choose from anova"),
    ],
)
def test_what_cannot_be_learnt_is_refused(target, options, named):
    with pytest.raises(lufe_edge.LufeError, match=named):
        lufe_edge.train(bumpy(60).assign(target=target), **options)


def test_a_column_that_is_the_target_in_another_unit_is_left_out():
    from lufe_edge.data import from_arrays, labelling_for

    table = bumpy(100)
    read = from_arrays(table.assign(f=1.8 * table.target + 32), labelling=labelling_for("regress"))
    assert read.names == tuple(table.drop(columns="target"))


@pytest.mark.parametrize("selector", [name for name in SELECTORS if name != "random"])
def test_every_selector_finds_the_columns_that_matter(selector):
    X = np.random.default_rng(0).normal(size=(120, 6)) * [0, 1, 1, 100, 1, 0.01]
    ranking = rank_for_target(selector, X, X[:, 3] / 100 - X[:, 5] * 70, (2,))
    assert (set(ranking[:2]), ranking[-1], len(set(ranking))) == ({3, 5}, 0, 6)


def test_the_centres_gradient_is_the_slope_of_their_loss():
    random = np.random.default_rng(0)
    X, start = random.normal(size=(40, 3)), random.normal(0, 0.3, 3 + 4 * 3)
    network = _RidgeNetwork(X, np.sin(2 * X[:, 0]) * X[:, 1], CentreSettings(gamma=1, C=5))
    slope = approx_fprime(start, lambda flat: network.loss(flat)[0], 1e-3)
    assert network.loss(start)[1] == pytest.approx(slope, abs=0.003)
    assert np.abs(slope).max() > 0.1

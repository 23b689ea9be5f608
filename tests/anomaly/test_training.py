"""`train --task anomaly`, judged on rows that it never saw."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import lufe_edge
from lufe_edge.evaluation.anomaly import auroc, threshold_for
from tests.anomaly.logs import fan, pump
from tests.support import lufe


def train(data, **options):
    return lufe_edge.train(data, **{"task": "anomaly", "effort": "quick"} | options)


def alarms(model, data):
    return np.mean(model.predict(data) == "anomaly")


def labelled(seed, normal="fine"):
    return pd.concat(
        [pump(300, seed).assign(state=normal), pump(60, seed + 1, leak=5).assign(state="leak")]
    ).sample(frac=1, random_state=seed)


@pytest.fixture(scope="module")
def detector():
    return train(pump(900, seed=0), false_alarms=5)


def test_the_auroc_is_scikit_learns():
    scores, truth = np.random.default_rng(0).integers(0, [[9], [2]], (2, 200))
    assert auroc(scores[truth == 0], scores[truth == 1]) == pytest.approx(
        roc_auc_score(truth, scores)
    )


@pytest.mark.parametrize(("rows", "asked"), [(500, 0.05), (500, 0.01), (30, 0.01)])
def test_a_threshold_gives_about_the_false_alarms_asked(rows, asked):
    draws = np.random.default_rng(0).exponential(size=(400, rows))
    given = np.mean([np.exp(-threshold_for(draw, asked)) for draw in draws])
    assert 0.7 * asked < given < 1.7 * asked


def test_it_keeps_its_promise_and_catches_a_fault_that_stays_in_range(detector):
    assert 0.02 < alarms(detector, pump(4000, seed=1)) < 0.07
    assert alarms(detector, pump(500, seed=2, leak=5)) > 0.95


@pytest.mark.slow
def test_an_alarm_names_its_cause(detector, tmp_path):
    detector.save(tmp_path / "model.json")
    pump(50, seed=3).assign(room=40).to_csv(tmp_path / "hot.csv", index=False)
    printed = lufe("predict", tmp_path / "model.json", tmp_path / "hot.csv", "--details").stdout
    answers = pd.read_csv(io.StringIO(printed))
    assert list(answers)[:3] == ["label", "score", "flags"]
    assert (answers.label == "anomaly").all()
    assert (answers.score > 1).all()
    assert (answers.furthest == "room").all()


def test_evaluate_gives_the_figures_of_the_answers(detector):
    data = labelled(seed=4).rename(columns={"state": "label"})
    answers, truth = detector.answers(data), (data.label == "leak").to_numpy()
    facts = detector.evaluate(data, normal="fine")
    assert facts["rows"] == len(data)
    assert facts["auroc"] == pytest.approx(roc_auc_score(truth, answers.score), abs=1e-4)
    assert facts["caught"] == np.mean(answers.label[truth] == "anomaly")
    assert facts["false_alarms"] == np.mean(answers.label[~truth] == "anomaly")
    unjudged = detector.evaluate(data.drop(columns="label"))
    assert (unjudged["auroc"], unjudged["caught"], unjudged["false_alarms"]) == (None,) * 3
    assert unjudged["alarms"] == np.mean(answers.label == "anomaly")


@pytest.mark.slow
@pytest.mark.parametrize(("normal", "named"), [("fine", "Fine"), ("healthy", ())])
def test_known_faults_choose_features_and_are_never_learnt(normal, named):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(360, 6))).add_prefix("noise")
    data = labelled(0, normal).reset_index(drop=True).join(noise)
    model = train(data, normal=named, k=2, false_alarms=5)
    assert model.features[0] == "pressure"
    assert alarms(model, pump(360, seed=5, leak=5).join(noise[::-1].reset_index(drop=True))) > 0.9
    assert model._model.training["auroc"] > 0.98


@pytest.mark.slow
def test_a_speed_that_was_recorded_once_does_not_blunt_the_threshold():
    data = pump(450, seed=0)
    data = data.assign(recording=data.speed.round(-1) // 10).sort_values("recording")
    model = train(data, recordings="recording", false_alarms=5)
    assert alarms(model, pump(300, seed=1, leak=5)) > 0.9


@pytest.mark.slow
def test_it_says_when_there_is_too_little_data_for_the_promise(detector):
    assert "too little data" not in detector.summary()
    assert "too little data to promise 1%" in train(pump(80, seed=0)).summary()


def test_like_keeps_the_task_and_the_inputs(detector):
    again = lufe_edge.train(pump(900, seed=6), like=detector)
    assert (again.inspect()["task"], again.inputs) == ("anomaly", detector.inputs)
    assert 0.02 < alarms(again, pump(4000, seed=1)) < 0.07


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"normal": "fien"}, "no row .* has such a label"),
        ({"false_alarms": 0}, "--false-alarms cannot be 0"),
        ({"kernel": "linear"}, "has no kernel"),
        ({"unsure_below": 50}, "does not apply to --task anomaly"),
        ({"task": "classify", "false_alarms": 2}, "does not apply to --task classify"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(lufe_edge.LufeError, match=words):
        train(labelled(0), y="state", **options)


@pytest.mark.slow
def test_a_healthy_fan_from_log_to_alarm(tmp_path):
    healthy, later, model = (tmp_path / name for name in ("fan.csv", "later.csv", "model.json"))
    fan(120, seed=0).to_csv(healthy, index=False)
    bent = fan(40, seed=2, shake=1.3).assign(label="bent").eval("recording = recording + 100")
    pd.concat([fan(60, seed=1).assign(label="normal"), bent]).to_csv(later, index=False)
    flags = "--task anomaly --window 64 --hop 64 --false-alarms 3 -k 4 --effort quick --board uno"

    run = lufe("train", healthy, "-o", model, *flags.split(), "--report", tmp_path / "fan.html")

    # 100 samples a second make 5,625 answers an hour.
    assert "169 false alarms an hour" in " ".join(run.stdout.split())
    assert "The score over time" in (tmp_path / "fan.html").read_text()
    facts = json.loads(lufe("evaluate", model, later, "--json").stdout)
    assert facts["caught"] > 0.95
    assert facts["false_alarms"] < 0.1
    assert "y" in facts["causes"][0]["name"].split(".")[0]
    verdict = lufe("verify", model, later, "--target", "native", "--json")
    assert json.loads(verdict.stdout)["mismatches"] == 0

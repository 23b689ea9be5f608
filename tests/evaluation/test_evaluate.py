import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import lufe_edge
from lufe_edge.cli.app import app
from lufe_edge.errors import LufeError
from lufe_edge.model import save
from tests.anomaly.models import as_detector
from tests.events.models import event_model
from tests.models import random_model, random_rows, random_samples, random_signal_model
from tests.support import require


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def details(*arguments):
    return pd.read_csv(io.StringIO(run("predict", *arguments, "--details")), keep_default_na=False)


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """Rows in six recordings, labelled as the model answers but for a fifth of them."""
    monkeypatch.chdir(tmp_path)
    model = random_model(k=4).replace(recording_column="take")
    save(model, tmp_path / "model.json")
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random_rows(model, 300), columns=model.inputs)
    answers = lufe_edge.load("model.json").predict(frame)
    labels = np.where(random.random(300) < 0.2, random.choice(model.classes, 300), answers)
    frame = frame.assign(take=[f"t{row // 50}" for row in range(300)], label=labels)
    frame.to_csv("data.csv", index=False)
    return frame


def test_the_figures_are_scikit_learn_s_of_what_predict_prints(frame):
    facts = json.loads(run("evaluate", "model.json", "data.csv", "--json"))
    printed = details("model.json", "data.csv")
    pair, labels = (frame["label"], printed["label"]), facts["classes"]
    assert (facts["rows"], facts["unknown_share"]) == (300, 0)
    assert 0.7 < facts["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert facts["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert facts["confusion"] == metrics.confusion_matrix(*pair, labels=labels).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(*pair, labels=labels)
    assert [each["precision"] for each in facts["by_class"]] == pytest.approx(precision)
    assert [each["recall"] for each in facts["by_class"]] == pytest.approx(recall)
    by_take = (pair[0] == pair[1]).groupby(frame["take"]).mean().to_dict()
    assert {each["name"]: each["accuracy"] for each in facts["recordings"]} == by_take
    worst, wrong = facts["worst_mistakes"][0], printed[pair[0] != pair[1]]
    assert worst["confidence"] == wrong["confidence"].max()
    assert wrong.set_index("row").loc[worst["row"], "truth"] == worst["truth"]


def test_python_gives_the_same(frame):
    model = lufe_edge.load("model.json")
    facts = json.loads(run("evaluate", "model.json", "data.csv", "--json"))
    assert model.evaluate("data.csv") == facts
    assert model.score(frame) == facts["accuracy"]
    assert model.score(frame[model.inputs].to_numpy(), frame["label"]) == facts["accuracy"]


def test_details_name_the_line_the_recording_and_the_truth(frame):
    printed = details("model.json", "data.csv")
    assert list(printed) == ["label", "confidence", "flags", "row", "recording", "truth"]
    assert printed["row"].tolist() == list(range(2, 302))
    assert printed["recording"].tolist() == frame["take"].tolist()
    assert printed["truth"].tolist() == frame["label"].tolist()
    frame.drop(columns=["take", "label"]).to_csv("bare.csv", index=False)
    first = run("predict", "model.json", "bare.csv", "--details", "--json").splitlines()[0]
    assert list(json.loads(first)) == ["label", "confidence", "flags", "row"]


def test_a_signal_is_judged_by_its_windows(tmp_path):
    model = random_signal_model()
    save(model, tmp_path / "model.json")
    (folder := tmp_path / "takes").mkdir()
    window, hop = model.front.window, model.front.hop
    for take in range(4):
        samples = random_samples(window + 2 * hop, len(model.inputs), seed=take)
        rows = pd.DataFrame(samples, columns=model.inputs).assign(label=model.classes[take % 2])
        rows.to_csv(folder / f"{take}.csv", index=False)
    printed = details(tmp_path / "model.json", folder)
    assert printed["row"].tolist() == [1 + window + step * hop for step in range(3)] * 4
    facts = lufe_edge.load(tmp_path / "model.json").evaluate(folder)
    assert facts["accuracy"] == (printed["label"] == printed["truth"]).mean()
    assert [(each["name"], each["rows"]) for each in facts["recordings"]] == [
        (f"{take}.csv", 3) for take in range(4)
    ]


def test_unlabelled_rows_are_left_out_and_new_labels_are_wrong(frame):
    labels = lufe_edge.load("model.json").predict(frame).astype(object)
    labels[:100], labels[100:150] = "", "new"
    frame.assign(label=labels).to_csv("data.csv", index=False)
    text = run("evaluate", "model.json", "data.csv")
    assert "75.0% of 200 rows" in text
    assert "Left out 100 rows with no label" in text
    assert "does not know 'new'. That makes 50 rows wrong" in text


def test_guessing_is_called_so(frame):
    frame.assign(label=frame["label"].sample(frac=1, random_state=0).to_numpy()).to_csv("n.csv")
    assert "not clearly better" in run("evaluate", "model.json", "n.csv")
    assert "not clearly better" not in run("evaluate", "model.json", "data.csv")


def test_users_text_stays_text(frame, tmp_path):
    frame.assign(take="=<script>\x1b[2J" + frame["take"]).to_csv("data.csv", index=False)
    text = run("evaluate", "model.json", "data.csv", "--report", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "=<script>\\x1b[2Jt0" in text
    assert ("&lt;script&gt;" in page, "<script>" in page) == (True, False)
    assert 'class="confusion' in page
    lines = run("predict", "model.json", "data.csv", "--details").splitlines()
    assert next(csv.DictReader(lines))["recording"].startswith("'=")


def test_what_cannot_be_evaluated_is_refused(frame):
    frame.drop(columns="label").to_csv("bare.csv", index=False)
    with pytest.raises(LufeError, match="no labels to compare"):
        run("evaluate", "model.json", "bare.csv")
    with pytest.raises(LufeError, match="would overwrite"):
        run("evaluate", "model.json", "data.csv", "--report", "data.csv")


def test_recordings_that_all_start_no_event_are_all_wrong(tmp_path):
    model = event_model().replace(recording_column="take")
    save(model, file := tmp_path / "model.json")
    rest = pd.DataFrame(np.zeros((200, 3)), columns=model.inputs).assign(take=np.arange(200) // 50)
    rest.assign(label=np.repeat([*model.classes[:2]] * 2, 50)).to_csv(data := tmp_path / "a.csv")
    facts = json.loads(run("evaluate", file, data, "--json"))
    assert (facts["accuracy"], facts["rows"], facts["missed"]) == (0, 0, 4)
    assert [each["accuracy"] for each in facts["recordings"]] == [0] * 4
    text = run("evaluate", file, data, "--report", tmp_path / "page.html")
    assert "0.0% of 4 recordings with no event are right" in text
    with pytest.raises(LufeError, match="no movement that starts an event"):
        lufe_edge.load(file).evaluate(rest)


@pytest.mark.slow
def test_verify_counts_a_recording_with_no_event_as_evaluate_does(tmp_path):
    require("cc")
    save(event_model().replace(recording_column="take"), tmp_path / "model.json")
    model, values = lufe_edge.load(tmp_path / "model.json"), np.zeros((200, 3))
    values[20:25, 0] = 3
    takes = pd.DataFrame(values, columns=model.inputs).assign(take=np.arange(200) // 50)
    takes["label"] = model.predict(takes)[0]
    assert model.verify(takes)["accuracy"] == model.score(takes) == 1 / 4


def test_a_detector_has_no_score_until_it_is_known_what_is_normal(tmp_path):
    save(made := as_detector(random_model(k=4)), tmp_path / "model.json")
    model, rows = lufe_edge.load(tmp_path / "model.json"), random_rows(made, 40)
    with pytest.raises(LufeError, match="which of these labels are normal"):
        model.score(rows, ["slow", "fast"] * 20)
    assert (
        model.score(rows, ["ok", "fast"] * 20) == model.evaluate(rows, ["ok", "fast"] * 20)["auroc"]
    )

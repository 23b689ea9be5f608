import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import lufe_edge
from lufe_edge.boards import find_board
from lufe_edge.device.run.simulator import simulate
from tests.models import random_model
from tests.support import lufe, require
from tests.targets.tools import require_arduino

OPTIONS = {"k": 4, "kernel": "linear", "effort": "quick"}
X, y = load_wine(return_X_y=True, as_frame=True)


@pytest.fixture(scope="module")
def model():
    return lufe_edge.train(X, y, **OPTIONS)


@pytest.mark.slow
def test_frames_arrays_and_the_command_give_one_model(model, tmp_path):
    X.assign(label=y).to_csv(tmp_path / "wine.csv", index=False)
    flags = ["-k", 4, "--kernel", "linear", "--effort", "quick"]
    printed = lufe("train", "wine.csv", "-o", "wine.json", *flags, cwd=tmp_path).stdout
    loaded = lufe_edge.load(tmp_path / "wine.json")
    assert loaded.hash == model.hash == lufe_edge.train(X.to_numpy(), list(y), **OPTIONS).hash
    assert " ".join(printed.splitlines()[1:-1]) in " ".join(model.summary().split())
    assert loaded.inspect() == json.loads(
        lufe("inspect", "wine.json", "--json", cwd=tmp_path).stdout
    )
    answers = pd.read_csv(
        io.StringIO(lufe("predict", "wine.json", "wine.csv", cwd=tmp_path).stdout)
    )
    assert model.answers(X)[["label", "confidence"]].equals(answers[["label", "confidence"]])


def test_predict_takes_any_layout_and_keeps_the_labels_type(model):
    predicted = model.predict(X)
    assert np.mean(predicted == y) > 0.9
    for rows in X.iloc[:, ::-1], X.to_numpy(), X[model.inputs].to_numpy():
        assert np.array_equal(model.predict(rows), predicted)


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        (["-1", "1"], [-1, 1]),
        (["0.0", "1.0"], [0.0, 1.0]),
        (["False", "True"], [False, True]),
        (["+1", "-1"], ["+1", "-1"]),
        (["007", "8"], ["007", "8"]),
    ],
)
def test_labels_are_numbers_only_if_that_keeps_their_spelling(classes, labels):
    found = lufe_edge.Model(random_model(n_classes=2, classes=classes)).classes_.tolist()
    assert list(map(repr, found)) == list(map(repr, labels))


@pytest.mark.parametrize("decision", ["votes", "largest"])
def test_probabilities_sum_to_one_and_hold_the_confidence(decision):
    core = random_model(k=4, n_classes=5, decision=decision)
    low, high = np.transpose([core.conversion.range(place) for place in range(4)])
    X = np.random.default_rng(0).uniform(low, high, size=(400, 4))
    shares = lufe_edge.Model(core).predict_proba(pd.DataFrame(X, columns=core.inputs))
    given = core.answer(X)
    assert len(set(given.confidence)) > 3
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert (shares[np.arange(400), given.classes] == given.confidence / 100).all()
    assert (shares.argmax(axis=1) == given.classes)[given.confidence > 20].all()


def test_a_model_with_no_confidence_gives_no_probabilities():
    core = random_model(k=4)
    model = lufe_edge.Model(core.replace(head=core.head.replace(calibration=None)))
    with pytest.raises(lufe_edge.LufeError, match="no confidence"):
        model.predict_proba(np.zeros((1, 4)))


@pytest.mark.slow
def test_a_test_pair_is_what_the_accuracy_is_measured_on(tmp_path):
    model = lufe_edge.train(X[::2], y[::2], test=[X[1::2], y[1::2]], seed=np.int64(1), **OPTIONS)
    accuracy = np.mean(model.predict(X[1::2]) == y[1::2])
    assert model.inspect()["training"]["accuracy"] == round(accuracy, 4)
    model.report(tmp_path / "report.html")
    assert f"{accuracy:.1%}" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_flash_connect_and_verify(model):
    require_arduino()
    with simulate(find_board("uno"), None) as board:
        port = model.flash("uno", port=board.port, toolchain="system")
        with model.connect(port) as device:
            assert np.array_equal(device.predict(X[::9]), model.predict(X[::9]))
        assert model.verify(X[::9], port=port)["mismatches"] == 0


def test_a_model_can_be_pickled(model):
    printed = repr(model)  # which works out its hash, and keeps it
    twin = pickle.loads(pickle.dumps(model))
    assert repr(twin) == printed
    assert np.array_equal(twin.predict(X), model.predict(X))


@pytest.mark.slow
def test_a_pipeline_exports_and_verifies(tmp_path):
    require("cc")
    pipeline = make_pipeline(StandardScaler(), SVC()).fit(X, y)
    assert tmp_path / "wine.h" in lufe_edge.export(pipeline, tmp_path, name="wine")
    verdict = lufe_edge.from_sklearn(pipeline).verify(X.assign(label=pipeline.predict(X)))
    assert (verdict["target"], verdict["mismatches"], verdict["accuracy"]) == ("native", 0, 1)


@pytest.mark.slow
def test_compare_gives_the_command_s_scores(tmp_path):
    X.assign(label=y).to_csv(tmp_path / "wine.csv", index=False)
    flags = ["-k", 2, "--folds", 2, "-C", 1, "--control", "none", "--csv", "scores.csv"]
    printed = lufe("compare", "wine.csv", *flags, cwd=tmp_path).stdout
    found = lufe_edge.compare({"wine": X}, y, k=2, folds=2, C=[1.0], control="none")
    assert str(found) == printed.strip()
    expected = pd.read_csv(tmp_path / "scores.csv")["accuracy"]
    assert found.scores["accuracy"].tolist() == pytest.approx(expected.tolist())


def test_every_public_name_exists():
    assert all(getattr(lufe_edge, name).__name__ == name for name in lufe_edge.__all__)


@pytest.mark.slow
def test_using_a_model_does_not_import_the_learning_libraries():
    code = (
        "import sys, lufe_edge, lufe_edge.cli.app; lufe_edge.load;"
        "print({'sklearn', 'cvxopt', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

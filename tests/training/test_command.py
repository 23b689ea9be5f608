"""`lufe-edge train`, as a user runs it."""

import json
import re

import pytest
from scipy.stats import binomtest

from lufe_edge.model import load, save
from tests.models import random_model
from tests.support import lufe
from tests.training.tables import accuracy, blobs, write_csv


@pytest.mark.slow
def test_train_writes_a_model_and_reports_on_it(tmp_path):
    X, y = blobs(apart=1.5, seed=1)
    data = write_csv(tmp_path / "train.csv", *blobs(apart=1.5))
    test = write_csv(tmp_path / "test.csv", X, y)
    path = tmp_path / "new" / "model.json"
    flags = [
        "-k",
        "2",
        "--effort",
        "quick",
        "--board",
        "pico",
        "--privileged",
        "f9",
        "--ignore",
        "f8",
    ]
    run = lufe("train", data, "-o", path, "--test", test, *flags)

    model = load(path)
    assert (
        f"Features (2 of 8, by {model.training['selector']}): {', '.join(model.features)}"
        in run.stdout
    )
    assert re.search(rf"Accuracy of this model +{accuracy(model, X, y):.1%}", run.stdout)
    for words in (
        "Plain SVM on the same 2",
        "SVM on all 8",
        "7 privileged features",
        "an estimated",
    ):
        assert words in " ".join(run.stdout.split())
    low, high = binomtest(round(150 * accuracy(model, X, y)), 150).proportion_ci(method="wilson")
    assert f"\n\nAccuracy is {low:.1%} to {high:.1%} (95% interval)" in run.stdout
    assert "guessing" not in run.stdout
    kept = json.loads(lufe("inspect", path, "--json").stdout)["training"]
    assert kept["accuracy"] == kept["balanced_accuracy"] == round(accuracy(model, X, y), 4)
    assert model.hash in run.stdout
    assert "Choosing a selector" in run.stderr


def test_a_refusal_leaves_the_old_model_alone(tmp_path):
    data = write_csv(tmp_path / "train.csv", *blobs())
    path = tmp_path / "model.json"
    save(random_model(), path)
    before = path.read_bytes()
    assert "--max-flash" in lufe("train", data, "-o", path, "--max-flash", 9, status=1).stderr
    assert path.read_bytes() == before


def test_the_model_never_overwrites_the_data(tmp_path):
    data = write_csv(tmp_path / "train.csv", *blobs())
    before = data.read_bytes()
    assert "overwrite" in lufe("train", data, "-o", "train.csv", cwd=tmp_path, status=2).stderr
    assert data.read_bytes() == before

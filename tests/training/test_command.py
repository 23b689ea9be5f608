"""`lufe-edge train`, as a user runs it."""

import json
import re

import numpy as np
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
        "--kernel",
        "linear",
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
    right = accuracy(model, X, y)
    low, high = 100 * np.array(binomtest(round(150 * right), 150).proportion_ci(method="wilson"))
    read, score, weakest, reads, privileged, fits, wrote = run.stdout.splitlines()
    assert read == "Read 150 rows of 3 classes ('c0', 'c1', 'c2'), with 9 features."
    assert score.startswith(f"Accuracy {right:.1%} (95% interval {low:.1f} to {high:.1f}), on 150")
    assert weakest.startswith("The weakest class is")
    assert reads.startswith("It reads 2 of 8 features. An SVM on all 8 gets")
    assert "7 other features" in privileged
    assert re.match(r"It fits the .*Pico.* about [\d.]+ ms an answer", fits)
    assert wrote == f"Wrote {path}. Next: lufe-edge flash {path} --board pico"
    kept = json.loads(lufe("inspect", path, "--json").stdout)["training"]
    assert kept["accuracy"] == kept["balanced_accuracy"] == round(accuracy(model, X, y), 4)
    assert "Choosing a selector" not in run.stderr

    verbose = lufe("train", data, "-o", path, "--test", test, "--verbose", *flags)
    assert f"by {model.training['selector']}): {', '.join(model.features)}" in verbose.stdout
    assert set(run.stdout.splitlines()) < set(verbose.stdout.splitlines())
    assert "Choosing a selector" in verbose.stderr


@pytest.mark.slow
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

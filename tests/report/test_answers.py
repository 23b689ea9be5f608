"""What `predict` prints."""

import csv
import io
import json

import numpy as np
import pytest

from lufe_edge.model import Flag, save
from lufe_edge.report.answers import AnswerWriter
from tests.models import random_model, random_rows, write_rows
from tests.support import lufe

KEPT = ["-1", "+1", "-2.5e3", "007", "-", "Größe", 'a,"b"', "two\nlines", "a;=1"]
FORMULAS = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1"]


def written(label, model=None, **options):
    file = io.StringIO()
    model = model or random_model(n_classes=2, classes=[label, "other"])
    answer = {"classes": 0, "confidence": 87, "flags": Flag.SATURATED | Flag.MISSING}
    AnswerWriter(model, file, **options).write({name: np.array([answer[name]]) for name in answer})
    return file.getvalue()


@pytest.mark.parametrize("label", KEPT + FORMULAS)
def test_labels_stay_text_in_csv_and_exact_in_json(label):
    assert list(csv.reader(io.StringIO(written(label)))) == [
        ["label", "confidence", "flags"],
        [label if label in KEPT else f"'{label}", "87", "saturated missing"],
    ]
    answer = json.loads(written(label, json_lines=True))
    assert answer == {"label": label, "confidence": 87, "flags": ["saturated", "missing"]}


def test_a_model_with_no_calibration_claims_no_confidence():
    model = random_model()
    model = model.replace(head=model.head.replace(calibration=None))
    assert written("", model).endswith("\nclass0,,saturated missing\n")


@pytest.mark.slow
def test_predict_answers_each_row_from_standard_input(tmp_path):
    model = random_model(bits=8, n_classes=6)
    rows = random_rows(model, 2000)
    rows[3, 0] = np.nan
    integer, floating = model.answer(rows).classes, model.head.decide(model.floating.scores(rows))
    assert (integer != floating).any()
    save(model, tmp_path / "model.json")
    data = write_rows(tmp_path / "rows.csv", model, rows).read_text()
    for source, expected in (("-",), integer), (("rows.csv", "--float"), floating):
        typed = data if "-" in source else None
        printed = lufe("predict", "model.json", *source, stdin=typed, cwd=tmp_path).stdout
        answers = list(csv.DictReader(io.StringIO(printed)))
        assert [answer["label"] for answer in answers] == [model.classes[c] for c in expected]
    assert "missing" in answers[3]["flags"]

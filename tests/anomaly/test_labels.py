"""Which of the labels in later data a detector takes as normal."""

import pandas as pd
import pytest

import lufe_edge
from tests.anomaly.models import as_detector
from tests.models import random_model, random_rows, write_rows

MODEL = as_detector(random_model(k=3))
ROWS = random_rows(MODEL, 30)


def detector(*normal):
    return lufe_edge.Model(MODEL.replace(head=MODEL.head.with_normal(normal)))


def assert_judged(facts, n_normal):
    alarms = detector().predict(ROWS) == "anomaly"
    assert 0 < alarms[:n_normal].mean() != alarms[n_normal:].mean() > 0
    assert facts["false_alarms"] == alarms[:n_normal].mean()
    assert facts["caught"] == alarms[n_normal:].mean()


@pytest.mark.parametrize(
    ("trained", "named", "normal", "fault"),
    [
        (["1"], (), "1", "0"),
        (["True"], (), "True", "False"),
        ([], "1", "1", "0"),
        ([], (), "0", "1"),
        (["idle"], (), "0", "1"),
        (["1"], (), "healthy", "leak"),
    ],
)
def test_zero_is_normal_unless_another_number_is(trained, named, normal, fault):
    data = pd.DataFrame(ROWS, columns=MODEL.inputs).assign(label=[normal] * 20 + [fault] * 10)
    assert_judged(detector(*trained).evaluate(data, normal=named), n_normal=20)


def test_numbered_takes_of_a_normal_state_are_normal(tmp_path):
    for name, rows in zip(["idle_1", "idle_2", "leak_1"], ROWS.reshape(3, 10, -1), strict=True):
        write_rows(tmp_path / f"{name}.csv", MODEL, rows)
    assert_judged(detector("idle").evaluate(tmp_path), n_normal=20)

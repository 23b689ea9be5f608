import logging

import numpy as np
import pandas as pd
import pytest

from lufe_edge.data import from_arrays

ROWS = np.arange(120)
SESSION = ROWS // 10
LABEL = SESSION % 3


def read(caplog, order=ROWS, **columns):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=list("abc"))
    frame = noise.assign(**columns, label=LABEL).iloc[order].reset_index(drop=True)
    with caplog.at_level(logging.INFO):
        return from_arrays(frame)


@pytest.mark.parametrize("name", ["session_id", "q"])
@pytest.mark.parametrize("numbers", [SESSION + 1, (SESSION * 37) % 101])
def test_a_session_s_number_is_no_feature_and_is_offered_as_a_group(caplog, name, numbers):
    assert read(caplog, **{name: numbers}).names == ("a", "b", "c")
    assert f"--group {name}" in caplog.text.replace("'", "")


def test_a_counter_under_any_name_is_no_feature(caplog):
    assert read(caplog, q=5000 + 20 * ROWS + ROWS % 2).names == ("a", "b", "c")
    assert "like a clock or a counter" in caplog.text


@pytest.mark.parametrize("clock", [np.sqrt(ROWS), -0.1 * ROWS, 0.25 * (ROWS % 50)])
def test_what_may_be_a_clock_is_warned_of(caplog, clock):
    assert "q" in read(caplog, q=clock).names
    assert "'q' runs one way" in caplog.text


def test_a_session_s_number_is_left_out_of_shuffled_rows(caplog):
    assert "q" not in read(caplog, np.random.default_rng(0).permutation(120), q=SESSION).names
    assert "'q' (it has each of its values in one class only" in caplog.text


COIN, OFFSET = np.random.default_rng(1).integers(0, 3, 120), np.random.default_rng(2).random(120)


@pytest.mark.parametrize(
    "columns",
    [
        {"p": 1 * (LABEL == 0), "q": 1 * (LABEL == 1), "r": 1 * (LABEL == 2)},
        {"p": LABEL % 2, "q": LABEL // 2},
    ],
    ids=["marks", "bits"],
)
def test_columns_that_each_mark_some_classes_are_left_out(caplog, columns):
    assert read(caplog, **columns).names == ("a", "b", "c")


@pytest.mark.parametrize(
    "columns",
    [
        {"p": COIN, "q": (COIN + LABEL) % 3},
        {"p": 9 * OFFSET, "q": 9 * OFFSET + LABEL},
    ],
    ids=["code", "difference"],
)
def test_columns_that_together_spell_the_label_are_named(caplog, columns):
    read(caplog, switch=np.random.default_rng(3).integers(0, 2, 120), **columns)
    assert f"Together, {', '.join(map(repr, columns))} give the label away" in caplog.text


def test_coarse_readings_and_switches_are_left_alone(caplog):
    random = np.random.default_rng(0)
    switches = {f"s{n}": 1 * (random.random(120) < 0.3 + LABEL / 5) for n in range(12)}
    table = read(caplog, level=(random.normal(2 * LABEL)).round(), **switches)
    assert len(table.names) == 16
    assert [record for record in caplog.records if record.levelno > logging.INFO] == []

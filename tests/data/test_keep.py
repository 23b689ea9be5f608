"""Columns that spell the label are left out, and --keep overrides every guess about a column."""

import logging

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.data import ReadOptions, from_arrays, labelling_for
from lufe_edge.training.columns import unfit_for_floats

RNG = np.random.default_rng(0)
ROWS = np.arange(240)
CLASS = RNG.integers(0, 3, 240)
LOG = pd.DataFrame({"temp": RNG.normal(2.0 * CLASS), "hum": RNG.normal(size=240)})
QUICK = {"effort": "quick", "kernel": "linear"}


def read(keep=(), task="classify", label=CLASS, ignore=(), **columns):
    frame = pd.DataFrame(columns).join(LOG).assign(label=label)
    options = ReadOptions.of(keep=keep)
    return from_arrays(frame, ignore=ignore, labelling=labelling_for(task), options=options)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("valve", CLASS),
        ("duty", np.array([0.35, -2.5, 80])[CLASS]),
        ("late", np.where(ROWS % 120, CLASS, (CLASS + 1) % 3)),
        ("gappy", np.where(ROWS % 4, CLASS, np.nan)),
        ("heater", 1 * (CLASS == 0)),
        ("time", RNG.random(240)),
        ("adc", 100 + 5 * ROWS),
        ("id", RNG.random(240)),
        ("motor_id", ROWS % 7),
        ("subject", ROWS % 8),
        ("recording", ROWS // 20),
        ("supply", np.full(240, 3.3)),
    ],
)
def test_the_notice_names_the_flag_that_keeps_a_column(caplog, name, column):
    caplog.set_level(logging.INFO)
    assert read(**{name: column}).names == ("temp", "hum")
    assert f"--keep {name}" in caplog.text
    caplog.clear()
    table = read(keep=name[:2] + "*" if name != "heater" else name, **{name: column})
    assert table.names == (name, "temp", "hum")
    assert (table.roles.group, table.roles.recording, table.clock) == (None, None, None)
    assert name not in caplog.text


def test_a_copy_and_a_column_too_fine_for_a_float_can_be_kept():
    assert read(keep="hum", twin=LOG.hum).names == ("twin", "temp", "hum")
    assert unfit_for_floats(read(far=1e9 + LOG.hum)) == ["far"]
    assert unfit_for_floats(read(keep="far", far=1e9 + LOG.hum)) == []


@pytest.mark.parametrize(
    "column",
    [
        RNG.normal(100 * CLASS),
        RNG.normal(100 * CLASS).round(),
        np.where(RNG.random(240) < 0.1, 0, CLASS),
    ],
    ids=["fine", "counts", "switch"],
)
def test_a_sensor_that_separates_the_classes_stays(column):
    assert "probe" in read(probe=column).names


def test_the_target_in_another_unit_is_left_out_but_a_good_sensor_is_not():
    celsius = RNG.normal(20, 5, 240)
    columns = {"f": (1.8 * celsius + 32).round(1), "k": celsius + 273.15}
    columns["probe"] = RNG.normal(celsius, 0.02).round(2)
    assert read(task="regress", label=celsius, **columns).names == ("probe", "temp", "hum")


def test_a_detector_keeps_a_switch_that_marks_its_faults_but_not_a_copy_of_the_label():
    fault = 1 * (CLASS == 0)
    table = read(task="anomaly", label=fault, drip=500 * fault, is_fault=fault)
    assert table.names == ("drip", "temp", "hum")


def test_a_whole_name_wins_over_a_pattern():
    columns = {"adc1": RNG.random(240), "adc2": RNG.random(240)}
    assert read(keep="adc1", ignore="adc*", **columns).names == ("adc1", "temp", "hum")
    assert read(keep="*", ignore="adc1", note=["a"] * 240, **columns).names[0] == "adc2"


@pytest.mark.parametrize(
    ("keep", "words"), [("note", "only a column of numbers"), ("x", "no column")]
)
def test_what_cannot_be_kept_is_refused(keep, words):
    with pytest.raises(lufe_edge.LufeError, match=words):
        read(keep=keep, note=["loose"] * 240)


@pytest.mark.slow
def test_a_model_does_not_lean_on_the_label_s_copy():
    model = lufe_edge.train(LOG.assign(valve=CLASS), CLASS, **QUICK)
    assert model.score(LOG.assign(valve=0), CLASS) > 0.7


@pytest.mark.slow
def test_a_kept_sweep_is_read_again_by_evaluate_and_like():
    def sweep(seed):
        rng, adc = np.random.default_rng(seed), 100 + 5 * ROWS
        return pd.DataFrame(
            {"adc": adc, "temp": rng.normal(size=240), "mm": rng.normal(adc / 90, 0.05)}
        )

    model = lufe_edge.train(sweep(0), "mm", task="regress", keep="adc", **QUICK)
    for each in model, lufe_edge.train(sweep(1), like=model):
        assert each.evaluate(sweep(2))["r2"] > 0.95

"""A detector never takes a fault, an error code or a reading out of range as normal."""

import logging
import subprocess

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.data import from_arrays, labelling_for, read_table
from lufe_edge.data.labelling import States
from lufe_edge.device.run.parity import verify_target
from lufe_edge.model import load, save
from lufe_edge.model.flags import Flag
from lufe_edge.training.examples import Predictions
from lufe_edge.training.tasks.detector import DetectorScores
from lufe_edge.training.tasks.normal import KnownStates, examined
from tests.anomaly.logs import fan, pump
from tests.anomaly.models import as_detector
from tests.anomaly.test_device import mixed_rows
from tests.anomaly.test_training import alarms, train
from tests.codegen.test_runtime import build, export
from tests.models import random_model, random_signal_model
from tests.support import SANITISED
from tests.targets.tools import require_target


def read(frame, y=None):
    return from_arrays(frame, y, labelling=labelling_for("anomaly"))


def fridge(rows, seed, cabinet=4.0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"cabinet": rng.normal(cabinet, 0.4, rows), "coil": rng.normal(31, 0.5, rows)}
    )


def with_codes(frame, column, codes, share):
    rng = np.random.default_rng(9)
    spoilt = rng.random(len(frame)) < share
    return frame.assign(**{column: np.where(spoilt, rng.choice(codes, len(frame)), frame[column])})


@pytest.mark.parametrize(
    ("heading", "labels", "named", "normal"),
    [
        ("label", ["running"], (), ("running",)),
        ("label", ["OK", "worn"], (), ("OK",)),
        ("label", ["running", "fault"], ("running",), ("running",)),
        ("label", ["off", "slow", "fast"], ("all",), ("fast", "off", "slow")),
        ("label", ["all", "some"], ("all",), ("all",)),
        ("fault", [0, 1], (), ("0",)),
        ("is_healthy", [0, 1], (), ("1",)),
    ],
)
def test_which_labels_are_normal(heading, labels, named, normal):
    table = read(pump(60, 0).assign(**{heading: np.resize(labels, 60)}), heading)
    assert KnownStates.of(table, named).normal == normal


@pytest.mark.parametrize("labels", [["running", "fault"], ["", "jam"], [1, 2], [-1, 1]])
def test_it_stops_where_nothing_says_which_labels_are_normal(labels):
    with pytest.raises(lufe_edge.LufeError, match=r"(?s)Nothing says.*--normal all"):
        train(pump(60, 0).assign(label=np.resize(labels, 60)))


def test_a_rare_word_in_any_column_of_text_may_be_a_fault():
    log = pump(200, 0).assign(shift=["day", "night"] * 100, site=["a"] * 190 + ["b"] * 10)
    assert read(log, None).labels is None
    log["line"] = ["RUN"] * 180 + ["JAM"] * 20
    with pytest.raises(lufe_edge.LufeError, match=r"'JAM' is rare.*--normal RUN.*--normal all"):
        train(log)
    assert read_table(log, labelling=States(("RUN",))).roles.label == "line"
    assert read_table(log, labelling=States(("all",))).labels is None
    assert read(log.assign(broken=[0] * 170 + [1] * 30).iloc[:, ::-1], None).roles.label == "broken"


def test_rows_with_no_label_can_be_named_as_the_normal_ones():
    table = read(pump(60, 0).assign(label=["", "", "jam"] * 20))
    assert KnownStates.of(table, ("",)).faults(table).sum() == 20


def test_it_stops_where_the_files_names_do_not_say(tmp_path):
    for take in range(6):
        name = f"{'abnormal' if take % 2 else 'baseline'}_{take // 2 + 1}.csv"
        fan(2, take)[["x", "y"]].to_csv(tmp_path / name, index=False)
    with pytest.raises(lufe_edge.LufeError, match="'abnormal', 'baseline'"):
        train(tmp_path, window=50)


@pytest.mark.slow
def test_all_means_the_labels_of_that_day():
    def log(seed):
        rows = pump(300, seed)
        return rows.assign(state=np.where(rows.speed < 15, "slow", "fast"))

    first = train(log(0), normal="all", k=3, false_alarms=5)
    later = pd.concat([log(1), pump(60, 2, leak=10).assign(state="drip")])
    for model in first, lufe_edge.train(later, like=first):
        assert model.inspect()["normal"] == ["fast", "slow"]
        assert alarms(model, pump(200, 3, leak=10)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("codes", "share"),
    [([-127], 0.04), ([-999, 85], 0.05), ([-3276.8], 0.15), (np.linspace(-90, -80, 500), 0.03)],
)
def test_wild_values_are_never_normal(codes, share):
    model = train(with_codes(fridge(600, 0), "cabinet", codes, share))
    assert alarms(model, fridge(500, 1)) < 0.03
    for level in (-6, 0, 14, codes[0]):
        assert alarms(model, fridge(50, 2, cabinet=level)) == 1


@pytest.mark.parametrize(("saturated", "alarming"), [(0, 0.05), (0.02, 0.05), (0.2, 0.22)])
def test_saturated_rows_count_among_the_false_alarms_asked_for(saturated, alarming):
    distances = np.random.default_rng(0).exponential(size=1000)
    evidence = np.outer(np.arange(1000) < 1000 * saturated, [1, 0, 0])
    scores = DetectorScores(Predictions(np.zeros(1000), distances, evidence, None), 0.05, 1)
    assert scores.at(scores.threshold).false_alarms == pytest.approx(alarming, abs=0.003)


@pytest.mark.slow
def test_error_codes_in_a_signal_do_not_hide_a_fault(caplog):
    model = train(with_codes(fan(60, 0), "y", [-999], 0.01), window=64, k=4)
    assert "--missing=-999" in caplog.text
    assert alarms(model, fan(40, 1)) < 0.1
    assert alarms(model, fan(40, 2, shake=2)) > 0.9
    assert alarms(model, fan(4, 3).assign(y=-999)) == 1


@pytest.mark.slow
def test_a_short_state_that_comes_again_stays_normal():
    def log(seed):
        rows = fridge(1000, seed)
        return rows.assign(coil=rows.coil + 30 * (np.arange(1000) % 200 // 8 == 12))

    model = train(log(0), k=2)
    assert alarms(model, log(1).query("coil > 50")) < 0.2
    assert alarms(model, fridge(50, 2).assign(coil=45)) == 1


@pytest.mark.parametrize("rest", [0, 1023])
def test_a_stopped_machine_or_a_full_converter_is_no_error_code(rest):
    table = read(with_codes(fridge(300, 0, cabinet=300), "cabinet", [rest], 0.2))
    normal = np.ones(300, bool)
    assert np.array_equal(examined(table, normal, 0 * normal, is_signal=False).values, table.values)


@pytest.mark.slow
@pytest.mark.parametrize(("rest", "moved"), [(0, 500), (0, 0.01), (3.3, 3.2)])
def test_what_never_moves_in_health_raises_an_alarm(rest, moved):
    healthy = pump(400, 0).assign(smoke=0, drip=float(rest), fw_version=7, device_id=3)
    healthy.loc[5, "drip"] = moved  # one stray row changes nothing
    model = train(healthy)
    assert {"smoke", "drip", "speed", "pressure"} <= set(model.inputs)
    later = pump(300, 1).assign(smoke=0, drip=rest, fw_version=8, device_id=4)
    assert alarms(model, later) < 0.04
    assert model.evaluate(later.assign(drip=moved))["causes"] == [{"name": "drip", "rows": 300}]


@pytest.mark.slow
def test_constants_share_k_and_one_that_a_fault_moved_leads(caplog):
    flags = {f"flag{n}": 0 for n in range(6)}
    faults = pump(40, 1).assign(**flags | {"flag4": 1}, label="flooded")
    model = train(pd.concat([pump(300, 0).assign(**flags, label="ok"), faults]), k=4)
    assert model.inputs[0] == "flag4"
    assert sum(name in flags for name in model.inputs) == 2
    assert "no room for 'flag1', 'flag2', 'flag3', 'flag5'" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("cutting", [{"window": 64}, {"window": 32, "events": True}])
def test_a_still_channel_raises_an_alarm(cutting):
    def log(takes, seed, drip):
        samples = fan(takes, seed, samples=128)
        moving = (np.arange(len(samples)) % 128 // 32 == 2) | ("events" not in cutting)
        return samples.assign(x=samples.x * np.where(moving, 1, 0.01), drip=drip).drop(columns="y")

    model = train(log(40, 0, drip=0), k=4, **cutting)
    assert alarms(model, log(30, 1, drip=0)) < 0.15
    facts = model.evaluate(log(10, 2, drip=1))
    assert facts["causes"] == [{"name": "drip.mean", "rows": facts["rows"]}]


def test_a_running_total_is_not_watched(caplog):
    caplog.set_level(logging.INFO)
    total = np.random.default_rng(0).exponential(size=100).cumsum()
    assert read(pump(100, 0).assign(kwh=total, up=20 * np.arange(100))).names == tuple(pump(1, 0))
    assert "--keep kwh" in caplog.text


@pytest.mark.slow
def test_a_guard_does_not_learn_an_error_code():
    rows = with_codes(fridge(400, 0), "cabinet", [-127], 0.04)
    model = lufe_edge.train(rows, rows.coil > 31, effort="quick", kernel="linear", k=2)
    assert model.answers(fridge(50, 1, cabinet=-6))["flags"].str.contains("unknown").mean() > 0.9


def strict(model, threshold=10**6):
    """No distance reaches this threshold, so only saturation can raise an alarm."""
    return model.replace(head=model.head.replace(threshold=threshold, saturation_alarms=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "make"),
    [("native", lambda: random_model(k=3)), ("uno", lambda: random_signal_model(window=16))],
)
def test_a_saturated_input_is_an_anomaly_on_the_device_too(target, make):
    require_target(target)
    model = strict(as_detector(make()))
    rows = mixed_rows(model)
    verdict = verify_target(target, model, rows, np.arange(len(rows)) == 0)
    assert verdict.mismatches == {}
    assert set(verdict.device.classes) == {0, 1}
    assert np.array_equal(verdict.device.classes, verdict.device.flags & Flag.SATURATED)


def test_every_call_that_converts_knows_of_saturation(tmp_path):
    model = strict(as_detector(random_model(k=3)))
    export(tmp_path, model)
    (main := tmp_path / "main.txt").write_text(
        """
        #include <stdio.h>
        #include "model.h"
        int main(void) {
            float row[WIDTH];
            const int32_t readings[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
            for (int i = 0; i < WIDTH; i++) row[i] = 1e30f;
            printf("%d%d%d", model_predict(row), model_predict_row(row),
                   model_predict_int(readings));
        }
        """.replace("WIDTH", str(len(model.columns)))
    )
    assert subprocess.check_output([build(tmp_path, main, "-xc", *SANITISED)]) == b"111"


def test_only_a_newer_file_takes_saturation_as_an_alarm(tmp_path):
    new = strict(as_detector(random_model(k=3)))
    old = new.replace(head=new.head.replace(saturation_alarms=False))
    for model, version, label in (old, 2, 0), (new, 3, 1):
        save(model, tmp_path / "model.json")
        opened = load(tmp_path / "model.json")
        assert opened.encoded.version == version
        assert opened.answer(np.full((1, 3), 1e30)).classes.tolist() == [label]
    assert old.hash != new.hash

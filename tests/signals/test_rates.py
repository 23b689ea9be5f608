import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.data import from_arrays, read_table
from lufe_edge.data.timing import ended_at_jumps
from lufe_edge.errors import LufeError
from lufe_edge.training.options import Options
from lufe_edge.training.sources.base import Needs
from lufe_edge.training.sources.choice import featured
from lufe_edge.training.sources.recordings import at_one_rate
from tests.signals.recordings import QUICK, takes, trained


def tone(rate, seconds=2, hertz=5, clock="timestamp", per_second=1000):
    times = np.arange(round(rate * seconds)) / rate
    return {clock: times * per_second, "ax": np.sin(2 * np.pi * hertz * times)}


def table_of(*recordings):
    parts = [
        pd.DataFrame(each).assign(take=n, label="ab"[n % 2]) for n, each in enumerate(recordings)
    ]
    return from_arrays(pd.concat(parts), "label", recordings="take")


@pytest.fixture(autouse=True)
def notices(caplog):
    caplog.set_level(logging.INFO)


@pytest.fixture
def two_rates(tmp_path):
    for name, rate in (("left", 100), ("right", 50)):
        pd.DataFrame(tone(rate)).to_csv(tmp_path / f"{name}.csv", index=False)
    return read_table(tmp_path)


@pytest.mark.parametrize(
    ("clock", "per_second", "said"),
    [("timestamp", 1e3, "taken to be in milliseconds"), ("time [us]", 1e6, "', in microseconds")],
)
def test_the_rate_comes_from_the_clock_and_its_unit_is_said(clock, per_second, said, caplog):
    table = table_of(*[tone(200, clock=clock, per_second=per_second)] * 2)
    assert at_one_rate(table, None)[1] == 200
    assert said in caplog.text


@pytest.mark.parametrize(
    "times",
    [
        np.arange(1000) // 3 * 30.0,  # a clock that is coarser than the samples
        np.arange(1000) // 5 * 50.0 + np.arange(1000) % 5,  # a radio's bursts
        np.arange(1000) * 10 + np.random.default_rng(0).integers(-3, 4, 1000),
        np.delete(np.arange(1003) * 10.0, [200, 500, 501]),
    ],
)
def test_an_uneven_clock_ends_nothing_and_gives_the_mean_rate(times):
    recording = {"timestamp": times, "ax": np.sin(np.arange(1000))}
    table, rate = at_one_rate(table_of(recording, recording), None)
    assert table.starts().sum() == 2
    assert rate == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("leap", [500, -1000])
def test_a_jump_in_the_clock_ends_a_recording(leap, caplog):
    jumping = tone(100)
    jumping["timestamp"][120:] += leap
    table = ended_at_jumps(table_of(jumping, tone(100)))
    assert np.flatnonzero(table.starts()).tolist() == [0, 120, 200]
    assert "The clock jumps 1 time, first at row 121" in caplog.text


def test_files_at_different_rates_are_named_and_brought_to_the_lowest(two_rates, caplog):
    table, rate = at_one_rate(two_rates, None)
    assert (rate, table.rate, len(table)) == (50, 50, 200)
    assert "left.csv; 50 Hz in" in caplog.text
    assert "--rate sets another" in caplog.text


def test_one_stray_recording_does_not_lower_the_rate():
    table, rate = at_one_rate(table_of(tone(100, 10), tone(100, 10), tone(50, 1)), None)
    assert (rate, len(table)) == (100, 2099)


@pytest.mark.parametrize("rate", [30, 50, 100])
def test_resampling_gives_what_the_sensor_would_have_read(two_rates, rate):
    table, found = at_one_rate(two_rates, rate)
    assert found == table.rate == rate
    for label in ("left", "right"):
        values = table.values[table.labels == label, 0]
        assert len(values) == pytest.approx(2 * rate, abs=1)
        assert values[10:-10] == pytest.approx(tone(rate)["ax"][10 : len(values) - 10], abs=0.01)


def test_resampling_keeps_a_level_and_a_slow_sensor_and_drops_what_would_alias():
    recording = tone(100, hertz=40)
    recording["ax"] += 101_325
    recording["temp"] = np.where(np.arange(200) % 10 == 3, np.arange(200.0), np.nan)
    table, _ = at_one_rate(table_of(recording, recording), 30)
    pressure, temp = table.values[table.labels == "a"].T
    assert pressure[10:-10] == pytest.approx(101_325, abs=0.01)
    assert temp[~np.isnan(temp)].tolist() == list(range(3, 200, 10))


@pytest.mark.parametrize("per_second", [1e6, 250])  # microseconds, and a count of the rows
def test_a_given_rate_settles_a_clock_that_names_no_unit(per_second):
    table = table_of(*[tone(250, per_second=per_second)] * 2)
    settled, rate = at_one_rate(table, 250)
    assert rate == 250
    assert np.array_equal(settled.values, table.values)


def test_recordings_of_a_few_samples_have_rates_too():
    table, rate = at_one_rate(table_of(tone(4, hertz=1), tone(8, hertz=1)), 4)
    assert (len(table), rate) == (16, 4)
    uneven = {"timestamp": [0, 8, 20, 30], "ax": [1.0, 3, 2, 5]}
    assert at_one_rate(table_of(uneven, uneven), None)[1] == 100


def test_a_window_that_is_a_whole_recording_is_resampled_with_it():
    assert at_one_rate(replace(table_of(tone(100), tone(100)), window=200), 25)[0].window == 50


def test_a_rate_far_from_the_clocks_is_refused(two_rates):
    with pytest.raises(LufeError, match="too far from --rate 5000"):
        at_one_rate(two_rates, 5000)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ({"rate": 0, "window": 8}, "--rate cannot be 0"),
        ({"rate": float("nan"), "window": 8}, "--rate cannot be nan"),
        ({"rate": 100}, "to raw samples. Add --window"),
    ],
)
def test_bad_rates_are_refused(flags, complaint):
    with pytest.raises(LufeError, match=complaint):
        lufe_edge.train(np.eye(20), np.arange(20) % 2, **flags, **QUICK)


def test_bands_are_named_in_hertz():
    samples = table_of(tone(320, hertz=50), tone(320, hertz=100))
    windows = featured(samples, Options(window=64, hop=64), Needs()).table
    bands = [name for name in windows.names if "power" in name]
    low, high = (
        windows.values[:, windows.names.index(f"ax.power[{band} Hz]")]
        for band in ("45-55", "95-105")
    )
    assert all(name.endswith(" Hz]") for name in bands)
    assert np.array_equal(low > high, windows.labels == "a")


@pytest.mark.slow
def test_a_model_keeps_its_rate_and_resamples_another(tmp_path, caplog):
    def noisy(hertz):
        return lambda rng: (
            (it := tone(100, 0.64, hertz)) | {"ax": it["ax"] + rng.normal(0, 0.3, 64)}
        )

    frame = takes({"low": noisy(10), "high": noisy(30)}, 6)
    trained(frame, window=64, k=4).save(tmp_path / "model.json")
    model = lufe_edge.load(tmp_path / "model.json")
    assert model.inspect()["rate"] == 100
    inner = model._model
    assert inner.replace(front=inner.front.replace(rate=None)).hash == inner.hash

    caplog.clear()
    assert len(model.predict(pd.DataFrame(tone(104, 1)))) == 2
    assert "WARNING" not in caplog.text
    answers = model.answers(pd.DataFrame(tone(50, hertz=10)))
    assert answers["label"].to_dict() == dict.fromkeys([31, 47, 63, 79, 95], "low")
    assert "is 50 Hz" in caplog.text
    assert "resampled to the model's 100 Hz" in caplog.text

    jumping = pd.DataFrame(tone(100, 1))
    jumping.loc[50:, "timestamp"] += 1000
    assert len(model.predict(jumping)) == 0

    faster = takes({"low": lambda _: tone(200, 0.7, 10), "high": lambda _: tone(200, 0.7, 30)}, 4)
    again = lufe_edge.train(faster, like=model, test=faster)
    assert (again.inspect()["rate"], again.score(frame)) == (100, 1)

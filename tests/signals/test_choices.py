"""What training chooses for the user: the window and the sensors; and what a battery would want."""

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.data import from_arrays
from lufe_edge.errors import LufeError
from lufe_edge.report.signals import battery_section
from lufe_edge.report.training.tasks import verdict_of
from lufe_edge.training.preparation import cut_afresh
from lufe_edge.training.sources.sensors import sensors_of
from tests.signals.recordings import QUICK, recordings, takes, trained
from tests.training.tables import prepared


@pytest.mark.parametrize(
    ("columns", "sizes"),
    [
        ("arm_acc_x_mean arm_acc_y_std arm_gyro_x_mean leg_acc_z_min", [2, 1, 1]),
        ("ch1_mav ch1_zc ch2_mav ch2_zc", [2, 2]),
        ("tBodyAcc-mean()-X tBodyAcc-std()-Y tBodyGyro-mean()-X", [2, 1]),
        ("mean_acc_x std_acc_y acc_magnitude_max mean_gyro_x", [3, 1]),
        ("accX_rms accY_rms accZ_rms accX_max temp", [4, 1]),
        ("sensor_1 sensor_2 sensor_2_std US1 US2", [1, 2, 1, 1]),
    ],
)
def test_a_tables_columns_are_grouped_by_their_prefix(columns, sizes):
    assert list(map(len, sensors_of(columns.split(), are_channels=False).values())) == sizes


def test_a_signals_channels_are_grouped_by_their_axes():
    found = sensors_of(["acc_x", "acc_y", "acc_z", "acc_temp", "gx", "gy", "gz"], are_channels=True)
    assert list(found) == ["acc", "acc_temp", "gx/gy/gz"]


@pytest.mark.slow
def test_max_sensors_keeps_the_best_whole_sensor_of_a_table():
    """The best single column is not of the best sensor."""
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    frame = pd.DataFrame(
        rng.normal(size=(400, 6)), columns=[f"{s}_{n}" for s in "abc" for n in "uv"]
    )
    frame["a_u"] += 9 * (labels % 2)
    frame[["b_u", "b_v"]] += 5 * np.column_stack([labels % 2, labels // 2])
    model = lufe_edge.train(frame, labels, max_sensors=1, **QUICK)
    assert set(model.features) == {"b_u", "b_v"}
    assert "from 1 sensor ('b_u/b_v')" in model.summary()


@pytest.mark.slow
def test_the_battery_table_shows_which_sensor_and_rate_are_needed():
    """Each sensor tells half of the class, and one of them only by a high tone."""

    def maker(tone, level):
        def make(rng):
            noise = rng.normal(0, 0.2, (3, 64))
            return {
                "mic": noise[0] + np.sin(2 * np.pi * tone * np.arange(64) + rng.uniform(0, 6)),
                "light": noise[1] + level,
                "spare": noise[2],
            }

        return make

    makers = {f"{tone}{level}": maker(tone, level) for tone in (0.17, 0.2) for level in (0, 3)}
    frame = takes(makers, 10)
    result = trained(frame, window=64, rate=400, k=2, no_copies=True)._training
    own, one, half, quarter = result.battery.savings
    assert (own.sensors, len(one.sensors), half.divisor) == (("mic", "light"), 1, 2)
    assert min(own.scores.score, half.scores.score) > 0.9 > 0.7 > one.scores.score
    assert quarter.scores.score < 0.9
    rows = battery_section(result, verdict_of(result).scale).rows
    assert [row[1] for row in rows] == ["400 Hz", "400 Hz", "200 Hz", "100 Hz"]
    assert float(rows[3][-1][:-1]) < float(rows[0][-1][:-1]) / 2


def pulses(count, length=256):
    """A pulse comes every 60 samples, and only it tells the class."""

    def maker(height):
        def make(rng):
            times = np.arange(length) + rng.integers(60)
            return {"x": rng.normal(0, 0.1, length) + height * (times % 60 < 3)}

        return make

    return takes({"up": maker(1), "down": maker(-1)}, count)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "length"), [(8, 256), (1, 3000)])
def test_window_auto_takes_the_shortest_that_holds_the_evidence(count, length, caplog):
    caplog.set_level("INFO", "lufe_edge")
    model = lufe_edge.train(
        pulses(count, length), "label", recordings="take", window="auto", k=4, **QUICK
    )
    assert model._model.front.window == 64
    assert caplog.text.count("The window is 64 samples, the shortest") == 1


@pytest.mark.slow
def test_a_fold_is_measured_with_the_window_that_its_own_rows_choose():
    """Only the held-out person needs a long window, so only their rows could ask for one."""
    frame = pulses(9)
    frame["person"] = frame["take"].str[-1].astype(int) % 3
    frame["x"] += np.where(frame["label"] == "up", 1, -1) * (frame["person"] > 0)
    samples = from_arrays(frame, "label", recordings="take", groups="person")
    ready = prepared(samples, window="auto", effort="quick")
    rows = ready.parts.seen
    is_odd = frame["person"].to_numpy()[rows.table.ends] == 0
    train, test = (rows.take(np.flatnonzero(side)) for side in (~is_odd, is_odd))
    afresh = cut_afresh(ready.lengths, ready.setup, train, test)
    assert afresh.setup.source.bank.window == 16 < ready.setup.source.bank.window
    assert set(afresh.train.table.groups) == set(train.table.groups)
    assert set(afresh.test.table.groups) == set(test.table.groups)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ({"window": "long"}, "--window cannot be 'long'. Give a number of samples, or auto"),
        ({"window": 8, "max_sensors": 0}, "--max-sensors cannot be 0"),
        ({"any_orientation": True}, "applies to raw samples. Add --window auto"),
        ({"window": 8, "any_orientation": True, "ignore": "acc_z"}, "three-axis sensors, and"),
        ({"events": True, "max_sensors": 1, "trigger": ["acc_x=1", "light=1"]}, "needs 2 sensors"),
    ],
)
def test_bad_choices_are_refused(flags, complaint):
    with pytest.raises(LufeError, match=complaint):
        lufe_edge.train(recordings(2), "label", recordings="take", **flags, **QUICK)

"""Signals on which a model once went wrong without a word."""

import numpy as np
import pytest

from lufe_edge.data import from_arrays, read_table
from lufe_edge.errors import LufeError
from lufe_edge.model import Flag
from lufe_edge.training.sources.recordings import check_recordings
from tests.signals.recordings import takes, trained


def noise(length, scale=1.0, level=0.0):
    return lambda rng: {"ax": rng.normal(level, scale, length)}


@pytest.mark.slow
def test_swipes_that_differ_only_in_order_are_told_apart():
    def swipe(sign):
        def make(rng):
            time = (np.arange(50) - rng.uniform(20, 30)) / rng.uniform(5, 8)
            return {"ax": sign * time * np.exp(-time * time) + rng.normal(0, 0.04, 50)}

        return make

    swipes = {"left": swipe(1), "right": swipe(-1)}
    assert trained(takes(swipes, 12), window=50, k=4).score(takes(swipes, 50, seed=1)) >= 0.98


@pytest.mark.slow
def test_a_slow_sensor_holds_its_last_reading():
    def room(temp, every):
        def make(rng):
            readings = np.where(np.arange(100) % every, np.nan, rng.normal(temp, 0.5))
            return {"light": rng.normal(300, 20, 100), "temp": readings}

        return make

    def rooms(every):
        return {"cold": room(18, every), "mild": room(22, every), "hot": room(26, every)}

    model = trained(takes(rooms(10), 6), window=100, k=2)
    assert model.score(takes(rooms(1), 3, seed=1)) == 1
    for every, is_missing in ((10, False), (11, True)):
        values = takes(rooms(every), 1)[list(model._model.inputs)].to_numpy()[:100]
        assert bool(model._model.answer(values).fields["flags"][0] & Flag.MISSING) == is_missing


def test_short_recordings_are_counted_aloud(caplog):
    frame = takes({"tap": noise(60), "wave": noise(60)}, 5)
    frame = frame[~frame["take"].isin(["tap1", "tap3"]) | (frame.index % 60 < 25)]
    check_recordings(from_arrays(frame, "label", recordings="take"), 50)
    for words in ("2 of the 5 of 'tap'", "'tap1'", "'tap3'", "has 25", "--window", "--events"):
        assert words in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "said"), [(8192, "larger"), (1 / 9.81, "smaller"), (3, None)])
def test_a_file_in_other_units_is_named(factor, said, tmp_path, caplog):
    makers = {"still": noise(60, 0.01, 1), "walk": noise(60, 0.2, 1), "crash": noise(60, 30)}
    for name, recording in takes(makers, 6).groupby("take"):
        scaled = recording[["ax"]] * (factor if name == "walk3" else 1)
        scaled.to_csv(tmp_path / f"{name[:-1]}.{name[-1]}.csv", index=False)
    if factor == 8192:
        with pytest.raises(LufeError, match=r"walk\.3\.csv are about .* larger"):
            check_recordings(read_table(tmp_path), 30)
        return
    samples = read_table(tmp_path)
    caplog.clear()
    check_recordings(samples, 30)
    assert len(caplog.records) == (said is not None)
    assert said is None or ("walk.3.csv are about" in caplog.text and said in caplog.text)

"""Data at another rate than the model's."""

import io
import logging
import os
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from lufe_edge.data import iter_inputs, read_inputs
from lufe_edge.data.resampling import Resampler
from lufe_edge.errors import LufeError
from tests.signals.recordings import takes, trained
from tests.support import lufe, require

STEPS = {"walk": 2, "run": 4}  # a second


def gait(label, rate, seconds=4, clock="time_ms", seed=0):
    rng, times = np.random.default_rng(seed), np.arange(round(rate * seconds)) / rate
    ax = np.sin(2 * np.pi * STEPS[label] * times + rng.uniform(0, 6))
    return pd.DataFrame({clock: 1000 * times, "ax": ax + rng.normal(0, 0.05, len(times))})


@pytest.fixture(scope="module")
def model():
    makers = {each: lambda rng, each=each: gait(each, 100, seed=rng) for each in STEPS}
    return trained(takes(makers, 3), window=50, k=2)


@pytest.fixture
def pipe(monkeypatch):
    reader, writer = os.pipe()
    with os.fdopen(reader) as read_end, os.fdopen(writer, "w") as write_end:
        monkeypatch.setattr(sys, "stdin", read_end)
        yield write_end


@pytest.mark.slow
@pytest.mark.parametrize(("label", "rate"), [("walk", 50), ("walk", 62.5), ("run", 200)])
def test_a_gait_at_another_rate_is_still_that_gait(model, label, rate, caplog):
    with caplog.at_level(logging.INFO):
        assert model.score(gait(label, rate).assign(label=label)) == 1
    assert "resampled to the model's 100 Hz" in caplog.text


@pytest.mark.slow
def test_the_commands_resample_and_point_into_the_file(model, tmp_path):
    require("gcc")
    model.save(path := tmp_path / "model.json")
    gait("walk", 50).to_csv(data := tmp_path / "walk.csv", index=False)
    result = lufe("predict", path, data, "--details")
    answers = pd.read_csv(io.StringIO(result.stdout))
    assert set(answers["label"]) == {"walk"}
    assert answers["row"].tolist() == [end // 2 + 2 for end in range(49, 399, 25)]
    assert "resampled" in result.stderr
    assert "resampled" in lufe("verify", path, data, "--target", "native").stderr


@pytest.mark.slow
def test_what_the_model_could_not_have_sampled_does_not_alias(model):
    frame = gait("walk", 400)
    frame["ax"] = np.sin(2 * np.pi * 104 * frame["time_ms"] / 1000)  # would pass for 4 Hz
    assert np.abs(read_inputs(frame, model._model).values[20:-20]).max() < 0.01


@pytest.mark.slow
def test_a_clock_with_no_unit_is_not_trusted_far(model):
    frame = gait("walk", 100, clock="timestamp")
    for clock in frame["timestamp"] * 1000, np.arange(len(frame)):
        same = read_inputs(frame.assign(timestamp=clock), model._model)
        assert np.array_equal(same.values[:, 0], frame["ax"])
    with pytest.raises(LufeError, match=r"name its unit"):
        model.predict(frame.assign(timestamp=frame["timestamp"] * 2000))


@pytest.mark.slow
@pytest.mark.parametrize("rate", [50, 100, 250])
def test_live_rows_are_resampled_as_they_arrive(model, pipe, rate):
    frame = gait("walk", rate)
    lines = frame.to_csv(index=False).splitlines(keepends=True)
    batches = iter_inputs("-", model._model)
    print(*lines[:101], sep="", end="", file=pipe, flush=True)
    first = next(batches)
    pipe.writelines(lines[101:])
    pipe.close()
    values, starts = map(np.concatenate, zip(first, *batches, strict=True))
    assert values == pytest.approx(read_inputs(frame, model._model).values, abs=0.01)
    assert np.flatnonzero(starts).tolist() == [0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "late", [np.arange(400) // 20 * 200.0, np.arange(400) * 10.0 + 5000 * (np.arange(400) > 30)]
)
def test_live_bursts_and_pauses_are_no_other_rate(model, pipe, late):
    frame = gait("walk", 100).assign(time_ms=late)
    pipe.write(frame.to_csv(index=False))
    pipe.close()
    values = np.concatenate([values for values, _ in iter_inputs("-", model._model)])
    assert values[:, 0] == pytest.approx(frame["ax"])


@pytest.mark.parametrize("factor", [Fraction(2), Fraction(8, 5), Fraction(2, 7)])
def test_resampling_sample_by_sample_follows_the_signal(factor):
    resampler, old = Resampler(factor, 1), np.sin(np.arange(300) / 9)[:, None]
    parts = [resampler.more(row[None], has_ended=False) for row in old]
    new = np.vstack([*parts, resampler.more(old[:0], has_ended=True)])[:, 0]
    assert len(new) == int(299 * factor) + 1
    expected = np.sin(np.arange(len(new)) / float(factor) / 9)
    assert new[20:-20] == pytest.approx(expected[20:-20], abs=0.01)

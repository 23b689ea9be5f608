"""`train --events`, from recordings to answers in a stream."""

import json
import logging

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.data import from_arrays
from lufe_edge.errors import LufeError
from lufe_edge.training.options import Options
from lufe_edge.training.sources.trigger import EventRequest
from tests.support import lufe

QUICK = {"events": True, "recordings": "recording", "effort": "quick", "k": 4}
QUICK |= {"kernel": "linear", "learner": "softmax"}


def swipe(rng, label):
    """A push and a pull, in one order or the other, within 50 samples."""
    length, start = rng.integers(26, 34), rng.integers(4, 14)
    samples = rest(rng, 50)
    size = {"left": -1, "right": 1, "idle": 0}[label] * rng.uniform(0.7, 1.4)
    samples[start : start + length, 0] += size * np.sin(np.linspace(0, 2 * np.pi, length))
    return samples


def tap_or_wave(rng, label):
    """Cut so closely that it begins at its first sample. A wave ends in mid-movement too."""
    time = np.arange(rng.integers(25, 55) if label == "tap" else rng.integers(60, 90))
    samples = rest(rng, len(time))
    samples[:, 0] += 2 * np.cos(1.6 * time) * 0.85**time if label == "tap" else np.sin(time / 4)
    return samples


def rest(rng, length):
    return rng.normal([0, 0, 1], 0.03, (length, 3))


def recordings(make, labels, seed=0):
    rng = np.random.default_rng(seed)
    frames = (pd.DataFrame(make(rng, label), columns=["ax", "ay", "az"]) for label in labels)
    return pd.concat(
        [frame.assign(recording=n, label=labels[n]) for n, frame in enumerate(frames)],
        ignore_index=True,
    )


def stream(make, labels, seed=1):
    """The samples, and the first row of each event's recording."""
    rng = np.random.default_rng(seed)
    parts = [
        part for label in labels for part in (rest(rng, rng.integers(100, 200)), make(rng, label))
    ]
    firsts = np.cumsum([len(part) for part in parts])[::2]
    return pd.DataFrame(np.vstack([*parts, rest(rng, 200)]), columns=["ax", "ay", "az"]), firsts


def settled(frame, **flags):
    return EventRequest.of(Options.of(**flags)).settled(
        from_arrays(frame, "label", recordings="recording")
    )


SIDES = ["left", "right"]
SWIPES = recordings(swipe, SIDES * 20)


def assert_one_answer_each(model, make, labels):
    samples, firsts = stream(make, labels)
    answers = model.answers(samples)
    assert answers["label"].tolist() == labels
    assert ((firsts < answers.index) & (answers.index < firsts + 120)).all()
    assert answers["flags"].str.contains("unknown").mean() <= 0.1


def trained(frame, **flags):
    """A test table spares the search of each fold."""
    return lufe_edge.train(frame, "label", test=frame, **QUICK, **flags)


@pytest.fixture(scope="module")
def swipes():
    return trained(SWIPES)


@pytest.mark.slow
def test_twenty_swipes_get_twenty_answers_and_rests_get_none(swipes):
    labels = np.random.default_rng(0).choice(["left", "right"], 20).tolist()
    assert_one_answer_each(swipes, swipe, labels)


@pytest.mark.slow
def test_taps_shorter_than_the_window_are_used_and_known_between_rests():
    labels = ["tap", "wave"] * 20
    model = trained(recordings(tap_or_wave, labels), window=50)
    assert model.predict(recordings(tap_or_wave, labels, seed=2)).tolist() == labels
    assert_one_answer_each(model, tap_or_wave, labels)


@pytest.mark.slow
def test_like_keeps_the_trigger_and_the_inputs(swipes):
    more = recordings(swipe, SIDES * 15, seed=5)
    again = lufe_edge.train(more, test=more, like=swipes)
    new, old = again.inspect(), swipes.inspect()
    assert (new["inputs"], new["window"]) == (old["inputs"], old["window"])
    assert new["trigger"].pop("thresholds") == pytest.approx(old["trigger"].pop("thresholds"), 0.01)
    assert new["trigger"] == old["trigger"]


@pytest.mark.slow
def test_evaluate_counts_the_recordings_that_start_no_event(swipes, tmp_path):
    swipes.save(model := tmp_path / "model.json")
    later = recordings(swipe, ["left", "right", "idle"] * 4, seed=3).replace("idle", "left")
    later.to_csv(data := tmp_path / "later.csv", index=False)
    facts = json.loads(lufe("evaluate", model, data, "--json").stdout)
    assert (facts["rows"], facts["accuracy"], facts["missed"], facts["extra"]) == (8, 8 / 12, 4, 0)
    assert [each["recall"] for each in facts["by_class"]] == [0.5, 1]
    assert "4 of 12 recordings started no event" in lufe("predict", model, data).stderr


@pytest.mark.slow
@pytest.mark.parametrize("has_test", [False, True])
def test_train_counts_the_recordings_that_start_no_event(has_test):
    def faint(seed):
        return recordings(swipe, [*SIDES * 2, "idle"] * 6, seed).replace("idle", "left")

    test = faint(1) if has_test else None
    model = lufe_edge.train(faint(0), "label", test=test, trigger=0.3, **QUICK)
    figures = model._model.training
    assert (figures["accuracy"], figures["held_out_rows"]) == (0.8, 30)
    if has_test:
        said = " ".join(model.summary().split())
        assert "counts as wrong 6 recordings that started no event" in said
        expected = model.evaluate(test)["accuracy_interval"]
        assert figures["interval"] == pytest.approx(expected, abs=1e-4)


def test_the_trigger_lies_between_the_noise_and_the_weakest_event():
    noisy = SWIPES.assign(light=np.random.default_rng(0).normal(500, 90, len(SWIPES)))
    found = settled(noisy)
    assert list(found.thresholds) == ["ax"]
    assert 5 * 0.03 < found.thresholds["ax"] < 0.7 / 2
    assert 30 <= found.window <= 50


@pytest.mark.slow
def test_a_class_of_rest_neither_lowers_the_trigger_nor_is_answered(caplog):
    frame = recordings(swipe, ["left", "right", "idle"] * 12)
    with caplog.at_level(logging.WARNING):
        model = trained(frame)
    assert model.classes_.tolist() == ["left", "right"]
    assert "there is no class 'idle'" in caplog.text


@pytest.mark.slow
def test_one_long_recording_for_each_class_is_enough():
    takes = (stream(swipe, [side] * 15)[0].assign(label=side, recording=side) for side in SIDES)
    model = trained(pd.concat(takes))
    assert model._model.front.window < 60
    assert_one_answer_each(model, swipe, SIDES * 5)


def test_flags_override_what_is_learned():
    found = settled(SWIPES, window=40, trigger=["0.5", "az=0.7"], before=12, rest=3)
    assert found.thresholds == {"ax": 0.5, "az": 0.7}
    assert (found.window, found.before, found.baseline, found.rest) == (40, 12, 16, 3)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ({"trigger": "gx=1"}, "names 'gx'"),
        ({"trigger": "ax"}, "cannot be 'ax'"),
        ({"trigger": -1}, "cannot be '-1'"),
        ({"trigger": {"ax": 9}}, "ax moves by at most"),
        ({"window": 10, "before": 10}, "--before cannot be 10"),
        ({"hop": 5}, "--hop does not apply"),
        ({"events": False, "window": 20, "rest": 5}, "apply to events"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, complaint):
    with pytest.raises(LufeError, match=complaint):
        lufe_edge.train(SWIPES, "label", **QUICK | flags)


@pytest.mark.slow
def test_a_guard_from_a_few_events_passes_ordinary_ones_and_flags_most_of_a_new_kind():
    def unknown(model, data):
        return model.answers(data)["flags"].str.contains("unknown").mean()

    few = [recordings(swipe, ["left", "right"] * 4, seed) for seed in range(4)]
    models = [lufe_edge.train(each, test=each, **QUICK | {"k": 12}) for each in few]
    ordinary = recordings(swipe, ["left", "right"] * 30, seed=9)
    new = recordings(tap_or_wave, ["tap"] * 10, seed=9)
    assert np.mean([unknown(model, ordinary) for model in models]) < 0.03
    assert np.mean([unknown(model, new) for model in models]) > 0.5

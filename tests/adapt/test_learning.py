"""What each adapter learns, against the same rule in floating point."""

import numpy as np
import pytest
from pydantic import ValidationError

from lufe_edge.errors import LufeError
from lufe_edge.model import Flag, load, save
from lufe_edge.model.adapters import Examples
from tests.adapt.models import with_everything_learnt
from tests.adapt.sequences import KINDS, of_kind
from tests.models import extreme_rows, random_rows


def taught(model, rows, truths):
    answers = model.answer(rows)
    return model.learning(Examples(answers.inputs, answers.flags, list(truths)))


def cluster(model, count, seed, spread=0.02):
    """Rows round one that lies far from the rest."""
    middle, far = random_rows(model, 200).mean(axis=0), random_rows(model, 1, seed)
    return middle + 2.5 * (far - middle) + spread * (random_rows(model, count, seed + 1) - middle)


@pytest.mark.parametrize("kind", KINDS)
def test_with_nothing_learnt_the_answers_are_those_without_an_adapter(kind, tmp_path):
    model = of_kind(kind)
    learnt, rows = with_everything_learnt(model), extreme_rows(model, 200)
    save(learnt, tmp_path / "model.json")
    assert load(tmp_path / "model.json").hash == learnt.hash != model.hash
    assert learnt.forgetting().hash == model.hash
    bare, forgotten = model.replace(adapter=None).answer(rows), learnt.forgetting().answer(rows)
    for name, expected in bare.fields.items():
        assert np.array_equal(forgotten.fields[name], expected)


def test_a_new_class_is_the_mean_of_its_examples_and_is_not_unknown():
    model = of_kind("votes")
    rows = cluster(model, 40, seed=3)
    assert (model.answer(rows).flags & Flag.UNKNOWN).all()
    learnt = taught(model, rows[:8], ["new"] * 8)
    slot = learnt.adapter.state()["slots"][len(model.classes)]
    highs = np.column_stack([slot["high"] % 16, slot["high"] // 16]).ravel()[:5].astype(int)
    places = model.adapter.places(model.answer(rows[:8]).inputs)
    assert 256 * highs + slot["low"] == pytest.approx(places.mean(axis=0), abs=2)

    answers = learnt.answer(rows[8:])
    assert set(learnt.head.predictions(answers.fields)) == {"new"}
    assert not (answers.flags & Flag.UNKNOWN).any()
    assert (learnt.answer(cluster(model, 9, seed=8)).flags & Flag.UNKNOWN).all()
    chances = learnt.head.probabilities(answers.fields, answers.scores / model.scorer.unit)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances.argmax(axis=1) == answers.classes).all()


@pytest.mark.parametrize("names", [["a", "b", "c"], ["x" * 21], ["a\0b"]])
def test_a_class_that_no_slot_can_take_is_refused(names):
    model = of_kind("votes")
    with pytest.raises(LufeError, match="--rename"):
        taught(model, random_rows(model, len(names)), names)


@pytest.mark.parametrize("kind", ["detector", "8-bit detector"])
def test_a_detector_learns_a_state_that_saturates_and_still_flags_others(kind):
    model = of_kind(kind)
    rows = cluster(model, 40, seed=3)
    rows[:, 0] = 1e9
    learnt = taught(model, rows[:20], [None] * 20)
    assert model.answer(rows).classes.all()
    assert not learnt.answer(rows[20:]).classes.any()
    assert learnt.answer(rows * [-1, 1, 1, 1, 1]).classes.all()


def test_a_detector_learns_how_much_a_state_varies():
    model = of_kind("detector")
    steady, noisy = (cluster(model, 200, seed=3, spread=spread) for spread in (0.1, 2))
    model = model.replace(head=model.head.replace(saturation_alarms=False))
    assert taught(model, noisy[:20], [None] * 20).answer(noisy[20:]).classes.mean() < 0.2
    assert taught(model, steady[:20], [None] * 20).answer(noisy[20:]).classes.mean() > 0.5


def test_the_offset_is_the_sum_of_small_errors_over_five_more_than_their_number():
    model = of_kind("regressor", seed=2)
    rows = random_rows(model, 30)
    before = model.head.predictions(model.answer(rows).fields)
    errors = np.random.default_rng(0).normal(0.3, 0.2, 24)
    after = taught(model, rows[:24], before[:24] + errors).answer(rows)
    moved = model.head.predictions(after.fields) - before
    assert np.median(moved) == pytest.approx(errors.sum() / 29, abs=0.03)


def test_scattered_references_widen_the_interval_and_the_machine_becomes_known():
    model = of_kind("regressor", seed=2)
    rows = cluster(model, 40, seed=3)
    before = model.answer(rows)
    width = np.median(before.scaled_high - before.scaled_low)
    truths = model.head.in_units(before.scaled + width * np.resize([1, -1], 40))
    after = taught(model, rows, truths).answer(rows)
    assert (before.flags & Flag.UNKNOWN).all()
    assert not (after.flags & Flag.UNKNOWN).any()
    assert np.median(after.scaled_high - after.scaled_low) > 2 * width


def test_learning_that_is_changed_or_another_models_is_not_restored():
    model = of_kind("two classes")
    saved = with_everything_learnt(model).saved_learning()
    assert model.restoring(saved).classes[-2:] == ("new", "newer")
    assert of_kind("two classes", seed=2).restoring(saved) is None
    for place in range(len(saved)):
        changed = saved[:place] + bytes([saved[place] ^ 1]) + saved[place + 1 :]
        assert model.restoring(changed) is model.restoring(saved[:place]) is None


def test_a_file_cannot_hold_a_class_that_was_not_learnt():
    model = of_kind("two classes")
    for adapter in model.adapter, None:
        with pytest.raises(ValidationError, match="class"):
            model.replace(adapter=adapter, head=model.head.with_added(("new",)))

"""The trigger beside its definition, and the C beside the host."""

from itertools import pairwise

import numpy as np
import pytest

from lufe_edge.device.run.parity import verify_target
from lufe_edge.model import Flag, load, save
from tests.anomaly.models import as_detector, with_guard
from tests.events.models import FEATURES, bursts, event_model
from tests.targets.parity import PROCESSORS, checked_answers
from tests.targets.tools import require_target
from tests.window.signals import signal_of

TRIGGERS = [{}, {"before": 0, "rest": 0}, {"baseline": 5, "before": 5, "rest": 30}]


def windows_by_definition(front, recording):
    """Each event's last row, and its window, as docs/signals.md words it."""
    trigger, last_active, free_from = front.trigger, -np.inf, 0
    limits = np.array([size / 1024 or np.inf for size in trigger.thresholds])

    def rows(first, stop):
        return recording[np.arange(first, stop).clip(0, len(recording) - 1)]

    for row, sample in enumerate(recording):
        if (np.abs(sample - rows(row - trigger.baseline, row).mean(axis=0)) > limits).any():
            if row - last_active > trigger.rest and row >= free_from:
                free_from, first = row + front.window, row - trigger.before
                yield min(free_from, len(recording)) - 1, rows(first, first + front.window)
            last_active = row


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_events_are_the_windows_that_the_definition_gives(trigger):
    front, (values, starts) = event_model(**trigger).front, bursts(2000, wild=0)
    values = np.rint(values * 1024).clip(-8000, 8000) / 1024
    expected = [
        (first + row, window)
        for first, stop in pairwise([0, *np.flatnonzero(starts), len(values)])
        for row, window in windows_by_definition(front, values[first:stop])
    ]
    found, plain = front.windows(values, starts), signal_of(FEATURES, 20, 20, exponent=10)
    assert len(expected) > 15
    assert found.rows.tolist() == [row for row, _ in expected]
    assert np.array_equal(
        found.features, plain.windows(np.vstack([w for _, w in expected])).features
    )


def test_a_sensor_may_rest_at_any_level_and_drift():
    drifting = np.linspace([5, -3, 0], [-5, 3, 6], 500)
    assert len(event_model().answer(drifting)) == 0
    assert len(event_model().answer(drifting[:0])) == 0


def test_completing_a_short_event_adds_no_gap():
    values = np.array([[0, 0, 0], [3, 0, 0], [0, np.nan, 0]])
    answers = event_model().answer(values)
    assert answers.rows.tolist() == [2]
    assert not answers.flags[0] & Flag.MISSING


@pytest.mark.slow
@pytest.mark.parametrize("trigger", TRIGGERS)
def test_a_restart_at_the_first_needed_row_changes_no_later_answer(trigger):
    front, (values, _) = event_model(**trigger).front, bursts(600, seed=1)
    whole, firsts = front.windows(values), set()
    for taken in range(0, 560, 9):
        firsts.add(first := front.first_needed(values[:taken]))
        again = front.windows(values[first:])
        later, later_again = whole.rows >= taken, again.rows + first >= taken
        assert np.array_equal(again.rows[later_again] + first, whole.rows[later])
        assert np.array_equal(again.features[later_again], whole.features[later])
        assert np.array_equal(again.flags[later_again], whole.flags[later])
    assert len(firsts) > 2


def test_the_file_keeps_the_trigger_and_the_hash_covers_it(tmp_path):
    save(model := event_model(), tmp_path / "model.json")
    assert load(tmp_path / "model.json").front.trigger == model.front.trigger
    assert event_model(rest=7).hash != model.hash


def test_a_channel_that_only_triggers_stays_an_input():
    kept = event_model().front.keeping([0])
    assert (kept.channels, kept.trigger.thresholds) == (("c0", "c2"), (1024, 1024))


@pytest.mark.slow
@pytest.mark.parametrize("target", PROCESSORS)
def test_the_c_answers_as_the_host_does(target):
    answers = checked_answers(target, with_guard(event_model()), *bursts(700, seed=2))
    assert len(answers) > 5
    assert np.bitwise_or.reduce(answers.flags) & 7 == 7
    assert (answers.flags & Flag.UNKNOWN).any()


@pytest.mark.slow
@pytest.mark.parametrize("trigger", TRIGGERS[1:])
def test_so_does_each_call_of_a_detector_with_another_trigger_and_no_held_gaps(trigger):
    require_target("native")
    model = as_detector(event_model(gaps=(), **trigger))
    verdict = verify_target("native", model, *bursts(700, seed=2))
    assert verdict.mismatches == {}
    assert len(verdict.device) > 5

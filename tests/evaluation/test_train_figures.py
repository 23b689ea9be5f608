"""What `train` reports of logs on which a random split would flatter."""

import logging
import re

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from tests.evaluation import coverage, logs
from tests.evaluation.coverage import frame

QUICK = {"effort": "quick", "centres": 32, "k": 8, "selector": "anova", "learner": "softmax"}
QUICK |= {"no_unknown": True}
LINEAR = {"effort": "quick", "kernel": "linear", "k": 2, "learner": "softmax"}


def train(caplog, data, **options):
    """The model, the accuracy that it reports, and all that was said."""
    caplog.clear()
    with caplog.at_level(logging.INFO):
        model = lufe_edge.train(data, **options)
    said = " ".join(f"{caplog.text} {model.summary()}".split())
    return model, model._model.training["accuracy"], said


def as_frame(table, **more):
    return frame(table.values, table.labels, **more)


@pytest.mark.slow
def test_drifting_noise_scores_about_chance_unless_shuffled(caplog):
    log = as_frame(logs.drifting(np.random.default_rng(0), 800, 50), timestamp=range(800))
    _, accuracy, said = train(caplog, log, **QUICK)
    assert accuracy < 0.7
    assert "Split by time" in said
    _, flattered, said = train(caplog, log, shuffled=True, **QUICK)
    assert flattered > 0.85
    assert "as --shuffled asks" in said


@pytest.mark.slow
def test_repeated_noise_scores_about_chance(caplog):
    _, accuracy, said = train(caplog, as_frame(logs.repeated(np.random.default_rng(0))[0]), **QUICK)
    assert accuracy < 0.7
    assert "240 of the 300 rows repeat another" in said


@pytest.mark.slow
def test_nine_rows_of_noise_score_as_nine_rows(caplog):
    random = np.random.default_rng(0)
    which = random.permutation(63) % 9
    log = frame(random.normal(size=(9, 5))[which], which % 3)
    model, _, said = train(caplog, log, **LINEAR)
    assert "9 distinct rows" in said
    assert model._model.training["interval"][0] < 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize(("task", "window"), [("classify", 8), ("regress", None), ("anomaly", 8)])
def test_a_test_file_of_one_person_gets_the_interval_of_evaluate(task, window):
    def log(seed, people):
        random = np.random.default_rng(seed)
        faulty = np.arange(240 * people) // 40 % 2
        values = logs.wander(random, len(faulty), 2, 0.6) + 1.5 * faulty[:, None]
        truth = values[:, 0] + random.normal(size=len(faulty))
        label = truth if task == "regress" else np.array(["normal", "fault"])[faulty]
        subject = [f"p{seed}{row // 240}" for row in range(len(faulty))]
        return pd.DataFrame(values, columns=["a", "b"]).assign(subject=subject, label=label)

    test, flags = log(1, 1), {} if task == "anomaly" else {"kernel": "linear"}
    model = lufe_edge.train(
        log(0, 3),
        "label",
        groups="subject",
        test=test,
        task=task,
        window=window,
        k=2,
        effort="quick",
        **flags,
    )
    evaluated = " ".join(model._findings(test, None, {}).sentences)
    intervals = re.findall(r"-?[\d.]+%? to -?[\d.]+%?", evaluated)
    assert intervals
    for interval in intervals:
        assert interval.replace("%", "") in " ".join(model.summary().split())


@pytest.mark.slow
def test_rows_that_are_tested_again_do_not_vouch_for_eight_bits():
    """Two deals of 500 rows give 1,000 answers, and it takes over 900 rows to be sure."""
    log = as_frame(logs.independent(np.random.default_rng(0), 500, apart=12))
    model = lufe_edge.train(
        log, test=log[:50], k=1, kernel="linear", selector="anova", learner="softmax"
    )
    assert model._model.bits == 16


def test_a_test_file_that_repeats_training_rows_is_called_out(caplog):
    log = as_frame(logs.independent(np.random.default_rng(0), 100))
    _, _, said = train(caplog, log, test=log[:30], effort="quick", kernel="linear", k=1)
    assert "30 of the 30 rows" in said


@pytest.mark.slow
@pytest.mark.parametrize("drifts", [True, False])
def test_a_model_that_rests_on_a_drifting_input_is_warned_of(caplog, drifts):
    random, labels = np.random.default_rng(0), np.arange(240) // 80
    warmth = np.linspace(20, 23, 240) if drifts else 20.0 + labels
    log = pd.DataFrame({"temp": random.normal(warmth, 0.1), "gas": random.normal(size=240)})
    model, _, said = train(caplog, log.assign(label=labels), **LINEAR | {"k": 1})
    assert model.inputs == ["temp"]
    assert ("rests on 'temp', which drifts slowly" in said) == drifts


@pytest.mark.slow
def test_the_interval_covers_the_true_accuracy():
    """benchmarks/intervals.py makes many more draws."""
    noise = [coverage.draw(kind, 0, k=4, kernel="linear") for kind in coverage.NOISE]
    signal = [coverage.draw(coverage.independent, seed, k=2, kernel="linear") for seed in range(4)]
    assert sum(not each.covered for each in noise + signal) <= 1
    assert max(each.widening for each in signal) <= 1.5

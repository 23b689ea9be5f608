"""`model_smooth` beside its definition, and the host beside both."""

from collections import Counter

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.data import read_inputs
from lufe_edge.device.heads import interface_of
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import save
from lufe_edge.model.smoothing import smoothed
from tests.anomaly.models import as_detector
from tests.events.models import event_model
from tests.models import random_model, random_samples, random_signal_model
from tests.regression.models import as_regressor
from tests.support import lufe
from tests.targets.tools import require_target

CLASSIFIER = random_signal_model(window=20, hop=5)
RNG = np.random.default_rng(0)
FIELDS = {"classes": RNG.integers(3, size=250), "confidence": RNG.choice([0, 40, 81, 100], 250)}
FIELDS |= {"distance": RNG.integers(6, size=250), "scaled": RNG.integers(-4, 4, 250) * 10**8}
STARTS = RNG.uniform(size=250) < 0.04


def recent(count):
    first = 0
    for place, is_start in enumerate(STARTS):
        first = place if is_start else first
        yield np.arange(max(first, place - count + 1), place + 1)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_classifier_gives_the_latest_answer_of_the_class_with_most_confidence(count):
    for places, chosen in zip(
        recent(count), smoothed(CLASSIFIER, FIELDS, STARTS, count), strict=True
    ):
        votes = Counter()
        for place in places:
            votes[FIELDS["classes"][place]] += FIELDS["confidence"][place] + 1
        assert chosen == max(
            p for p in places if votes[FIELDS["classes"][p]] == max(votes.values())
        )


def test_a_regressor_gives_a_median():
    chosen = smoothed(as_regressor(CLASSIFIER), FIELDS, STARTS, 5)
    for places, value in zip(recent(5), FIELDS["scaled"][chosen], strict=True):
        ranked = np.sort(FIELDS["scaled"][places])
        assert value in (ranked[len(places) // 2], ranked[(len(places) - 1) // 2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "members", "target"),
    [
        (lambda model: model, {"label": "classes", "confidence": "confidence"}, "uno"),
        (as_detector, {"distance": "distance"}, "native"),
        (as_regressor, {"scaled": "scaled"}, "cortex-m0"),
    ],
)
def test_the_c_chooses_the_same_answers(make, members, target):
    """Each answer carries its own number in place of its flags."""
    require_target(target)
    model = make(CLASSIFIER)
    result = interface_of(model).result_type
    prelude = f"""#include "model.h"
        static {result} answers[4];
        static model_smoother_t smoother = MODEL_SMOOTHER(answers);"""
    values = "".join(f", .{member} = row[{place}]" for place, member in enumerate(members, 1))
    call = f"model_smooth(&smoother, ({result}){{.flags = row[0]{values}}}).flags"
    rows = np.int32([np.arange(250), *(FIELDS[name] for name in members.values())]).T
    with bench(target, c_sources(model)) as compiled:
        found = compiled.measure(
            Job(call, prelude, "model_smoother_reset(&smoother)"), rows, STARTS
        )
    assert np.array_equal(found.values, smoothed(model, FIELDS, STARTS, 4))


@pytest.mark.parametrize("model", [random_model(), event_model()])
def test_only_a_continuous_signal_is_smoothed(model):
    with pytest.raises(LufeError, match="for a continuous signal"):
        smoothed(model, FIELDS, STARTS, 3)


@pytest.fixture
def log(tmp_path):
    samples = random_samples(600, len(CLASSIFIER.inputs)).round(3)
    labels = np.repeat(np.resize(CLASSIFIER.classes, 6), 100)
    lines = [[*CLASSIFIER.inputs, "label"], *np.column_stack([samples, labels])]
    (path := tmp_path / "log.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    return path


def test_a_change_of_label_does_not_reset_what_a_device_could_not_know_to(log):
    table = read_inputs(log, CLASSIFIER)
    plain, steady = (Answered.of(CLASSIFIER, table, smooth=count).fields for count in (1, 9))
    never, at_labels = (
        plain["classes"][smoothed(CLASSIFIER, plain, starts, 9)]
        for starts in (np.zeros(6 * 17, bool), np.arange(6 * 17) % 17 == 0)
    )
    assert np.array_equal(steady["classes"], never)
    assert not np.array_equal(never, at_labels)


@pytest.mark.slow
def test_the_commands_show_the_effect(log, tmp_path):
    save(CLASSIFIER, model := tmp_path / "model.json")
    plain, steady = (
        np.array(
            [line.split(",")[0] for line in lufe("predict", model, log, *flags).stdout.split("\n")]
        )
        for flags in ([], ["--smooth", 9])
    )
    assert len(plain) == len(steady)
    assert (steady[1:] != steady[:-1]).sum() < (plain[1:] != plain[:-1]).sum()
    assert "smoothed over 9" in lufe("evaluate", model, log, "--smooth", 9).stdout

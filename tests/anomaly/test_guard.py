"""The guard that flags what a classifier never saw as `unknown`."""

import pytest

import lufe_edge
from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape, model_bound
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.running import plain_job
from lufe_edge.model import Flag
from tests.anomaly.logs import motion
from tests.anomaly.models import with_guard
from tests.anomaly.test_device import mixed_rows
from tests.models import random_model, random_signal_model
from tests.targets.parity import checked_answers
from tests.targets.tools import require_target
from tests.training.tables import blobs

QUICK = {"effort": "quick", "k": 2, "kernel": "linear", "selector": "forward", "learner": "softmax"}


def unknown(model, data):
    return model.answers(data)["flags"].str.contains("unknown").mean()


@pytest.fixture(scope="module")
def classifier():
    return lufe_edge.train(*blobs(rows=600, features=4, apart=8), **QUICK)


def test_it_flags_the_gap_between_the_classes_and_little_else(classifier):
    X, _ = blobs(rows=2000, features=4, apart=8, seed=1)
    between, _ = blobs(rows=200, features=4, apart=0, seed=2)
    assert unknown(classifier, X) < 0.02
    assert unknown(classifier, between) > 0.9


def test_no_unknown_changes_nothing_but_the_flag(classifier):
    bare = lufe_edge.train(*blobs(rows=600, features=4, apart=8), no_unknown=True, **QUICK)
    between, _ = blobs(rows=200, features=4, apart=0, seed=2)
    assert unknown(bare, between) == 0
    columns = ["label", "confidence"]
    assert bare.answers(between)[columns].equals(classifier.answers(between)[columns])


def test_a_budget_with_no_room_drops_it_aloud(classifier, caplog):
    flash = model_bound(Shape.of(classifier._model.replace(guard=None)), find_board("uno")).flash
    tight = lufe_edge.train(*blobs(rows=600, features=4, apart=8), max_flash=flash, **QUICK)
    assert tight._model.guard is None
    assert "no room for a guard" in caplog.text


@pytest.mark.slow
def test_a_dead_or_rescaled_sensor_is_unknown():
    model = lufe_edge.train(motion(30, seed=0), window=64, test=motion(3, seed=2), **QUICK)
    later, axes = motion(90, seed=1), ["ax", "ay", "az"]
    still = later[later.label == "still"]
    assert unknown(model, later) <= 0.1
    assert unknown(model, later.assign(**(later[axes] + 0.2))) <= 0.1  # tilted by a degree
    assert unknown(model, later.assign(**{axis: later[axis] / 9.8 for axis in axes})) > 0.9
    assert unknown(model, still.assign(**dict.fromkeys(axes, 0.0))) == 1
    assert unknown(model, still.assign(**still[axes].mean())) == 1  # stuck at a likely reading


@pytest.mark.slow
@pytest.mark.parametrize(("target", "bits"), [("mega", 8), ("uno", 16), ("cortex-m4", 8)])
def test_the_flag_matches_on_the_chips_with_tuned_paths(target, bits):
    """The event front's test has a guard on every processor."""
    model = with_guard(random_signal_model(window=16, hop=8, bits=bits))
    answers = checked_answers(target, model, mixed_rows(model, 200))
    assert set(answers.flags & Flag.UNKNOWN) == {0, Flag.UNKNOWN}


@pytest.mark.slow
def test_model_predict_pays_nothing_for_it():
    require_target("uno")
    bare = random_model(k=8)
    rows = mixed_rows(bare, 20)
    found = []
    for model in bare, with_guard(bare):
        with bench("uno", c_sources(model)) as compiled:
            run = compiled.measure(plain_job(model), rows)
        found.append((run.flash_bytes, run.ram_bytes, run.counts.tolist()))
    assert found[0] == found[1]

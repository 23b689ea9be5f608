"""Anomaly detectors and guards: the arithmetic against scipy, and the C against the arithmetic."""

import subprocess

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.native import connect_native
from lufe_edge.model import load, save
from lufe_edge.model.scorers.base import largest
from tests.anomaly.models import as_detector
from tests.codegen.test_runtime import AWKWARD, build, export
from tests.models import extreme_rows, random_model, random_rows, random_signal_model
from tests.support import SANITISED, slow_after
from tests.targets.parity import PROCESSORS, checked_answers
from tests.targets.tools import require_target


def mixed_rows(model, n=100):
    return np.vstack([random_rows(model, n, seed=1), extreme_rows(model, n)])


def test_the_distance_follows_its_definition():
    model = as_detector(random_model(k=9), centres=7)
    rows = random_rows(model, 300, seed=1)
    scaled, centres = model.floating.scaling.apply(rows), model.floating.scorer.centres
    exact = cdist(scaled, centres, "cityblock") + 4 * cdist(scaled, centres, "chebyshev")
    furthest = np.abs(scaled - centres[exact.argmin(axis=1)]).argmax(axis=1)

    answers = model.answer(rows)

    assert answers.distance / model.scorer.unit == pytest.approx(exact.min(axis=1), abs=0.01)
    assert np.mean(answers.furthest == furthest) > 0.99
    assert np.array_equal(answers.classes, answers.distance > model.head.threshold)
    assert np.array_equal(model.answer(rows, use_float=True).furthest, furthest)


def test_a_detector_survives_saving(tmp_path):
    model = as_detector(random_model())
    save(model, tmp_path / "model.json")
    assert load(tmp_path / "model.json").model_dump() == model.model_dump()
    assert model.replace(head=model.head.replace(normal=["ok"])).hash == model.hash
    assert model.replace(head=model.head.replace(threshold=1)).hash != model.hash


@pytest.mark.parametrize("target", slow_after(1, PROCESSORS))
def test_a_detector_matches_on_every_processor(target):
    model = as_detector(random_model(k=7, bits=8 if target in ("native", "cortex-m4") else 16))
    answers = checked_answers(target, model, mixed_rows(model))
    assert set(answers.classes) == {0, 1}
    assert len(set(answers.furthest)) > 3


@pytest.mark.slow
@pytest.mark.parametrize("bits", [8, 16])
def test_nothing_overflows_on_extreme_rows(bits):
    model = as_detector(random_model(k=300, bits=bits))
    checked_answers("native", model, mixed_rows(model), flags=SANITISED)


@pytest.mark.slow
def test_a_signal_detector_answers_on_the_wire():
    model = as_detector(random_signal_model(window=16, hop=8))
    rows = mixed_rows(model, 200)
    with connect_native(model) as device:
        answers = device.answer(rows)
    expected = model.answer(rows)
    assert set(expected.classes) == {0, 1}
    for name in (*expected.fields, "rows", "scores"):
        assert np.array_equal(getattr(answers, name), getattr(expected, name))


def test_names_and_n_of_m_in_c(tmp_path):
    export(tmp_path, as_detector(random_model(k=10, names=AWKWARD)))
    alarms = np.random.default_rng(0).integers(0, 2, 80)
    main = tmp_path / "main.txt"
    main.write_text(
        r"""
        #include <stdio.h>
        #include "model.h"
        int main(void) {
            char name[MODEL_FEATURE_NAME_SIZE], label[MODEL_LABEL_SIZE];
            uint32_t recent = 0, longest = 0;
            for (int i = -1; i < 11; i++) printf("%s|", model_feature_name(i, name));
            for (int i = 0; i < 3; i++) printf("%s|", model_label(i, label));
            for (const char *alarm = "ALARMS"; *alarm; alarm++) {
                const lufe_anomaly_t result = {0, 0, *alarm == '1', 0};
                printf("%d", model_persists(&recent, result, 3, 5));
                printf("%d", model_persists(&longest, result, 17, 32));
            }
        }
        """.replace("ALARMS", "".join(map(str, alarms)))
    )
    printed = subprocess.check_output([build(tmp_path, main, "-xc", *SANITISED)]).decode()
    *names, votes = printed.split("|")
    assert names == ["", *AWKWARD, "", "normal", "anomaly", ""]
    for start, (n, m) in enumerate([(3, 5), (17, 32)]):
        expected = np.convolve(alarms, np.ones(m))[: len(alarms)] >= n
        assert [vote == "1" for vote in votes[start::2]] == expected.tolist()


# The AVR's assembly for centres gives the host's bits, at each length where its loops change.


PRELUDE = """
#include "model.h"
static int scored(const model_input_t *q)
{
    int32_t scores[2];
    model_scores_q(q, 0, 2, scores);
    port_write(scores, sizeof scores);
    return 0;
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "bits", "place_bits", "level"),
    [
        (1, 8, 8, "-Os"),
        (7, 16, 8, "-Og"),
        (253, 8, 8, "-O2"),
        (255, 16, 8, "-Os"),
        (515, 16, 16, "-Os"),
    ],
)
def test_the_scores_are_the_hosts(k, bits, place_bits, level):
    require_target("mega")
    rng, top = np.random.default_rng(k), largest(bits)
    model = as_detector(random_model(k=k, bits=bits))
    varied = model.scorer.replace(
        place_bits=place_bits,
        scale=rng.integers(2**16, size=k),
        centres=rng.integers(2**place_bits, size=(3, k)),
    )
    furthest = varied.replace(scale=np.full(k, 2**16 - 1), centres=np.zeros((1, k), int))
    inputs = np.vstack([rng.integers(-top, top + 1, (30, k)), [[top] * k, [-top] * k]])
    for scorer in varied, furthest:
        with bench("mega", c_sources(model.replace(scorer=scorer)), [level]) as compiled:
            job = Job("scored(row)", PRELUDE, extra_words=2)
            found = compiled.measure(job, inputs.astype(f"int{bits}"))
        assert np.array_equal(found.extra, scorer.scores(inputs))

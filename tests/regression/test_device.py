"""A regressor's arithmetic against exact fractions, and the C against the arithmetic."""

import re
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.packages import export
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.native import build_native, connect_native
from lufe_edge.device.run.parity import verify_target
from lufe_edge.model import load, save
from lufe_edge.model.conversion import expand
from lufe_edge.model.heads.value import MAX_DECIMALS, MAX_GAIN, MAX_LEVEL, MIN_DECIMALS, Spread
from tests.anomaly.models import with_guard
from tests.anomaly.test_device import mixed_rows
from tests.codegen.test_packages import C99, printed_on_an_uno
from tests.link.test_text_mode import typed
from tests.models import random_model, random_rows, random_signal_model
from tests.regression.models import as_regressor
from tests.support import SANITISED, STRICT
from tests.targets.parity import PROCESSORS, checked_answers
from tests.targets.tools import require_target

EVERY_SIZE = np.array([0, *(2**n + d for n in range(31) for d in (-1, 0, 1)), 2**31 - 1])


def widest(model, **changes):
    """With every constant of the head at its limit."""
    limits = {"gain": MAX_GAIN, "offset": MAX_LEVEL, "lowest": -(2**30), "highest": 2**30}
    spread = Spread(least=1, gain=MAX_GAIN)
    return model.replace(head=model.head.replace(**limits | {"spread": spread} | changes))


@pytest.mark.parametrize("knee_bits", [0, 11])
def test_the_value_and_its_interval_follow_their_definition(knee_bits):
    model = as_regressor(random_model(centres=7), knee_bits=knee_bits)
    rows, twin = random_rows(model, 300), model.floating.scorer
    scaled = model.floating.scaling.apply(rows)
    terms = np.hstack([np.exp(-cdist(scaled, twin.centres, "sqeuclidean")), scaled])
    middle, error = (terms @ twin.weights.T + twin.biases).T

    cells = model.head.cells(model.answer(rows).fields)

    for name, side in ("value", 0), ("low", -2), ("high", 2):
        level = np.minimum(9000, 500 + 3000 * (middle + side * error.clip(min=0.1)))
        exact = (expand(level / 2**knee_bits) * 2**knee_bits if knee_bits else level) / 100
        assert cells[name] == pytest.approx(exact, abs=0.05, rel=0.002)
    assert np.ptp(np.subtract(cells["high"], cells["low"])) > 1


@pytest.mark.parametrize("decimals", [MIN_DECIMALS, -3, 0, 2, 7, MAX_DECIMALS])
def test_the_float_is_the_scaled_integer_to_its_last_place(decimals):
    head = widest(as_regressor(random_model()), decimals=decimals, offset=0, shift=3).head
    sizes = np.append(EVERY_SIZE, np.random.default_rng(0).integers(0, 10**6, 300))
    scores = np.append(sizes, -sizes)
    fields = head.answer(np.column_stack([scores, 0 * scores]), 0 * scores)
    floats = fields["value"].astype(np.int32).view(np.float32)
    assert {0, 1, -1, MAX_LEVEL - 1} <= set(fields["scaled"].tolist())
    for scaled, value in zip(fields["scaled"].tolist(), floats, strict=True):
        error = Fraction(float(value)) - scaled / Fraction(10) ** decimals
        assert abs(error) <= 0.52 * float(np.spacing(abs(value)))


def test_a_regressor_survives_saving_and_one_that_could_overflow_is_refused(tmp_path):
    model = as_regressor(random_model(centres=3), knee_bits=11)
    save(model, tmp_path / "model.json")
    assert load(tmp_path / "model.json").model_dump() == model.model_dump()
    assert model.replace(head=model.head.replace(tolerance=0)).hash == model.hash
    assert model.replace(head=model.head.replace(decimals=3)).hash != model.hash
    with pytest.raises(ValueError, match="a value can overflow"):
        model.head.replace(highest=21 << 11)
    with pytest.raises(ValueError, match="a score can overflow"):
        model.scorer.replace(weights=np.tile([0] * 3 + [11_000] * 6, (2, 1)))


@pytest.mark.slow
@pytest.mark.parametrize("target", PROCESSORS)
def test_a_regressor_matches_on_every_processor(target):
    n = PROCESSORS.index(target)
    model = random_model(k=7, centres=5 * (n != 3), bits=8 if n == 2 else 16)
    model = as_regressor(model, knee_bits=11 * (n % 2), interval=n != 0)
    rows = mixed_rows(model, 60)
    answers = checked_answers(target, model, rows)
    assert answers.scaled.min() < 0 < answers.scaled.max()
    if target == "uno":  # whose int is too small for a value, so its other calls are checked too
        assert verify_target(target, model, rows, np.arange(len(rows)) == 0).mismatches == {}


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno"])
@pytest.mark.parametrize(
    "changes",
    [
        {"shift": 0, "decimals": MIN_DECIMALS},
        {"shift": 9, "offset": -MAX_LEVEL, "decimals": MAX_DECIMALS},
        {"shift": 2, "offset": 0, "knee_bits": 24, "lowest": 1 - 2**27, "highest": 2**27 - 1},
    ],
)
def test_no_input_overflows_the_scorer_or_the_head(target, changes):
    """The inputs are made up, and go beyond any that the conversion would give."""
    require_target(target)
    model = widest(as_regressor(random_model(k=3, centres=2)), **changes)
    rng = np.random.default_rng(0)
    inputs = rng.choice([-32768, 32767], (300, 3)) >> rng.integers(0, 16, (300, 1))
    expected = model.head.answer(model.scorer.scores(inputs), np.zeros(300, int))
    call = "r = model_estimate_q(row), port_write(&r, 24), 0"
    job = Job(call, '#include "model.h"\nstatic lufe_estimate_t r;', extra_words=6)
    with bench(target, c_sources(model), SANITISED if target == "native" else ()) as compiled:
        found = compiled.measure(job, inputs.astype(np.int16)).extra
    assert np.array_equal(found.T, list(expected.values())[:6])


def test_whole_readings_give_the_scaled_integer():
    model = as_regressor(random_model(centres=4, curved=False))
    readings = random_rows(model, 50).round().astype(np.int32)
    with bench("native", c_sources(model)) as compiled:
        found = compiled.measure(Job("model_predict_scaled(row)"), readings).values
    assert np.array_equal(found, model.answer(readings.astype(float)).scaled)


@pytest.mark.slow
def test_a_signal_regressor_answers_on_the_wire():
    model = as_regressor(random_signal_model(window=16, hop=8, statistics=["mean", "max"]))
    rows = mixed_rows(model, 200)
    with connect_native(model) as device:
        answers = device.answer(rows)
    expected = model.answer(rows)
    assert len(set(expected.scaled)) > 20
    for name in (*expected.fields, "rows", "scores"):
        assert np.array_equal(getattr(answers, name), getattr(expected, name))


@pytest.mark.slow
@pytest.mark.parametrize("decimals", [-2, 3, 6])
def test_a_typed_line_gets_the_numbers_that_predict_prints(tmp_path, decimals):
    model = as_regressor(random_model(), decimals=decimals)
    model = model.replace(head=model.head.replace(lowest=0 if decimals < 0 else -(10**6)))
    rows = random_rows(model, 100)
    program = build_native(model, tmp_path, [*STRICT, "-O0"])
    lines = subprocess.check_output([program], input=typed(rows)).decode().split()
    cells = model.head.cells(model.answer(rows).fields)
    assert min(cells["low"]) <= 0
    assert lines == [
        ",".join(f"{number:.{max(0, decimals)}f}" for number in row)
        for row in zip(*cells.values(), strict=True)
    ]


@pytest.mark.slow
def test_every_part_compiles_together_on_avr():
    """Their headers share one name space, and this has the most of them."""
    model = with_guard(as_regressor(random_signal_model(centres=2), knee_bits=11))
    checked_answers("uno", model, random_rows(model, 40), flags=["-Werror"])


# The examples that `export` writes for a regressor.


MODEL = as_regressor(random_model(k=3, centres=2)).replace(label_column="*/ #error")
EXPECTED = [each[0] for each in MODEL.head.cells(MODEL.answer(np.zeros((1, 3))).fields).values()]


def numbers_in(line):
    return list(map(float, re.match(r"(\S+), from (\S+) to (\S+)", line).groups()))


@pytest.mark.slow
def test_the_sketch_prints_the_value_and_its_interval_on_a_simulated_uno(tmp_path):
    export(MODEL, folder := tmp_path / "library", "level", "arduino")
    (line,) = printed_on_an_uno(folder / "examples" / "ReadSensors", [folder], tmp_path / "build")
    assert numbers_in(line) == EXPECTED


def test_the_esp_idf_example_prints_them_on_the_host(tmp_path):
    export(MODEL, folder := tmp_path / "component", "level", "esp-idf")
    (start := tmp_path / "start.c").write_text("void app_main(void); int main(void) {app_main();}")
    sources = [start, *folder.glob("examples/*/main/main.c"), *folder.glob("src/*.c")]
    app = tmp_path / "app"
    subprocess.run(["cc", *STRICT, f"-I{folder / 'src'}", *C99, *sources, "-o", app], check=True)
    with subprocess.Popen([app], stdout=subprocess.PIPE, text=True) as running:
        line = running.stdout.readline()
        running.kill()
    assert numbers_in(line) == EXPECTED

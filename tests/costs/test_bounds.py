"""No build passes its bounds. benchmarks/bounds.py makes the same check on many more models."""

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.tables import total_size
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.cost import probing_rows
from lufe_edge.device.run.targets import find_target
from tests.anomaly.models import with_guard
from tests.codegen.test_conversion import (
    floats_of_every_exponent,
    integers_of_every_length,
    model_with,
)
from tests.costs.checking import firmware_ratios, ratios
from tests.costs.varied import VARIED, varied_model
from tests.models import random_model, random_signal_model
from tests.targets.tools import require_arduino, require_target

# One of each family. The Mega's longer return addresses make it the dearest AVR.
TARGETS = ["mega", "cortex-m0", "cortex-m4"]

pytestmark = pytest.mark.slow


def passed(found):
    return {measure: ratio for measure, ratio in found.items() if ratio < 1}


@pytest.mark.parametrize("target", [*TARGETS, "esp32"])
@pytest.mark.parametrize("kind", VARIED)
def test_no_kind_of_model_passes_its_bounds(kind, target):
    require_target(target)
    for seed in range(2 if target == "mega" else 1):
        assert passed(ratios(varied_model(kind, seed), target)) == {}


@pytest.mark.parametrize(
    "shape",
    [
        {"k": 16, "n_classes": 6},
        {"k": 30, "n_classes": 2, "bits": 8},
        {"k": 16, "n_classes": 6, "centres": 32, "bits": 8},
        {"k": 8, "n_classes": 19, "centres": 128, "decision": "largest"},
    ],
)
def test_on_the_uno_the_bounds_are_close(shape):
    require_target("uno")
    found = ratios(random_model(99, **shape), "uno")
    assert passed(found) == {}
    assert max(found["flash"], found["time"]) <= 1.25


def test_a_guard_on_a_lone_score_is_within_its_bounds():
    """Its frame is too deep for an AVR's short addressing, and no winner's code is counted."""
    require_target("uno")
    assert passed(ratios(with_guard(random_model(k=31, n_classes=2, bits=8), 3), "uno")) == {}


def test_an_event_model_of_many_channels_and_sums_is_within_its_bounds():
    """Its stores lie behind the trigger's ring, too far for an AVR's short addressing."""
    require_target("uno")
    found = ratios(varied_model("events", 2019), "uno")
    assert passed(found) == {}
    assert found["flash"] <= 1.1


def test_slower_kernels_are_caught():
    require_target("uno")
    assert "time" in passed(ratios(random_model(), "uno", ["-DLUFE_PORTABLE"]))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("shape", [{"n_classes": 9}, {"n_classes": 9, "decision": "largest"}])
def test_the_slowest_confidence_is_within_its_bounds(target, shape):
    require_target(target)
    model = random_model(k=3, **shape)
    model = model.replace(
        head=model.head.replace(calibration=model.head.calibration.replace(shift=24))
    )
    with bench(target, c_sources(model)) as compiled:
        found = compiled.measure(Job("model_classify(row, NULL).label"), probing_rows(model))
    bound = Shape.of(model).bound(find_target(target).cpu)
    assert found.flash_bytes <= bound.code + Shape.of(model).table_bytes
    assert found.ram_bytes <= bound.stack
    assert found.counts.max() <= bound.time


@pytest.mark.parametrize(
    ("target", "exponent", "curved"),
    [
        ("mega", -97, 0),
        ("mega", 23, 0),
        ("mega", -16, 1),
        ("mega", 120, 1),
        ("cortex-m0", -16, 1),
        ("cortex-m4", -16, 0),
    ],
)
def test_every_path_of_the_conversion_is_within_its_bounds(target, exponent, curved):
    """All inputs go the same way at once, so a quick one cannot hide a slow one."""
    require_target(target)
    model = model_with(16, exponent=[exponent], curved=[curved], offset=[2**29] + [30000] * 15)
    shape, cpu = Shape.of(model).conversion, find_target(target).cpu
    prelude = '#include "model.h"\nstatic model_input_t q[MODEL_N_INPUTS];'
    integers = integers_of_every_length().astype(np.int32)
    with bench(target, c_sources(model)) as compiled:
        for call, values, bound in [
            ("model_convert", floats_of_every_exponent()[::4], shape.from_floats(cpu)),
            ("model_convert_int", integers, shape.from_integers(cpu)),
        ]:
            found = compiled.measure(Job(f"{call}(row, q)", prelude), values.repeat(16, axis=1))
            assert found.counts.max() <= bound.time, call
            assert found.flash_bytes <= bound.code + total_size(shape.tables), call


def test_the_firmware_is_within_its_bounds(tmp_path, monkeypatch):
    require_arduino()
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    model = random_signal_model(statistics=["mean", "max"])
    assert passed(firmware_ratios(model, find_board("uno"))) == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "kind", "seed"),
    [
        pytest.param("cortex-m0", "anomaly", 3133, id="a replay of many cheap features"),
        pytest.param("uno", "window", 5100, id="a replay of more tracks than features"),
        pytest.param("uno", "window", 6032, id="a replay of many kurtoses"),
        pytest.param("uno", "anomaly", 5216, id="kurtoses that share their totals"),
    ],
)
def test_a_rare_window_is_within_its_bounds(target, kind, seed):
    require_target(target)
    assert passed(ratios(varied_model(kind, seed), target)) == {}

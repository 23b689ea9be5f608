"""The tuned paths in simulators: equal to plain C and to Python, and no slower than they were."""

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.parity import judge
from lufe_edge.device.run.running import run_on
from tests.models import extreme_rows, random_model, random_rows, random_signal_model
from tests.targets.parity import checked_answers
from tests.targets.tools import require_target


def costs_on(target, model, rows):
    require_target(target)
    starts = np.arange(len(rows)) == 0
    run = run_on(target, model, rows, starts)
    assert judge(model, rows, starts, None, run).mismatches == {}
    return run.costs


def with_kernel(model, **changes):
    kernel = model.scorer.kernel.replace(**changes)
    return model.replace(scorer=model.scorer.replace(kernel=kernel))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["uno", "cortex-m4"])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(("k", "centres"), [(1, 0), (3, 2), (23, 19)])
def test_the_tuned_paths_agree_with_python(target, bits, k, centres):
    model = random_model(k, k=k, centres=centres, bits=bits)
    rows = np.vstack([random_rows(model, 50), extreme_rows(model, 100)])
    checked_answers(target, model, rows)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["uno", "cortex-m4"])
@pytest.mark.parametrize(("centres", "bits"), [(0, 8), (0, 16), (19, 16)])
def test_the_plain_paths_agree_too_and_are_slower(target, centres, bits):
    require_target(target)
    model = random_model(k=23, centres=centres, bits=bits)
    host = model.answer(extreme_rows(model, 60))
    call = "model_scores_q(row, 0, 2, scores), port_write(scores, sizeof scores), 0"
    job, slowest = Job(call, '#include "model.h"\nstatic int32_t scores[2];', extra_words=2), []
    for flags in [], ["-DLUFE_PORTABLE"]:
        with bench(target, c_sources(model), flags) as compiled:
            found = compiled.measure(job, host.inputs.astype(f"int{bits}"))
        assert np.array_equal(found.extra, host.scores[:, :2])
        slowest.append(found.counts.max())
    assert slowest[0] < slowest[1]


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "peak_bits"), [(255, 14), (256, 9), (65536, 13), (2**23, 14)])
def test_every_size_of_rate_on_avr(rate, peak_bits):
    model = with_kernel(random_model(k=2, centres=9, bits=8), rate=rate, peak_bits=peak_bits)
    checked_answers("uno", model, random_rows(model, 300))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["uno", "cortex-m4"])
@pytest.mark.parametrize(("window", "hop"), [(32, 2), (4096, 4096)])
def test_signals_at_full_scale(target, window, hop):
    model = random_signal_model(window=window, hop=hop, curved=True)
    time = np.arange(window)[:, None]
    shapes = [10.0 * (-1) ** (time >> level) * [1, -1, 1] for level in (0, 20)]
    checked_answers(target, model, np.vstack([*shapes, extreme_rows(model, 64)]))


# By k, centres and bits: the cycles of model_predict_q, then model_classify's flash and RAM.
UNO_CEILINGS = {
    (32, 0, 16): (1250, 1800, 110),
    (32, 0, 8): (500, 1750, 80),
    (16, 32, 16): (44 * 512, 3300, 180),
    (16, 32, 8): (24 * 512, 2750, 160),
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", UNO_CEILINGS)
def test_cycles_and_sizes_on_the_uno(shape):
    """The simulator counts exactly, so this is no timed test."""
    k, centres, bits = shape
    model = random_model(k=k, centres=centres, bits=bits, n_classes=2)
    costs = costs_on("uno", model, np.vstack([random_rows(model, 20), extreme_rows(model, 20)]))
    cycles, flash, ram = UNO_CEILINGS[shape]
    assert costs.predict_q <= cycles
    assert costs.quantize <= 110 * k
    assert costs.flash_bytes <= flash
    assert costs.ram_bytes <= ram

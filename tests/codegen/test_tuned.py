"""The tuned paths in simulators: equal to plain C and to Python, and no slower than they were."""

import numpy as np
import pytest

from lufe_edge.device.run.parity import judge
from lufe_edge.device.run.running import run_on
from tests.models import extreme_rows, random_model, random_rows, random_signal_model
from tests.targets.tools import require_target


def run_checked(target, model, rows, flags=()):
    require_target(target)
    starts = np.arange(len(rows)) == 0
    run = run_on(target, model, rows, starts, flags=flags)
    assert judge(model, rows, starts, None, run).mismatches == {}
    return run.costs


def with_kernel(model, **changes):
    kernel = model.scorer.kernel.replace(**changes)
    return model.replace(scorer=model.scorer.replace(kernel=kernel))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["uno", "cortex-m4"])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(("k", "centres"), [(1, 0), (39, 0), (3, 2), (23, 19)])
def test_tuned_and_plain_paths_agree_with_python(target, bits, k, centres):
    model = random_model(k, k=k, centres=centres, bits=bits)
    rows = np.vstack([random_rows(model, 50), extreme_rows(model, 250)])
    tuned = run_checked(target, model, rows)
    if k > 20:
        assert tuned.predict_q < run_checked(target, model, rows, ["-DLUFE_PORTABLE"]).predict_q


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "peak_bits"), [(255, 14), (256, 9), (65536, 13), (2**23, 14)])
def test_every_size_of_rate_on_avr(rate, peak_bits):
    model = with_kernel(random_model(k=2, centres=9, bits=8), rate=rate, peak_bits=peak_bits)
    run_checked("uno", model, random_rows(model, 300))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["uno", "cortex-m4", "rv32"])
@pytest.mark.parametrize(("window", "hop"), [(32, 2), (4096, 4096)])
def test_signals_at_full_scale(target, window, hop):
    model = random_signal_model(window=window, hop=hop, curved=True)
    time = np.arange(window)[:, None]
    shapes = [10.0 * (-1) ** (time >> level) * [1, -1, 1] for level in (0, 20)]
    run_checked(target, model, np.vstack([*shapes, extreme_rows(model, 64)]))


# By k, centres and bits: the cycles of model_predict_q, then model_classify's flash and RAM.
UNO_CEILINGS = {
    (32, 0, 16): (1250, 1800, 110),
    (32, 0, 8): (500, 1750, 80),
    (16, 32, 16): (44 * 512, 3300, 180),
    (16, 32, 8): (24 * 512, 2750, 160),
}


@pytest.mark.parametrize("shape", UNO_CEILINGS)
def test_cycles_and_sizes_on_the_uno(shape):
    """The simulator counts exactly, so this is no timed test."""
    k, centres, bits = shape
    model = random_model(k=k, centres=centres, bits=bits, n_classes=2)
    costs = run_checked("uno", model, np.vstack([random_rows(model, 20), extreme_rows(model, 20)]))
    cycles, flash, ram = UNO_CEILINGS[shape]
    assert costs.predict_q <= cycles
    assert costs.quantize <= 110 * k
    assert costs.flash_bytes <= flash
    assert costs.ram_bytes <= ram

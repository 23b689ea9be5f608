"""The C against the Python model, at the cost of one build."""

import numpy as np

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.running import answers_of
from tests.targets.tools import require_target

# One for each path through the C, and the ESP32's compiler. test_verify.py runs a model on every
# target, and the benchmarks run every kind of model on each.
PROCESSORS = ("native", "uno", "cortex-m4", "esp32")


def checked_answers(target, model, rows, starts=None, flags=()):
    """The device's answers, once their fields, inputs and scores are known to be the host's.

    `verify_target` builds five programs, to check and time the model's other calls too.
    """
    require_target(target)
    starts = np.arange(len(rows)) == 0 if starts is None else starts
    host, feed = model.answer(rows, starts), model.front.feed(rows, starts)
    with bench(target, c_sources(model), flags) as compiled:
        device = answers_of(compiled, model, feed.values, feed.starts)
    assert len(host)
    assert np.array_equal(feed.sources[device.rows], host.rows)
    for name in (*host.fields, "inputs", "scores"):
        assert np.array_equal(getattr(device, name), getattr(host, name)), name
    return device

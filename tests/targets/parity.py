"""The C against the Python model, at the cost of one build."""

import numpy as np

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.running import answers_of
from lufe_edge.device.run.targets import TARGETS
from tests.targets.tools import require_target

# These three compile the same paths as a Cortex-M0 or M4, and test_verify.py runs a model on each.
PROCESSORS = [name for name in TARGETS if name not in ("rp2040", "cortex-m7", "cortex-m33")]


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

"""`stream` through a faulty proxy to a simulated Uno, against `predict`.

python -m tests.link.soak MODEL DATA [ROWS]
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from lufe_edge.data import read_inputs
from lufe_edge.device.link.transport import open_serial
from lufe_edge.model import load
from tests.link.rig import Damage, Line, served, simulated
from tests.models import write_rows
from tests.support import lufe


def soak(model_path, rows, folder, resets):
    """Damages 1 byte in 1,000 each way. Returns a sentence on what happened."""
    model = load(model_path)
    data = write_rows(folder / "rows.csv", model, rows)
    least_bytes, draw = 4 * rows.size, random.Random(0)
    resets_at = [least_bytes * (n + draw.uniform(0.25, 0.75)) / resets for n in range(resets)]
    with simulated(model, folder / "build") as uno, open_serial(uno.port) as port:
        line = Line(port, Damage(0.001, 1), Damage(0.001, 2), resets_at, uno.reset)
        with served(line) as url:
            streamed = lufe("stream", model_path, data, "--port", url, "--timeout", 30)
    assert streamed.stdout == lufe("predict", model_path, data).stdout
    assert f"resets {resets}." in streamed.stderr
    assert min(line.outward.count, line.inward.count) > 0
    return (
        f"The same as predict, with {line.outward.count} of {len(line.written)} bytes damaged"
        f" going out and {line.inward.count} of {len(line.heard)} coming back. {streamed.stderr}"
    )


if __name__ == "__main__":
    path, source, count = (*sys.argv[1:], 10_000)[:3]
    values = read_inputs(source, load(Path(path))).dense()
    with tempfile.TemporaryDirectory() as scratch:
        rows = np.resize(values, (int(count), values.shape[1]))
        print(soak(Path(path), rows, Path(scratch), resets=6))

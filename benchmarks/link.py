"""The streaming rate of a simulated Uno, beside what its baud rate and its compute time allow.

    python benchmarks/link.py MODEL DATA [--baud N ...] [--rows N]

Times are the simulator's. The limit for a row is its request's time on the wire plus the model's
time. The last column leaves out the moments when the board sat idle, waiting for this computer.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.boards import find_board
from lufe_edge.data import read_inputs
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.link.client import connect
from lufe_edge.device.link.protocol import Message, MessageKind
from lufe_edge.device.run.simulator import simulate
from lufe_edge.model import Model, load

HEADER = """\
| Baud | Wire, ms | Compute, ms | Rows a second | Of the limit | Without host waits |
|---:|---:|---:|---:|---:|---:|"""


def measure(model: Model, values: Floats, baud: int) -> str:
    uno = find_board("uno")
    with tempfile.TemporaryDirectory() as folder:
        image = build_firmware(model, uno, Path(folder), baud=baud).image
        with simulate(uno, image) as board, connect(board.port, model, baud=baud) as device:
            before = board.clock()
            answers = list(device.stream([(values, np.zeros(len(values), bool))]))
            after = board.clock()
    taken = after.seconds - before.seconds
    busy = taken - (after.waiting - before.waiting)
    requests = (
        Message(MessageKind.VALUES, 0, row.tobytes()).encode(1) for row in values.astype("<f4")
    )
    wire = sum(map(len, requests)) * 10 / baud
    compute = sum(answer.seconds for answer in answers)
    rows, limit = len(values), wire + compute
    return (
        f"| {baud} | {1000 * wire / rows:.2f} | {1000 * compute / rows:.2f} | {rows / taken:.0f}"
        f" | {limit / taken:.0%} | {limit / busy:.0%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data")
    parser.add_argument("--baud", type=int, nargs="+", default=[115_200])
    parser.add_argument("--rows", type=int, default=500)
    options = parser.parse_args()
    model = load(options.model)
    values = read_inputs(options.data, model).dense()[: options.rows]
    print(HEADER)
    for baud in options.baud:
        print(measure(model, values, baud), flush=True)


if __name__ == "__main__":
    main()

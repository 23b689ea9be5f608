"""Fit the weights of lufe_edge/codegen/cost.json to measured builds, or check them on new ones.

Run `python -m benchmarks.fit_costs fit` after any change to the runtime or the firmware, and then
`check`. The models are the tests' made-up ones.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linprog, nnls

from lufe_edge.boards import Board, all_boards
from lufe_edge.codegen import c_sources, cost
from lufe_edge.codegen.shape import Shape
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.running import PREDICT, PUSH
from lufe_edge.files import write_atomically
from lufe_edge.model import Model
from lufe_edge.model.bank import STATISTICS
from lufe_edge.model.rbf import MAX_RATE
from tests.models import extreme_rows, random_model, random_rows, random_signal_model

WEIGHTS = Path(cost.__file__).with_suffix(".json")
CPUS = ("avr", "cortex-m0", "cortex-m4", "rv32", "xtensa")


@dataclass(frozen=True)
class Sample:
    shape: Shape
    flash: int
    ram: int
    time: int | None


@dataclass(frozen=True)
class Slack:
    """How far every estimate must lie above its build, so that new models stay under too."""

    flash: float  # a share
    time: float  # a share
    stack: int  # bytes


# A signal's inner loop costs up to a tenth more or less with the registers that the compiler gives
# it. Table models vary least on AVR, where their loops are in assembly.
AVR_SLACK = {"table": Slack(0.015, 0.015, 4), "signal": Slack(0.04, 0.1, 12)}
OTHER_SLACK = {"table": Slack(0.025, 0.025, 8), "signal": Slack(0.08, 0.1, 16)}


def drawn_model(seed: int) -> Model:
    """Two in five take a signal."""
    rng = np.random.default_rng(seed)

    def size(most: int) -> int:
        return int(np.exp(rng.uniform(0.7, np.log(most + 1))))

    shape: dict[str, Any] = {
        "n_classes": size(12),
        "centres": size(64) * int(rng.integers(2)),
        "bits": (8, 16)[rng.integers(2)],
        "decision": "largest" if rng.uniform() < 0.35 else "votes",
        "curved": bool(rng.integers(2)),
    }
    if seed % 5 > 1:
        model = random_model(seed, k=size(96), **shape)
        if (kernel := model.integer.kernel) is None:
            return model
        # A narrower kernel has more bytes to multiply, and longer shifts.
        kernel = kernel.replace(rate=min(MAX_RATE, kernel.rate * size(1000)))
        return model.replace(integer=model.integer.replace(kernel=kernel))
    kinds = rng.choice(list(STATISTICS), size(12), replace=False)
    window = int(rng.integers(32, 128))
    hop = max(1, window // int(rng.choice([1, 2, 2, 2, 3, 4, 16, 32])))
    statistics = rng.choice(kinds, size(24)).tolist()
    shape |= {"window": window, "hop": hop, "channels": size(12) - int(rng.integers(2))}
    return random_signal_model(seed, statistics=statistics, **shape)


def measure(model: Model, cpu: str) -> Sample:
    n = 20 if model.signal is None else model.signal.window + 2 * model.signal.hop
    rows = np.vstack([random_rows(model, n), extreme_rows(model, n)])
    # A Mega's longer return addresses make it the dearer AVR.
    with bench("mega" if cpu == "avr" else cpu, c_sources(model)) as compiled:
        found = compiled.measure(PUSH if model.signal else PREDICT, rows)
    assert found.flash_bytes is not None
    assert found.ram_bytes is not None
    time = None if found.counts is None else int(found.counts.max())
    return Sample(Shape.of(model), found.flash_bytes, found.ram_bytes, time)


def upper_fit(
    samples: Sequence[Sample],
    terms: Callable[[Shape], cost.Terms],
    counted: Callable[[Shape], int],
    measured: Sequence[float],
    share: float,
    extra: int,
) -> cost.Terms:
    """The weights that overestimate least, in proportion, and always by a share and an extra."""
    rows = [terms(sample.shape) for sample in samples]
    names = sorted({name for row in rows for name, value in row.items() if value})
    table = np.array([[row.get(name, 0) for name in names] for row in rows], dtype=float)
    totals = np.array(measured, dtype=float)
    rest = totals - [counted(sample.shape) for sample in samples]
    # Least squares finds what each term costs. Only raising those weights keeps them meaningful,
    # where a free fit would trade one against another and then fail on a new shape.
    shares = table / totals[:, None]
    least, _ = nnls(shares, rest / totals)
    solution = linprog(
        shares.sum(axis=0),
        A_ub=-table,
        b_ub=-(rest * (1 + share) + extra),
        bounds=[(weight * (1 + share), None) for weight in least],
    )
    weights = np.ceil(solution.x * 100 - 1e-6) / 100
    return {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight}


def fit_kind(samples: Sequence[Sample], slack: Slack) -> dict[str, cost.Terms]:
    flash, ram = [sample.flash for sample in samples], [sample.ram for sample in samples]
    weights = {
        "flash": upper_fit(samples, cost.code_terms, cost.table_bytes, flash, slack.flash, 12),
        "ram": upper_fit(samples, cost.stack_terms, cost.buffer_bytes, ram, 0, slack.stack),
    }
    if times := [sample.time for sample in samples if sample.time is not None]:
        weights["time"] = upper_fit(samples, cost.time_terms, lambda _: 0, times, slack.time, 0)
    return weights


def fit_cpu(cpu: str, count: int) -> dict[str, dict[str, cost.Terms]]:
    samples = [measure(drawn_model(seed), cpu) for seed in range(count)]
    return {
        kind: fit_kind([each for each in samples if each.shape.kind == kind], slack)
        for kind, slack in (AVR_SLACK if cpu == "avr" else OTHER_SLACK).items()
    }


def fit_firmware(board: Board) -> list[int]:
    """The most flash and static RAM that the core and the serial loop add to a model's own."""
    models = [
        random_model(k=9, n_classes=2),
        random_model(k=15, n_classes=4, centres=15, decision="largest"),
        random_model(k=15, n_classes=5, centres=15),
        random_signal_model(centres=7),
    ]
    extras = []
    for model in models:
        shape = Shape.of(model)
        with tempfile.TemporaryDirectory() as folder:
            build = build_firmware(model, board, Path(folder))
        flash = build.flash_bytes - measure(model, "avr").flash - shape.label_bytes
        extras.append((flash, build.ram_bytes - cost.static_bytes(shape) - 4 * len(model.inputs)))
    flash, ram = np.max(extras, axis=0).tolist()
    return [flash + 256, ram + 8]


def fit(parts: Sequence[str], count: int) -> None:
    weights = json.loads(WEIGHTS.read_bytes())
    weights |= {cpu: fit_cpu(cpu, count) for cpu in parts if cpu in CPUS}
    if "firmware" in parts:
        boards = (board for board in all_boards() if board.avr)
        weights["firmware"] = {board.id: fit_firmware(board) for board in boards}
    write_atomically(WEIGHTS, json.dumps(weights, indent=1) + "\n")


def check(parts: Sequence[str], count: int) -> None:
    print("| Chip | Models | Flash | RAM | Time |\n|---|---|---|---|---|")
    for cpu in (part for part in parts if part in CPUS):
        board = next(board for board in all_boards() if board.cpu == cpu)
        samples = [measure(drawn_model(3 * 10**6 + seed), cpu) for seed in range(count)]
        for kind in ("table", "signal"):
            chosen = [each for each in samples if each.shape.kind == kind]
            pairs = [(cost.estimate(each.shape, board), each) for each in chosen]
            ratios = [
                [estimate.flash / each.flash for estimate, each in pairs],
                [estimate.ram / each.ram for estimate, each in pairs],
                [e.cycles / each.time for e, each in pairs if e.measured and each.time],
            ]
            ranges = (f"{min(r) - 1:+.1%} to {max(r) - 1:+.1%}" if r else "" for r in ratios)
            print(f"| {cpu} | {len(chosen)} {kind} |", " | ".join(ranges), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "check"))
    parser.add_argument("--only", nargs="+", choices=(*CPUS, "firmware"))
    parser.add_argument("--models", type=int, help="for each chip")
    arguments = parser.parse_args()
    action, models = (fit, 1500) if arguments.action == "fit" else (check, 200)
    action(arguments.only or (*CPUS, "firmware"), arguments.models or models)

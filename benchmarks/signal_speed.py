"""What two signal models cost on a simulated Uno, with their guards, and whether it keeps up.

arm_imu is timed sample by sample. cwru is sampled at 12 kHz by a timer interrupt. A kernel
is timed by adding more to a made-up model.
"""

import argparse
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
from experiment import print_table

import lufe_edge
from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape, pace
from lufe_edge.codegen.cost.on_board import MAX_SLOTS
from lufe_edge.data import Table, read_inputs
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.parity import verify_target
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.model import Model, load
from tests.models import model_on, random_samples
from tests.window.signals import feature, signal_of
from tests.window.timer import fed_by_timer, on_the_host

UNO = find_board("uno")
RATE = 12_000
TIMED_SAMPLES = 36_000
VERIFIED_RECORDINGS = 12
PLAYED_AT_ONCE = 6 * 2048  # samples, of which an AVR can address 16,383 in one array
OPTIONS: dict[str, dict[str, Any]] = {
    "arm_imu": {"window": 100, "hop": 50, "groups": "group", "k": 16},
    "cwru": {"window": 512, "hop": 512, "rate": RATE},
}


def trained(data: Path, name: str, folder: Path, seed: int) -> tuple[Model, Table]:
    """The model, which is trained unless the folder has it, and its test samples."""
    path = folder / f"{name}.{seed}.json"
    if not path.exists():
        options: dict[str, Any] = {"recordings": "recording", "board": "uno", **OPTIONS[name]}
        options["test"] = data / f"{name}.test.csv.gz"  # saves time, and has no say in the model
        lufe_edge.train(data / f"{name}.train.csv.gz", "label", seed=seed, **options).save(path)
    model = load(path)
    return model, read_inputs(data / f"{name}.test.csv.gz", model)


def timed(model: Model, test: Table) -> list[list[str]]:
    """As integers, the readings are rounded. That changes the answers, but hardly the time."""
    values, rows = test.dense()[:TIMED_SAMPLES], []
    with bench("uno", c_sources(model)) as compiled:
        for push, samples in (("model_push", values), ("model_push_int", values.round())):
            job = Job(f"{push}(row) ? model_result().label : -1")
            kind = np.int32 if push.endswith("int") else np.float32
            # Without restarts every hop ends in an answer, as it does in the field.
            found = compiled.measure(job, samples.astype(kind))
            assert found.counts is not None
            counts = found.counts[Shape.of(model).front.rows_in_answer :]
            figures = round(counts.mean()), counts.max(), found.flash_bytes, found.ram_bytes
            rows.append([push, *(f"{figure:,}" for figure in figures)])
    return rows


def kernel_cycles(statistic: str, window: int, hop: int) -> list[object]:
    """The mean cycles a sample that a kernel adds to its group, and that a group of one adds."""
    taps, samples = list(combinations(range(9), 3)), random_samples(window + 20 * hop, 3, 0)

    def mean(n_groups: int, n_kernels: int) -> float:
        kernels = product(range(n_groups), taps[:n_kernels])
        features = [feature(statistic, (c,), kernel={"taps": t, "gap": 2}) for c, t in kernels]
        model = model_on(signal_of(features, window, hop, exponent=10), n_classes=2)
        with bench("uno", c_sources(model)) as compiled:
            found = compiled.measure(Job("model_push(row) ? model_result().label : -1"), samples)
        assert found.counts is not None
        return float(found.counts[window:].mean())

    one = mean(1, 1)
    return [
        statistic,
        window,
        hop,
        f"{(mean(1, 17) - one) / 16:.1f}",
        round((mean(3, 1) - one) / 2),
    ]


def sampled(model: Model, test: Table) -> list[object]:
    """Several recordings are played as one, so that a backlog would have time to build up."""
    bound = pace(Shape.of(model), UNO, RATE)
    runs = test.dense().reshape(-1, PLAYED_AT_ONCE, 1)
    followed = fed_by_timer(model, runs, RATE, bound.slots or MAX_SLOTS)
    wrong = (followed.answers != on_the_host(model, runs)).any(axis=1).sum()
    sizes = (f"{size:,}" for size in (followed.flash_bytes, followed.ram_bytes))
    return [f"{bound.load:.0%}", bound.slots, f"{runs.size:,}", followed.lost, wrong, *sizes]


def mismatches(model: Model, test: Table, target: str) -> int:
    """From raw samples to scores, on recordings from all through the file."""
    starts = test.starts()
    recording = starts.cumsum()
    rows = recording % (recording[-1] // VERIFIED_RECORDINGS) == 0
    return len(verify_target(target, model, test.dense()[rows], starts[rows]).mismatches)


def accuracy(model: Model, test: Table) -> str:
    assert test.labels is not None
    answers = model.answer(test.dense(), test.starts())
    return f"{model.head.accuracy(answers.fields, test.labels[answers.rows]):.1%}"


def main(data: Path, folder: Path, seeds: Sequence[int], targets: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    speed, pacing, parity = [], [], []
    for name, seed in product(OPTIONS, seeds):
        model, test = trained(data, name, folder, seed)
        about = [name, seed, accuracy(model, test), len(model.features), model.scorer.name]
        speed += [about + row for row in timed(model, test)]
        if "rate" in OPTIONS[name]:
            pacing.append([seed, *sampled(model, test)])
        if seed == seeds[0]:
            parity.append([name, *(mismatches(model, test, target) for target in targets)])
    columns = ["Set", "Seed", "Accuracy", "k", "Scorer", "Call", "Mean cycles", "Slowest"]
    print_table([*columns, "Flash", "RAM"], speed)
    print_table(["Seed", "Load bound", "Slots", "Samples", "Lost", "Wrong", "Flash", "RAM"], pacing)
    kernels = [
        kernel_cycles(name, 100, 50) for name in ("kernel_count", "kernel_max", "kernel_min")
    ]
    print_table(
        ["Statistic", "Window", "Hop", "Cycles for a kernel", "For a group of one"], kernels
    )
    print_table(["Mismatches", *targets], parity)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("models", type=Path, help="a folder in which trained models are kept")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--targets", nargs="*", choices=TARGETS, default=list(TARGETS))
    given = parser.parse_args()
    main(given.data / "signals", given.models, given.seeds, given.targets)

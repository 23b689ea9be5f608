"""`train --board uno` on the eight signal sets: test accuracy, and what training takes.

    python benchmarks/signals.py DATA [accuracy|auto|turned] [--seeds N] [--sets ...] [--models DIR]

DATA/signals holds NAME.train.csv.gz and NAME.test.csv.gz. Each model is trained by the command
itself, in one process. The first seed is timed, and measures itself on its training file. The
others are given --test, which spares them that work and has no say in the model. --models keeps the
trained models, and uses those that are there. It needs a POSIX system, and prints Markdown.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from experiment import percent, print_table, with_range
from minirocket import WINDOWS
from scipy.spatial.transform import Rotation

import lufe_edge
from lufe_edge.arrays import Floats
from lufe_edge.training.sources.sensors import three_axis_sensors

REMOUNTED, OFFSET = "ceiling_fan", 20  # mg, on every axis
CONTINUOUS = "arm_imu", "ceiling_fan", "cwru"
WORN, TURNS = "arm_imu", 20  # for each person


@dataclass(frozen=True)
class Run:
    model: lufe_edge.Model
    seconds: float  # of processor time
    megabytes: float  # at the peak


@dataclass(frozen=True)
class Bench:
    data: Path
    names: list[str]
    n_seeds: int
    models: Path

    def runs(self, name: str, variant: str = "") -> list[Run]:
        return [self._trained(name, variant, seed) for seed in range(self.n_seeds)]

    def test(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.data / f"{name}.test.csv.gz")

    def _trained(self, name: str, variant: str, seed: int) -> Run:
        path = self.models / f"{name}{variant}.{seed}.json"
        if not (usage_path := path.with_suffix(".usage")).exists():
            window = "auto" if variant == "-auto" else "{} --hop {}".format(*WINDOWS[name])
            flags = f"--window {window} --recording recording --board uno --jobs 1 --seed {seed}"
            flags += " --group group" * (name == WORN) + " --any-orientation" * (variant == "-any")
            files = [str(self.data / f"{name}.train.csv.gz"), "-o", str(path)]
            files += ["--test", str(self.data / f"{name}.test.csv.gz")] * (seed > 0)
            command = [sys.executable, "-m", "lufe_edge", "train", *files, *flags.split()]
            with path.with_suffix(".txt").open("w") as log:
                _, status, usage = os.wait4(
                    subprocess.Popen(command, stdout=log, stderr=log).pid, 0
                )
            if status:
                sys.exit(f"Training failed: see {log.name}")
            peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            usage_path.write_text(json.dumps([usage.ru_utime + usage.ru_stime, peak]))
        return Run(lufe_edge.load(path), *json.loads(usage_path.read_text()))


def scores(runs: list[Run], test: pd.DataFrame) -> Floats:
    return np.array([run.model.score(test) for run in runs])


def accuracy(bench: Bench) -> None:
    rows, accuracies = [], []
    for name in bench.names:
        runs = bench.runs(name)
        accuracies.append(scores(runs, bench.test(name)))
        facts = [run.model.inspect() for run in runs]
        rows.append(
            [
                f"`{name}`",
                with_range(accuracies[-1]),
                percent(facts[0]["training"]["accuracy"]),
                ", ".join(str(len(each["features"])) for each in facts),
                ", ".join(str(sum(".kernel_" in f for f in each["features"])) for each in facts),
                f"{runs[0].seconds:.0f}",
                f"{max(run.megabytes for run in runs):.0f}",
            ]
        )
    rows.append(["Mean", with_range(np.mean(accuracies, axis=0)), "", "", "", "", ""])
    header = ["Set", "Test accuracy, %", "As `train` reported", "k", "Kernels", "CPU seconds"]
    print_table([*header, "Peak MB"], rows)
    if REMOUNTED in bench.names:
        test = bench.test(REMOUNTED)
        test[test.select_dtypes("number").columns] += OFFSET
        found = with_range(scores(bench.runs(REMOUNTED), test))
        print(f"`{REMOUNTED}` with {OFFSET} mg on every axis: {found}%")


def auto(bench: Bench) -> None:
    """`--window auto` beside the usual window, on the sets that are not cut into examples."""
    rows = []
    for name in (name for name in CONTINUOUS if name in bench.names):
        usual, chosen, test = bench.runs(name), bench.runs(name, "-auto"), bench.test(name)
        windows = ", ".join(str(run.model.inspect()["window"]) for run in chosen)
        found = [with_range(scores(runs, test)) for runs in (usual, chosen)]
        slower = chosen[0].seconds / usual[0].seconds
        rows.append([f"`{name}`", WINDOWS[name][0], found[0], windows, found[1], f"{slower:.1f}"])
    print_table(["Set", "Window", "Accuracy", "Chosen", "Accuracy", "Times the CPU time"], rows)


def turned(bench: Bench) -> None:
    """Each person wears the device their own way, so its sensors are turned together."""
    test = bench.test(WORN)
    sensors = [test.columns[list(axes)] for axes in three_axis_sensors(list(test.columns))]
    people = np.unique(test["group"], return_inverse=True)[1]
    tests = [test.copy() for _ in range(TURNS)]
    for seed, each in enumerate(tests):
        turns = Rotation.random(people.max() + 1, seed)[people]
        for axes in sensors:
            each[axes] = turns.apply(test[axes].to_numpy(float, copy=True))
    rows = []
    for flags, variant in ("None", ""), ("`--any-orientation`", "-any"):
        runs = bench.runs(WORN, variant)
        found = np.array([scores(runs, each) for each in tests])
        means = with_range(found.mean(axis=0)), percent(found.min())
        rows.append([flags, with_range(scores(runs, test)), *means, f"{runs[0].seconds:.0f}"])
    print_table(["Flags", "As recorded", "Turned", "Worst turn", "CPU seconds"], rows)


if __name__ == "__main__":
    tables = {"accuracy": accuracy, "auto": auto, "turned": turned}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("table", nargs="?", choices=tables, default="accuracy")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", nargs="+", choices=WINDOWS, default=list(WINDOWS))
    parser.add_argument("--models", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.models or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        tables[given.table](Bench(given.data / "signals", given.sets, given.seeds, folder))

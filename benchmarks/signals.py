"""`train --board uno` on the eight signal sets: test accuracy, and what training takes.

    python benchmarks/signals.py DATA [--seeds N] [--sets NAME...] [--models DIR]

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

import lufe_edge

FLAGS = {
    "arm_imu": "--window 100 --hop 50 --group group",
    "ceiling_fan": "--window 200 --hop 200",
    "cwru": "--window 512 --hop 512",
    "ecg200": "--window 96 --hop 96",
    "ering": "--window 65 --hop 65",
    "lightning7": "--window 319 --hop 319",
    "racket_sports": "--window 30 --hop 30",
    "uwave": "--window 315 --hop 315",
}
REMOUNTED, OFFSET = "ceiling_fan", 20  # mg, on every axis


@dataclass(frozen=True)
class Run:
    model: lufe_edge.Model
    seconds: float  # of processor time
    megabytes: float  # at the peak


def trained(data: Path, name: str, seed: int, models: Path) -> Run:
    path, usage_path = models / f"{name}.{seed}.json", models / f"{name}.{seed}.usage"
    if not usage_path.exists():
        flags = f"{FLAGS[name]} --recording recording --board uno --seed {seed}".split()
        flags += ["--test", str(data / f"{name}.test.csv.gz")] * (seed > 0)
        command = ["-m", "lufe_edge", "train", str(data / f"{name}.train.csv.gz"), "-o", str(path)]
        with path.with_suffix(".txt").open("w") as log:
            process = subprocess.Popen([sys.executable, *command, *flags], stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"Training failed: see {log.name}")
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        usage_path.write_text(json.dumps([usage.ru_utime + usage.ru_stime, peak]))
    return Run(lufe_edge.load(path), *json.loads(usage_path.read_text()))


def main(data: Path, names: list[str], n_seeds: int, models: Path) -> None:
    by_seed = [[trained(data, name, seed, models) for name in names] for seed in range(n_seeds)]
    rows, accuracies, remounted = [], [], []
    for name, runs in zip(names, zip(*by_seed, strict=True), strict=True):
        test = pd.read_csv(data / f"{name}.test.csv.gz")
        accuracies.append(np.array([run.model.score(test) for run in runs]))
        facts = [run.model.inspect() for run in runs]
        rows.append(
            [
                f"`{name}`",
                with_range(accuracies[-1]),
                percent(facts[0]["training"]["accuracy"]),
                ", ".join(str(len(each["features"])) for each in facts),
                f"{runs[0].seconds:.0f}",
                f"{max(run.megabytes for run in runs):.0f}",
            ]
        )
        if name == REMOUNTED:
            test[test.select_dtypes("number").columns] += OFFSET
            remounted = [run.model.score(test) for run in runs]
    rows.append(["Mean", with_range(np.mean(accuracies, axis=0)), "", "", "", ""])
    header = ["Set", "Test accuracy, %", "As `train` reported", "k", "CPU seconds", "Peak MB"]
    print_table(header, rows)
    if remounted:
        print(f"`{REMOUNTED}` with {OFFSET} mg on every axis: {with_range(np.array(remounted))}%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", nargs="+", choices=FLAGS, default=list(FLAGS))
    parser.add_argument("--models", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.models or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        main(given.data / "signals", given.sets, given.seeds, folder)

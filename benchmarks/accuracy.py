"""Test accuracy and calibration of the integer model that `train` makes of each sensor set.

    python benchmarks/accuracy.py DIR [--flags NAME...] [--sets NAME...] [--seeds N...] [--keep DIR]

DIR holds NAME.train.csv.gz and NAME.test.csv.gz, and usual-recipe.csv with each set's k. Training
never sees the test file. Prints Markdown: each run, and then each set's mean over the seeds.
"""

import argparse
import csv
import gzip
import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data import read_inputs, read_table
from lufe_edge.model import save
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.run import train

FLAGS = {
    "linear": Options(kernel="linear"),
    "rbf": Options(kernel="rbf", centres=32),
    "uno": Options(board="uno"),
}
BINS = 10


@dataclass(frozen=True)
class Run:
    """Its figures are in percent."""

    result: TrainingResult
    accuracy: float
    calibration_error: float
    fidelity: float
    seconds: float


def run(folder: Path, name: str, options: Options) -> Run:
    path = folder / f"{name}.train.csv.gz"
    with gzip.open(path, "rt") as file:
        group = "group" if "group" in next(csv.reader(file)) else None
    start = time.process_time()
    result = train(Data(read_table(path, label="label", group=group)), options)
    seconds = time.process_time() - start

    model = result.model
    test = read_inputs(folder / f"{name}.test.csv.gz", model)
    answers = model.answer(test.dense())
    right = np.array(model.classes)[answers.classes] == test.labels
    fidelity = (answers.classes == model.answer(test.dense(), use_float=True).classes).mean()
    error = calibration_error(answers.confidence, right)
    return Run(result, 100 * right.mean(), error, 100 * fidelity, seconds)


def calibration_error(confidence: Ints, right: Bools) -> float:
    """The gap between mean confidence and share right, averaged over bins by their answers."""
    bins = (confidence * BINS // 100).clip(max=BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - 100.0 * right)).sum() / len(right))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(headings: str) -> None:
    print(f"\n| {headings} |\n{'|---' * (headings.count('|') + 1)}|")


def print_run(name: str, seed: int, done: Run) -> None:
    result, model, recipe = done.result, done.result.model, done.result.search.recipe
    low, high = result.measured.scores.interval
    print_row(
        name,
        seed,
        *(f"{each:.1f}" for each in (done.accuracy, done.calibration_error, done.fidelity)),
        f"{100 * low:.1f} to {100 * high:.1f}, by {result.measured.rows.unit}",
        f"{model.scorer.name}, {model.bits} bits, {recipe.selector}, {recipe.learner}",
        f"{result.fit.model.flash:,}",
        f"{done.seconds:.0f}",
    )


def print_means(runs: dict[str, list[Run]]) -> None:
    figures = {
        name: np.array([(each.accuracy, each.calibration_error, each.seconds) for each in by_seed])
        for name, by_seed in runs.items()
    }
    figures["Mean"] = np.mean(list(figures.values()), axis=0)
    print_header("Set | Accuracy | Range | Calibration error | CPU s")
    for name, by_seed in figures.items():
        accuracy, error, seconds = by_seed.T
        spread = f"{min(accuracy):.1f} to {max(accuracy):.1f}"
        print_row(
            name, f"{fmean(accuracy):.1f}", spread, f"{fmean(error):.1f}", f"{fmean(seconds):.0f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--flags", nargs="+", choices=FLAGS, default=list(FLAGS))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seeds", "--seed", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--keep", type=Path, help="a folder for the models")
    arguments = parser.parse_args()
    with (arguments.folder / "usual-recipe.csv").open() as file:
        k_of = {line["name"]: int(line["k"]) for line in csv.DictReader(file)}

    for flags in arguments.flags:
        print(f"\n## {flags}")
        print_header(
            "Set | Seed | Accuracy | Calibration error | Fidelity | Interval that train printed "
            "| Model | Flash | CPU s"
        )
        runs: dict[str, list[Run]] = {name: [] for name in arguments.sets or k_of}
        for seed in arguments.seeds:
            for name, by_seed in runs.items():
                done = run(arguments.folder, name, replace(FLAGS[flags], k=k_of[name], seed=seed))
                by_seed.append(done)
                print_run(name, seed, done)
                if arguments.keep:
                    save(done.result.model, arguments.keep / f"{name}.{flags}.{seed}.json")
        print_means(runs)


if __name__ == "__main__":
    main()

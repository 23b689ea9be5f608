"""Test accuracy of the integer model that `train` makes of each sensor set.

    python benchmarks/accuracy.py DIR [--flags NAME...] [--sets NAME...] [--seed N]

DIR holds NAME.train.csv.gz and NAME.test.csv.gz, and usual-recipe.csv with each set's k. Training
never sees the test file. Prints Markdown.
"""

import argparse
import csv
import gzip
import statistics
import time
from dataclasses import dataclass, replace
from pathlib import Path

from lufe_edge.boards import find_board
from lufe_edge.data import read_inputs, read_table
from lufe_edge.training import TrainingOptions, TrainingResult, train_table

FLAGS = {
    "linear": TrainingOptions(kernel="linear"),
    "rbf": TrainingOptions(kernel="rbf", centres=32),
    "uno": TrainingOptions(board=find_board("uno")),
}


@dataclass(frozen=True)
class Run:
    result: TrainingResult
    accuracy: float
    fidelity: float
    seconds: float


def run(folder: Path, name: str, options: TrainingOptions) -> Run:
    path = folder / f"{name}.train.csv.gz"
    with gzip.open(path, "rt") as file:
        group = "group" if "group" in next(csv.reader(file)) else None
    start = time.process_time()
    result = train_table(read_table(path, label="label", group=group), options)
    seconds = time.process_time() - start

    model = result.model
    test = read_inputs(folder / f"{name}.test.csv.gz", model)
    assert test.labels is not None
    answers = model.answer(test.dense()).classes
    right = [
        model.classes[answer] == label for answer, label in zip(answers, test.labels, strict=True)
    ]
    fidelity = (answers == model.answer(test.dense(), use_float=True).classes).mean()
    return Run(result, 100 * statistics.fmean(right), 100 * fidelity, seconds)


def row(name: str, done: Run) -> str:
    result, model = done.result, done.result.model
    kind = model.scorer.name
    effect = "" if result.privileged is None else f"{100 * result.privileged.gain:+.1f}"
    return (
        f"| {name} | {done.accuracy:.1f} | {done.fidelity:.1f} | {kind}, {model.bits} bits "
        f"| {result.selector} | {result.learner} | {effect} | {result.fit.model.flash:,} "
        f"| {done.seconds:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--flags", nargs="+", choices=FLAGS, default=list(FLAGS))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with (arguments.folder / "usual-recipe.csv").open() as file:
        k_of = {line["name"]: int(line["k"]) for line in csv.DictReader(file)}

    for flags in arguments.flags:
        print(f"\n## {flags}\n")
        print(
            "| Set | Accuracy | Fidelity | Model | Selector | Learner | SVM+ gain | Flash | CPU s |"
        )
        print("|---|--:|--:|---|---|---|--:|--:|--:|")
        accuracies = []
        for name in arguments.sets or k_of:
            options = replace(FLAGS[flags], k=k_of[name], seed=arguments.seed)
            done = run(arguments.folder, name, options)
            accuracies.append(done.accuracy)
            print(row(name, done), flush=True)
        print(f"| Mean | {statistics.fmean(accuracies):.1f} | | | | | | | |")


if __name__ == "__main__":
    main()

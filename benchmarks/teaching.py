"""What a teacher adds: `train`'s search, that of `--no-privileged`, and the two controls.

    python benchmarks/teaching.py DATA signals [-k N] [--seeds N...] [--sets NAME...]
    python benchmarks/teaching.py DATA tables [--labelled PERCENT]

A control is the whole search again, with each taught recipe replaced. The four searches share their
folds, and none sees the test file. The tables are trained for an Uno, at each set's usual k. With
--labelled, the other training rows are given as --unlabelled. Prints Markdown.
"""

import argparse
import csv
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from experiment import percent, print_table, with_range
from signals import FLAGS

from lufe_edge.arrays import Floats
from lufe_edge.boards import find_board
from lufe_edge.data import Table, read_like, read_table
from lufe_edge.evaluation.statistics import wilcoxon
from lufe_edge.progress import silent
from lufe_edge.threads import one_thread
from lufe_edge.training import TrainingOptions, Windowing
from lufe_edge.training.budget import Budget
from lufe_edge.training.measuring import train_winner
from lufe_edge.training.partition import Partition, partition
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.search import Search
from lufe_edge.training.sources.windows import windowed
from lufe_edge.training.space import Space
from lufe_edge.training.validation import CrossValidator
from lufe_edge.workers import keeping

SEARCHES = ("Default", "`--no-privileged`", "No teacher", "Teacher on the selected")


class ControlledValidator(CrossValidator):
    """Puts a control in place of each taught recipe, and leaves out the privileged SVMs."""

    control = ""

    def validate(self, stage: str, recipes: Iterable[Recipe]) -> list[Recipe]:
        kept = (each.control(self.control) for each in recipes)
        return super().validate(stage, (each for each in kept if not each.is_privileged))


def accuracies(parts: Partition, options: TrainingOptions, test: Table) -> list[tuple[float, str]]:
    """For each of `SEARCHES`, its model's accuracy, and its selector and learner."""
    unseen, found = parts.task.examples(test), []
    plain = replace(options, no_privileged=True, has_unlabelled=False)
    for given, control in (
        (options, ""),
        (plain, ""),
        (options, "untaught"),
        (options, "self-taught"),
    ):
        space = Space(given, Budget.of(given), parts.seen, parts.seen.settings.signal)
        with one_thread(), keeping(parts.folds, 1, None) as workers:
            validator = CrossValidator(parts.task, workers, len(parts.folds), silent)
            if control:
                validator = ControlledValidator(parts.task, workers, len(parts.folds), silent)
                validator.control = control
            winner = train_winner(Search(space, validator).run().ranked, parts, space, None)
        right = winner.fitted.predict(unseen).answers == unseen.targets
        found.append((float(right.mean()), f"{winner.recipe.selector}/{winner.recipe.learner}"))
    return found


def on_signal(folder: Path, name: str, k: int, seed: int) -> list[tuple[float, str]]:
    words = FLAGS[name].split()
    flags = dict(zip(words[::2], words[1::2], strict=True))
    path = folder / f"{name}.train.csv.gz"
    samples = read_table(path, recording="recording", group=flags.get("--group"))
    options = TrainingOptions(k=k, seed=seed)
    windowing = Windowing(int(flags["--window"]), int(flags["--hop"]))
    windows = windowed(samples, options, windowing, silent)
    parts = partition(windows.table, None, options, None, windows.bank, windows.copier)
    test = windows.windows_of(read_like(folder / f"{name}.test.csv.gz", samples))
    return accuracies(parts, options, test)


def on_table(
    folder: Path, name: str, k: int, seed: int, labelled: float
) -> list[tuple[float, str]]:
    path = folder / f"{name}.train.csv.gz"
    table = read_table(path, group="group" if "group" in pd.read_csv(path, nrows=0) else None)
    test, unlabelled = read_like(folder / f"{name}.test.csv.gz", table), None
    if labelled < 100:
        by_class = pd.DataFrame({"label": table.labels}).groupby("label")
        chosen = np.isin(
            np.arange(len(table)), by_class.sample(frac=labelled / 100, random_state=seed).index
        )
        table, unlabelled = table.take(chosen), replace(table.take(~chosen), labels=None)
    options = TrainingOptions(
        k=k, seed=seed, board=find_board("uno"), has_unlabelled=labelled < 100
    )
    return accuracies(partition(table, None, options, unlabelled=unlabelled), options, test)


def print_results(runs: dict[str, list[list[tuple[float, str]]]]) -> None:
    """`runs` has, for each set, each seed and each search, the accuracy and the winner."""
    scores: Floats = np.array(
        [[[score for score, _ in run] for run in seeds] for seeds in runs.values()]
    )
    rows = [
        [f"`{name}`", with_range(seeds[:, 0]), *map(percent, seeds.mean(axis=0)[1:])]
        for name, seeds in zip(runs, scores, strict=True)
    ]
    gains = (scores[:, :, :1] - scores[:, :, 1:]).mean(axis=1).T
    rows.append(["Mean", *map(with_range, scores.mean(axis=0).T)])
    rows.append(["The default's lead", "", *(f"{100 * each.mean():+z.1f}" for each in gains)])
    rows.append(["Wilcoxon p", "", *(f"{wilcoxon(each):.2f}" for each in gains)])
    print_table(["Set", *SEARCHES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("kind", choices=("signals", "tables"))
    parser.add_argument("-k", type=int, default=8, help="for the signals")
    parser.add_argument("--labelled", type=float, default=100, help="per cent of a table's rows")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder for each run's figures, to resume from")
    given = parser.parse_args()
    with (given.data / "sensors" / "usual-recipe.csv").open() as file:
        k_of = {line["name"]: int(line["k"]) for line in csv.DictReader(file)}

    def run(name: str, seed: int) -> list[tuple[float, str]]:
        size = f"k{given.k}" if given.kind == "signals" else f"{given.labelled:g}%"
        kept = given.keep and given.keep / f"{name}.{size}.{seed}.json"
        if kept and kept.exists():
            return [(score, winner) for score, winner in json.loads(kept.read_text())]
        if given.kind == "signals":
            found = on_signal(given.data / "signals", name, given.k, seed)
        else:
            found = on_table(given.data / "sensors", name, k_of[name], seed, given.labelled)
        if kept:
            kept.write_text(json.dumps(found))
        return found

    names = given.sets or list(FLAGS if given.kind == "signals" else k_of)
    print_results({name: [run(name, seed) for seed in given.seeds] for name in names})


if __name__ == "__main__":
    main()

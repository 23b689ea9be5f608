"""Whether unselected features help on the nine sensor sets, each scored on its own test file."""

import csv
import math
from dataclasses import replace

import numpy as np
import pandas as pd
from experiment import Bench, main, percent, print_table, star

from lufe_edge.data import read_like, read_table
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.study.significance import wilcoxon

PROCEDURE = Procedure(inner_folds=2, C=(0.1, 1.0, 10.0), privileged_reg=(10.0,), privileged_rank=32)
GROUPED = "group"


def read_sets(bench: Bench) -> list[tuple[Dataset, int]]:
    """Each set with its k."""
    folder = bench.data / "sensors"
    sets = []
    for row in csv.DictReader((folder / "usual-recipe.csv").read_text().splitlines()):
        train, test = (folder / f"{row['name']}.{part}.csv.gz" for part in ("train", "test"))
        table = read_table(train, group=GROUPED if GROUPED in pd.read_csv(train, nrows=0) else None)
        sets.append((Dataset.of(row["name"], table, test=read_like(test, table)), int(row["k"])))
    return sets


def tabulate(
    bench: Bench, selector: str, learners: tuple[str, ...], controls: tuple[str, ...], delta: float
) -> None:
    """A star marks a difference from the plain SVM, and a dagger a fit that collapsed."""
    rows, scores = [], []
    for data, k in read_sets(bench):
        grid = MethodGrid(k=(k,), selectors=(selector,), learners=learners, controls=controls)
        result = bench.compare([data], grid, replace(PROCEDURE, delta=(delta,)))
        cells = [
            percent(result.mean(method))
            + (star(result.gain(method, method.plain)) if method.learner != "svm" else "")
            + ("†" if result.mean(method, "collapsed") else "")
            for method in result.methods
        ]
        rows.append([data.name, k, *cells])
        scores.append([result.mean(method) for method in result.methods])
    table = np.array(scores)
    gains = table[:, 2:] - table[:, [1]]
    rows.append(["Mean", "", *map(percent, table.mean(axis=0))])
    rows.append(["Gain", "", "", "", *(f"{100 * gain:+.1f}" for gain in gains.mean(axis=0))])
    rows.append(["Wilcoxon p", "", "", "", *(f"{wilcoxon(gain):.2f}" for gain in gains.T)])
    print_table(["Set", "k", "All features", *map(heading, result.methods[1:])], rows)


def heading(method: Method) -> str:
    return method.learner if method.control == "none" else f"{method.learner}, {method.control}"


if __name__ == "__main__":
    every = ("svm+", "dsvm+", "svm-delta+", "margin-transfer", "distill", "mtl")
    main(
        __doc__,
        {
            "anova": lambda bench: tabulate(bench, "anova", ("svm+",), ("shuffled",), 1.0),
            "forward": lambda bench: tabulate(bench, "forward", every, (), 1.0),
            "textbook": lambda bench: tabulate(bench, "forward", ("svm+",), (), math.inf),
        },
    )

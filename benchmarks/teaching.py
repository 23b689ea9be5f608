"""What a teacher gains on the sensor tables when only a tenth of the rows have labels."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from experiment import print_table, with_range

import lufe_edge


def accuracies(folder: Path, name: str, k: int, seed: int) -> list[float]:
    """From the labelled tenth alone, and with the rest as unlabelled rows."""
    train, test = (pd.read_csv(folder / f"{name}.{part}.csv.gz") for part in ("train", "test"))
    few = train.groupby("label").sample(frac=0.1, random_state=seed).sort_index()
    rest = train.drop(few.index).drop(columns="label")
    flags: dict[str, Any] = {"k": k, "board": "uno", "effort": "quick", "seed": seed, "test": test}
    models = (lufe_edge.train(few, "label", unlabelled=each, **flags) for each in (None, rest))
    return [model.score(test) for model in models]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    sizes = pd.read_csv(given.folder / "usual-recipe.csv", index_col="name")["k"].to_dict()
    seeds = range(given.seeds)
    scores = np.array(
        [
            [accuracies(given.folder, str(name), k, seed) for seed in seeds]
            for name, k in sizes.items()
        ]
    )
    lines = zip(
        [*(f"`{name}`" for name in sizes), "Mean"], [*scores, scores.mean(axis=0)], strict=True
    )
    print_table(
        ["Set", "A tenth alone", "With `--unlabelled`"],
        ([name, *map(with_range, line.T)] for name, line in lines),
    )


if __name__ == "__main__":
    main()

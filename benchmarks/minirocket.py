"""aeon's MiniRocket on the windows of the eight signal sets that signals.py trains on.

    python benchmarks/minirocket.py DATA [--seeds N]

It needs only aeon and pandas, so it can have an environment of its own. It prints Markdown.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

WINDOWS = {  # and their hops
    "arm_imu": (100, 50),
    "ceiling_fan": (200, 200),
    "cwru": (512, 512),
    "ecg200": (96, 96),
    "ering": (65, 65),
    "lightning7": (319, 319),
    "racket_sports": (30, 30),
    "uwave": (315, 315),
}


def windows(path: Path, window: int, hop: int) -> tuple[Any, Any]:
    """Windows x channels x samples, and their labels."""
    table = pd.read_csv(path)
    channels = table.columns.difference(["recording", "label", "group"], sort=False)
    found, labels = [], []
    for _, recording in table.groupby("recording", sort=False):
        found.append(sliding_window_view(recording[channels].to_numpy(float), window, 0)[::hop])
        labels += [recording["label"].iloc[0]] * len(found[-1])
    return np.concatenate(found), np.array(labels)


def main(data: Path, n_seeds: int) -> None:
    from aeon.classification.convolution_based import MiniRocketClassifier

    def row(name: str, scores: Any, features: object) -> None:
        low, high = 100 * scores.min(), 100 * scores.max()
        print(f"| {name} | {100 * scores.mean():.1f} ({low:.1f} to {high:.1f}) | {features} |")

    print("| Set | Test accuracy, % | Features |\n| --- | --- | --- |")
    accuracies = []
    for name, timing in WINDOWS.items():
        train = windows(data / f"{name}.train.csv.gz", *timing)
        test = windows(data / f"{name}.test.csv.gz", *timing)
        models = [MiniRocketClassifier(random_state=seed).fit(*train) for seed in range(n_seeds)]
        accuracies.append(np.array([model.score(*test) for model in models]))
        row(f"`{name}`", accuracies[-1], f"{models[0].pipeline_[-1].n_features_in_:,}")
    row("Mean", np.mean(accuracies, axis=0), "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    main(given.data / "signals", given.seeds)

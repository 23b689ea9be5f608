"""Event models on recordings that they have not seen: one by one, and spliced into a stream.

The stream's rests are made up. Each lasts two to three windows, drifts from one recording's last
reading to the next one's first, and has noise of 1% of each channel's spread.
"""

import argparse
from itertools import pairwise

import numpy as np
import pandas as pd

import lufe_edge

NOISE = 0.01


def spliced(
    recordings: list[pd.DataFrame], window: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The stream, and the row at which each recording begins."""
    rng, spread = np.random.default_rng(seed), pd.concat(recordings).std().to_numpy()
    values = [recording.to_numpy() for recording in recordings]
    parts = []
    for last, following in pairwise([values[0][:1], *values, values[-1][-1:]]):
        rest = np.linspace(last[-1], following[0], rng.integers(2 * window, 3 * window))
        parts += [rest + NOISE * spread * rng.normal(size=rest.shape), following]
    firsts = np.cumsum([len(part) for part in parts])[:-2:2]
    return pd.DataFrame(np.vstack(parts), columns=recordings[0].columns), firsts


def figures(train: str, test: str, seed: int, effort: str) -> dict[str, float]:
    """Shares of the test recordings. Right means one answer, with the right label."""
    model = lufe_edge.train(
        train, recordings="recording", events=True, board="uno", seed=seed, effort=effort
    )
    window, frame = model.inspect()["window"], pd.read_csv(test)
    recordings = [rows for _, rows in frame.groupby("recording", sort=False)]
    truth = np.array([str(rows["label"].iloc[0]) for rows in recordings])
    stream, firsts = spliced([rows[model.inputs] for rows in recordings], window, seed)

    def judged(answers: pd.DataFrame, owners: np.ndarray) -> tuple[float, float, float]:
        counts = np.bincount(owners.clip(min=0), minlength=len(truth))
        is_right = (answers["label"].astype(str) == truth[owners]) & (counts[owners] == 1)
        return is_right.sum() / len(truth), (counts == 0).mean(), (counts > 1).mean()

    alone, live = model.answers(frame), model.answers(stream)
    starts = np.cumsum([0, *map(len, recordings)])
    right, missed, twice = judged(live, np.searchsorted(firsts, live.index, "right") - 1)
    return {
        "right alone": judged(alone, np.searchsorted(starts, alone.index, "right") - 1)[0],
        "right in the stream": right,
        "missed": missed,
        "answered twice": twice,
        "flagged unknown": live["flags"].str.contains("unknown").mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="a CSV file with the columns recording and label")
    parser.add_argument("test")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--effort", default="normal")
    given = parser.parse_args()
    found = pd.DataFrame(
        figures(given.train, given.test, seed, given.effort) for seed in range(given.seeds)
    )
    for name, shares in found.items():
        print(f"{name}: {shares.mean():.1%} ({shares.min():.1%} to {shares.max():.1%})")

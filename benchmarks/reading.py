"""The CPU time of reading a clean CSV file for training, beside pandas.read_csv."""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from lufe_edge.data import read_table

ROWS, REPEATS = 30_000, 3


def made_up(digits: int | None) -> bytes:
    """Six channels and a label, with that many decimals, or with all that a float has."""
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 3, ROWS)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 6)) + classes[:, None], columns=list("abcdef"))
    frame = frame if digits is None else frame.round(digits)
    labels = np.array(["idle", "walk", "run"])[classes]
    return frame.assign(label=labels).to_csv(index=False).encode()


def quickest(read: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    original = parser.parse_args().data / "sensors" / "dsa.train.csv.gz"
    header, *rows = gzip.decompress(original.read_bytes()).splitlines(keepends=True)
    files = {
        "`dsa`, 227 columns": b"".join([header, *rows * (ROWS // len(rows))]),
        "7 columns, 4 decimals": made_up(4),
        "7 columns, 17 digits": made_up(None),
    }
    print(f"| {ROWS:,} rows | lufe-edge | `pandas.read_csv` | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for name, content in files.items():
            path.write_bytes(content)
            ours, theirs = quickest(read_table, path), quickest(pd.read_csv, path)
            print(f"| {name} | {ours:.3f} s | {theirs:.3f} s | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()

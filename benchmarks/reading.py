"""How the time and memory of reading grow with the rows, beside pandas.read_csv."""

import argparse
import gzip
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from lufe_edge.data import read_table

REPEATS = 3
READERS: dict[str, Callable[[Path], object]] = {
    "lufe-edge": read_table,
    "pandas.read_csv": pd.read_csv,
}


def read_once(reader: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and the megabytes by which the process's peak memory rose (on Linux)."""
    peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    READERS[reader](path)
    seconds = time.process_time() - start
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) * 1024 / 1e6


def measure(reader: str, path: Path) -> tuple[float, float]:
    """The quickest of several runs, each in a fresh process."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        return min(pool.map(read_once, [reader] * REPEATS, [path] * REPEATS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    original = parser.parse_args().data / "sensors" / "dsa.train.csv.gz"
    header, *rows = gzip.decompress(original.read_bytes()).splitlines(keepends=True)
    print(f"| Reader | {len(rows):,} rows | {10 * len(rows):,} rows | Time | Memory |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        small.write_bytes(b"".join([header, *rows]))
        large.write_bytes(b"".join([header, *rows * 10]))
        for reader in READERS:
            (t1, m1), (t10, m10) = measure(reader, small), measure(reader, large)
            print(
                f"| {reader} | {t1:.2f} s, {m1:.0f} MB | {t10:.2f} s, {m10:.0f} MB "
                f"| {t10 / t1:.1f} times | {m10 / m1:.1f} times |"
            )


if __name__ == "__main__":
    main()

"""Parity and fidelity of trained models on every target.

    python benchmarks/parity.py DIR [--sets NAME...] [--rows N]

DIR holds NAME.train.csv.gz and NAME.test.csv.gz. This computer runs every test row, and each
simulator N rows. Prints Markdown, and exits with 1 if anything mismatches.
"""

import argparse
import csv
import gzip
import sys
from pathlib import Path

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data import Table, read_inputs, read_table
from lufe_edge.device.build.fit import TooBig
from lufe_edge.device.run.parity import Verification, verify_target
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.model import Model
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.run import train

KERNELS = {
    "linear": Options(k=16, kernel="linear", effort="quick"),
    "rbf": Options(k=16, kernel="rbf", centres=32, effort="quick"),
}


def training_table(path: Path) -> Table:
    with gzip.open(path, "rt") as file:
        group = "group" if "group" in next(csv.reader(file)) else None
    return read_table(path, label="label", group=group)


def sample(test: Floats, training: Floats, n_rows: int) -> Floats:
    """Evenly spread test rows, made up with training rows if there are too few."""
    rows = np.vstack([test, training[: max(0, n_rows - len(test))]])
    return rows[np.linspace(0, len(rows) - 1, min(n_rows, len(rows))).astype(np.int64)]


def check(target: str, model: Model, rows: Floats) -> Verification | None:
    """None if the model does not fit the target."""
    try:
        return verify_target(target, model, rows, np.arange(len(rows)) == 0)
    except TooBig:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=["dsa", "gas_drift", "sonar"])
    parser.add_argument("--rows", type=int, default=200)
    arguments = parser.parse_args()

    print(f"| Data | Model | Fidelity | {' | '.join(TARGETS)} |")
    print("|---" * (3 + len(TARGETS)) + "|")
    mismatched = False
    for name in arguments.sets:
        table = training_table(arguments.folder / f"{name}.train.csv.gz")
        for kernel, options in KERNELS.items():
            model = train(Data(table), options).model
            test, training = (
                read_inputs(arguments.folder / f"{name}.{part}.csv.gz", model).dense()
                for part in ("test", "train")
            )
            some = sample(test, training, arguments.rows)
            verdicts = {
                target: check(target, model, test if target == "native" else some)
                for target in TARGETS
            }
            assert verdicts["native"]
            cells = [
                name,
                f"{kernel}, {model.bits} bits",
                f"{verdicts['native'].float_agreement:.2%}",
                *(
                    f"{len(verdict.mismatches)} / {len(verdict.host)}" if verdict else "too big"
                    for verdict in verdicts.values()
                ),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
            mismatched |= any(verdict and verdict.mismatches for verdict in verdicts.values())
    sys.exit(mismatched)


if __name__ == "__main__":
    main()

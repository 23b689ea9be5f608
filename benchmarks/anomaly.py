"""`train --task anomaly --board uno` beside scikit-learn's and emlearn's detectors.

    python benchmarks/anomaly.py DATA [--seeds N] [--sets NAME...]

DATA/anomaly holds NAME.train.csv.gz, of normal rows, and NAME.test.csv.gz, with labels. Every peer
reads all the columns, standardised, with its library's default settings; the mixture has four
components. Prints Markdown.
"""

import argparse
import contextlib
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
import pandas as pd
from experiment import print_table, with_range
from peer_ports import JOB, Port, entry
from peers import TIMED_ROWS, UNO, measured, worst
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from lufe_edge.arrays import Floats
from lufe_edge.codegen import c_sources
from lufe_edge.data import labelling_for, read_table
from lufe_edge.device.run.batch import Job
from lufe_edge.device.run.running import plain_job
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.run import train as run_training

OURS, ENVELOPE, MIXTURE = "lufe-edge", "emlearn envelope", "emlearn mixture"
COMPONENTS = 4
PEERS: dict[str, Callable[[int], Any]] = {
    "IsolationForest": lambda seed: IsolationForest(random_state=seed),
    "OneClassSVM": lambda seed: OneClassSVM(),
    ENVELOPE: lambda seed: EllipticEnvelope(random_state=seed),
    MIXTURE: lambda seed: GaussianMixture(COMPONENTS, random_state=seed),
}
CALLS = {
    ENVELOPE: "return ported_predict(x, {k}) > 10;",
    MIXTURE: f"float each[{COMPONENTS}], all; ported_score(x, {{k}}, each, &all); return all < 0;",
}


def ported(name: str, peer: Any, scaler: StandardScaler) -> Port:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # it builds in ./tmp
        code = emlearn.convert(peer, method="inline").save(name="ported")
    call = entry(scaler, CALLS[name].format(k=scaler.n_features_in_))
    return Port({"peer.c": code + call}, (f"-I{emlearn.includedir}", "-w"))


def cost(port: Port, job: Job, rows: Floats) -> str:
    found = measured("uno", port, job, rows[:TIMED_ROWS])
    if found is None or (found.ram_bytes or 0) > UNO.ram:
        return "does not fit"
    return f"{found.flash_bytes:,} / {found.ram_bytes:,} / {worst(found):,}"


def run(folder: Path, name: str, seed: int) -> tuple[dict[str, float], dict[str, str]]:
    """Each detector's AUROC, and for the first seed the costs of those that a chip can run."""
    train, test = (pd.read_csv(folder / f"{name}.{part}.csv.gz") for part in ("train", "test"))
    truth = test.pop("label") == "anomaly"
    options = Options(task="anomaly", board="uno", seed=seed)
    model = run_training(Data(read_table(train, labelling=labelling_for("anomaly"))), options).model
    rows = test[list(model.inputs)].to_numpy(float)
    answers = model.answer(rows)
    figures = {
        OURS: roc_auc_score(truth, answers.scores[:, 0]),
        "False alarms": answers.classes[~truth].mean(),
        "Caught": answers.classes[truth].mean(),
    }
    costs = {} if seed else {OURS: cost(Port(c_sources(model)), plain_job(model), rows)}
    scaler = StandardScaler().fit(train)
    for title, make in PEERS.items():
        peer = make(seed).fit(scaler.transform(train))
        figures[title] = roc_auc_score(truth, -peer.score_samples(scaler.transform(test)))
        if title in CALLS and not seed:
            costs[title] = cost(ported(title, peer, scaler), JOB, test.to_numpy(float))
    return figures, costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", nargs="+")
    arguments = parser.parse_args()
    folder = arguments.data / "anomaly"
    names = arguments.sets or sorted(path.name.split(".")[0] for path in folder.glob("*.train.*"))
    warnings.simplefilter("ignore")  # of the envelope's singular covariances
    np.seterr(all="ignore")  # importing emlearn makes every underflow an error
    runs = [[run(folder, name, seed) for seed in range(arguments.seeds)] for name in names]

    titles = list(runs[0][0][0])
    shares = np.array([[list(figures.values()) for figures, _ in seeds] for seeds in runs])
    lines = zip([*names, "Mean"], [*shares, shares.mean(axis=0)], strict=True)
    print_table(["Set", *titles], ([name, *map(with_range, line.T)] for name, line in lines))
    costs = ([name, *seeds[0][1].values()] for name, seeds in zip(names, runs, strict=True))
    print_table(["Flash / RAM / cycles", OURS, *CALLS], costs)


if __name__ == "__main__":
    main()

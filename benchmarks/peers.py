"""lufe-edge beside m2cgen, micromlgen and emlearn, by one method in the same simulators."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from experiment import print_table
from peer_ports import JOB, Port, with_emlearn, with_m2cgen, with_micromlgen
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lufe_edge.arrays import Floats
from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.data import read_table
from lufe_edge.device.build.toolchains import ToolFailed
from lufe_edge.device.run.batch import Job, JobResult, bench
from lufe_edge.device.run.running import plain_job, run_on
from lufe_edge.errors import CheckFailed
from lufe_edge.model import Bits
from lufe_edge.training.imported.pipeline import from_sklearn
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.run import train as run_training

UNO = find_board("uno")
CHIPS = "uno", "rp2040", "cortex-m4"
ARM_TIMES = "M0+ cycles", "M4F instructions"
TIMED_ROWS = 20
MOST_VECTORS = 200  # past this the peers' code is several times an Uno's flash, and slow to build
BITS: tuple[Bits, ...] = (16, 8)


def measured(target: str, port: Port, job: Job, rows: Floats) -> JobResult | None:
    """None if the chip cannot even link it."""
    try:
        with bench(target, port.sources, port.flags) as compiled:
            return compiled.measure(job, rows)
    except (ToolFailed, CheckFailed):
        if target != "uno":
            raise
        return None


def worst(found: JobResult | None) -> int:
    assert found is not None
    assert found.counts is not None
    return int(found.counts.max())


def kernel_rows(svc: Any, X: Floats) -> Iterator[list[object]]:
    rows = X[:TIMED_ROWS]
    for name, port in ("m2cgen", with_m2cgen(svc)), ("micromlgen", with_micromlgen(svc)):
        uno, m0, m4 = (measured(target, port, JOB, rows) for target in CHIPS)
        assert uno is not None
        yield [name, worst(uno), "", uno.flash_bytes, uno.ram_bytes, worst(m0), worst(m4), ""]
    for bits in BITS:
        model = from_sklearn(svc, sample=X, bits=bits)
        avr, pico, arm = (run_on(target, model, rows).costs for target in CHIPS)
        assert avr is not None
        assert pico is not None
        assert arm is not None
        on_uno = avr.worst, avr.quantize, avr.flash_bytes, avr.ram_bytes
        yield [f"lufe-edge, {bits} bits", *on_uno, pico.worst, arm.worst, arm.quantize]


def kernels() -> None:
    """One two-class SVC through each exporter. A tiny C makes every row a support vector."""
    header = ["Uno cycles", "Converting", "Flash", "RAM", *ARM_TIMES, "Converting"]
    for title, k, kernel in (
        ("Linear, k = 32", 32, "linear"),
        ("RBF, k = 16, 32 centres", 16, "rbf"),
    ):
        X = np.random.default_rng(0).normal(size=(32, k))
        svc = SVC(kernel=kernel, C=0.001, gamma=1 / k).fit(X, np.arange(32) % 2)
        print_table([title, *header], map(formatted, kernel_rows(svc, X)))


def contenders(X: Floats, y: Any) -> Iterator[tuple[str, Port | None, Job]]:
    """Each peer's model of the features that lufe-edge selected."""
    scaler = StandardScaler().fit(X)
    Z, k = scaler.transform(X), X.shape[1]
    # micromlgen asks for a gamma even where the kernel has none.
    linear = GridSearchCV(SVC(kernel="linear", gamma=1.0), {"C": [0.1, 1, 10]}, cv=3).fit(Z, y)
    grid = {"C": [1, 10, 100], "gamma": [0.25 / k, 1 / k, 4 / k]}
    rbf = GridSearchCV(SVC(), grid, cv=3).fit(Z, y)
    for kind, svc in ("linear", linear.best_estimator_), ("RBF", rbf.best_estimator_):
        name = f"{kind} SVC" + (f", {len(svc.support_)} vectors" if kind == "RBF" else "")
        few = len(svc.support_) <= MOST_VECTORS
        yield f"{name}, m2cgen", with_m2cgen(svc, scaler) if few or kind == "linear" else None, JOB
        yield f"{name}, micromlgen", with_micromlgen(svc, scaler) if few else None, JOB
        imported = from_sklearn(make_pipeline(scaler, svc))
        yield f"{name}, lufe-edge", Port(c_sources(imported)), plain_job(imported)
    for trees, depth in (10, None), (3, 6):
        forest = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit(X, y)
        limit = f" of depth {depth}" if depth else ""
        yield f"{trees} trees{limit}, emlearn", with_emlearn(forest), JOB
    network = MLPClassifier(16, max_iter=500, random_state=0).fit(Z, y)
    yield "16 hidden units, emlearn", with_emlearn(network, scaler), JOB


def whole_job(folder: Path, name: str, effort: Any) -> None:
    k = int(pd.read_csv(folder / "usual-recipe.csv", index_col="name")["k"][name])
    train, test = (pd.read_csv(folder / f"{name}.{part}.csv.gz") for part in ("train", "test"))
    table = read_table(train, group="group" if "group" in train else None)
    model = run_training(Data(table), Options(k=k, board="uno", effort=effort)).model
    (X, y), (rows, truth) = (
        (
            part[list(model.features)].to_numpy(float),
            part["label"].astype(str).map(model.classes.index),
        )
        for part in (train, test)
    )
    kind = model.scorer.name
    ours = f"**`--board uno`: {kind}, {model.bits} bits**", Port(c_sources(model)), plain_job(model)
    lines: list[list[object]] = []
    for title, port, job in (ours, *contenders(X, y)):
        if port is None:
            lines.append([title, "not built", *[""] * 6])
            continue
        native = measured("native", port, job, rows)
        assert native is not None
        uno, m0, m4 = (measured(target, port, job, rows[:TIMED_ROWS]) for target in CHIPS)
        costs: list[object] = ["", "", "", "no"]
        if uno:
            fits = (uno.flash_bytes or 0) <= UNO.flash and (uno.ram_bytes or 0) <= UNO.ram
            costs = [worst(uno), uno.flash_bytes, uno.ram_bytes, "yes" if fits else "no"]
        accuracy = f"{np.mean(native.values == truth):.1%}"
        lines.append([title, accuracy, *costs, worst(m0), worst(m4)])
    header = [f"{name}, k = {k}", "Accuracy", "Uno cycles", "Flash", "RAM", "Fits", *ARM_TIMES]
    print_table(header, map(formatted, lines))


def formatted(line: list[object]) -> list[str]:
    return [f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in line]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the data folder; else only the kernels")
    parser.add_argument("--sets", nargs="+", default=["gas_drift", "sonar", "wall_robot"])
    parser.add_argument("--effort", default=Options().effort, help="as for train")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # of the peers' networks not converging
    np.seterr(all="ignore")  # importing emlearn makes even an underflow an exception
    kernels()
    for data_set in arguments.sets if arguments.data else ():
        whole_job(arguments.data / "sensors", data_set, arguments.effort)

"""How well the guard tells what a classifier never saw, and what it costs.

    python benchmarks/unknown.py DATA classes [--effort NAME] [--seeds N] [--sets NAME...]
    python benchmarks/unknown.py DATA fan [--seeds N]
    python benchmarks/unknown.py DATA sensors MODEL...

`classes` leaves each of a signal set's first four classes out of training in turn. `fan` trains a
detector on the ceiling fan without its weights. `sensors` takes models of the sensor sets, whose
files are named NAME.*.json. Prints Markdown.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from experiment import percent, print_table, with_range
from sklearn.metrics import roc_auc_score

from lufe_edge.arrays import Floats
from lufe_edge.codegen import c_sources
from lufe_edge.data import labelling_for, read_inputs, read_table
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Flag, Model, load
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.run import train

UNO = Options(board="uno")
WINDOWS = {
    "arm_imu": (100, 50),
    "ceiling_fan": (200, 200),
    "cwru": (512, 512),
    "ering": (65, 65),
    "lightning7": (319, 319),
    "uwave": (315, 315),
}
CLASSES_LEFT_OUT, TIMED_ROWS = 4, 30


def answered(data: Path, name: str, samples: pd.DataFrame, options: Options) -> Answered:
    """The answers to the test file of a model trained on `samples`."""
    table = read_table(samples, recording="recording", labelling=labelling_for(options.task))
    model = train(
        Data(table), replace(options, window=WINDOWS[name][0], hop=WINDOWS[name][1])
    ).model
    return Answered.of(model, read_inputs(data / "signals" / f"{name}.test.csv.gz", model))


def unseen_classes(data: Path, name: str, options: Options) -> Floats:
    """The AUROC of novelty and of low confidence, and the shares flagged as unknown."""
    samples = pd.read_csv(data / "signals" / f"{name}.train.csv.gz", dtype={"label": str})
    figures = []
    for left_out in sorted(set(samples.label))[:CLASSES_LEFT_OUT]:
        found = answered(data, name, samples[samples.label != left_out], options)
        unseen, flagged = found.table.labels == left_out, found.fields["flags"] & Flag.UNKNOWN > 0
        scores = found.novelty, -found.fields["confidence"]
        areas = [roc_auc_score(unseen, each) for each in scores]
        figures.append([*areas, flagged[unseen].mean(), flagged[~unseen].mean()])
    return np.asarray(np.mean(figures, axis=0))


def classes(arguments: argparse.Namespace) -> None:
    names = arguments.sets or list(WINDOWS)
    runs = [replace(UNO, seed=seed, effort=arguments.effort) for seed in range(arguments.seeds)]
    found = np.array([[unseen_classes(arguments.data, n, each) for each in runs] for n in names])
    lines = zip([*names, "Mean"], [*found, found.mean(axis=0)], strict=True)
    header = ["Set", "AUROC of novelty", "of confidence", "Unseen flagged", "Known flagged"]
    print_table(header, ([name, *map(with_range, line.T)] for name, line in lines))


def fan(arguments: argparse.Namespace) -> None:
    samples = pd.read_csv(arguments.data / "signals" / "ceiling_fan.train.csv.gz")
    healthy = samples[~samples.label.str.endswith("_weight")].drop(columns="label")
    shares = []
    for seed in range(arguments.seeds):
        options = replace(UNO, task="anomaly", false_alarms=3, seed=seed)
        found = answered(arguments.data, "ceiling_fan", healthy, options)
        weighted = pd.Series(found.table.labels).str.endswith("_weight").to_numpy()
        shares.append([found.fields["classes"][rows].mean() for rows in (weighted, ~weighted)])
    print_table(["Caught", "False alarms"], [[*map(with_range, np.array(shares).T)]])


def classify_cost(model: Model, rows: Floats) -> tuple[int, float]:
    """The flash of `model_classify` on an Uno, and its mean cycles."""
    with bench("uno", c_sources(model)) as compiled:
        found = compiled.measure(Job("model_classify(row, NULL).flags"), rows)
    assert found.flash_bytes is not None
    assert found.counts is not None
    return found.flash_bytes, float(found.counts.mean())


def sensors(arguments: argparse.Namespace) -> None:
    lines = []
    for path in arguments.models:
        model, name = load(path), path.name.split(".")[0]
        rows = read_inputs(arguments.data / "sensors" / f"{name}.test.csv.gz", model).dense()
        flagged = float(np.mean(model.answer(rows).flags & Flag.UNKNOWN > 0))
        timed = rows[:: len(rows) // TIMED_ROWS]
        (flash, time), (bare_flash, bare_time) = (
            classify_cost(each, timed) for each in (model, model.replace(guard=None))
        )
        lines.append(
            [path.stem, percent(flagged), flash - bare_flash, percent(time / bare_time - 1)]
        )
    print_table(["Model", "Flagged, %", "More flash, bytes", "More time, %"], lines)


if __name__ == "__main__":
    tables = {"classes": classes, "fan": fan, "sensors": sensors}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--sets", nargs="+", choices=WINDOWS)
    parsed = parser.parse_args()
    tables[parsed.table](parsed)

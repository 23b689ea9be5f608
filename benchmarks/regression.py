"""`train --task regress --board uno` beside emlearn's forests and m2cgen's SVR.

    python benchmarks/regression.py DATA [--seeds N] [--sets NAME...] [--models DIR]

DATA/regression holds NAME.train.csv.gz and NAME.test.csv.gz, with a column `target`. Columns named
ref_* are privileged for lufe-edge, and no model reads them. Each peer comes at its library's
default size, and cut down for an Uno. --models keeps the trained models, and uses those that are
there. Prints Markdown.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import numpy as np
import pandas as pd
from experiment import print_table, with_range
from peer_ports import JOB, Port, entry
from peers import TIMED_ROWS, UNO, measured, worst
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from lufe_edge.arrays import Floats
from lufe_edge.codegen import c_sources
from lufe_edge.data import labelling_for, read_inputs, read_table
from lufe_edge.device.run.batch import Job
from lufe_edge.device.run.running import plain_job
from lufe_edge.model import Model, load, save
from lufe_edge.report.evaluation import evaluate
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.run import train as run_training

OURS, SMALL_FOREST, SMALL_SVR = "lufe-edge", "10 trees of depth 5", "Small SVR"
SMALL_SVR_TERMS = 400  # rows x features, which is about what an Uno's flash holds
WHOLE_ANSWER = Job("model_estimate(row, NULL).flags")

Run = tuple[dict[str, float], dict[str, float], dict[str, str]]


def trained(train: pd.DataFrame, seed: int, path: Path) -> Model:
    if not path.exists():
        references = [name for name in train.columns if name.startswith("ref_")]
        table = read_table(train, privileged=references, labelling=labelling_for("regress"))
        save(run_training(Data(table), Options(task="regress", board="uno", seed=seed)).model, path)
    return load(path)


def peers(X: Floats, y: Floats, seed: int) -> dict[str, Any]:
    """Fitted to standardised features and a standardised target."""
    few = np.random.default_rng(seed).permutation(len(X))[: SMALL_SVR_TERMS // X.shape[1]]
    grid = {"C": [1, 10], "gamma": np.array([0.1, 0.3, 1]) / X.shape[1]}
    return {
        "Ridge": Ridge().fit(X, y),
        "10 trees": RandomForestRegressor(10, random_state=seed).fit(X, y),
        SMALL_FOREST: RandomForestRegressor(10, max_depth=5, random_state=seed).fit(X, y),
        "SVR": SVR().fit(X[:: len(X) // 5000 + 1], y[:: len(X) // 5000 + 1]),
        SMALL_SVR: GridSearchCV(SVR(), grid, cv=3).fit(X[few], y[few]).best_estimator_,
    }


def ported(peer: Any, scaler: StandardScaler) -> Port:
    if isinstance(peer, SVR):  # on AVR its doubles are floats
        return Port(
            {
                "peer.c": m2cgen.export_to_c(peer).replace("double", "float")
                + entry(scaler, "return score(x) > 0;")
            }
        )
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # it builds in ./tmp
        code = emlearn.convert(peer, method="inline", dtype="float").save(name="ported")
    # A forest needs no scaler. Without one its answers are wrong here, but its cost is right.
    call = entry(None, f"return ported_predict(x, {peer.n_features_in_}) > 0;")
    return Port({"peer.c": code + call}, (f"-I{emlearn.includedir}", "-w"))


def cost(port: Port, job: Job, rows: Floats) -> str:
    found = measured("uno", port, job, rows[:TIMED_ROWS])
    if found is None or (found.flash_bytes or 0) > UNO.flash:
        return "does not fit"
    return f"{found.flash_bytes:,} / {worst(found):,}"


def run(folder: Path, name: str, seed: int, models: Path) -> Run:
    """Each model's R², lufe-edge's other figures, and for the first seed the costs on an Uno."""
    train, test = (pd.read_csv(folder / f"{name}.{part}.csv.gz") for part in ("train", "test"))
    model = trained(train, seed, models / f"{name}.{seed}.json")
    table = read_inputs(test, model)
    facts, rows = evaluate(model, table).facts, table.dense()
    exact = model.head.predictions(model.answer(rows, use_float=True).fields)
    scores = {OURS: facts["r2"]}
    others = {
        "Covered": facts["coverage"],
        "Lost": r2_score(test["target"], exact) - facts["r2"],
    }

    features = [
        each for each in train.columns if each not in ("target", "group") and each[:4] != "ref_"
    ]
    features = [each for each in features if train[each].nunique() > 1]
    scaler = StandardScaler().fit(X := train[features].to_numpy(float))
    mean, spread, new = (
        train["target"].mean(),
        train["target"].std(),
        test[features].to_numpy(float),
    )
    fitted = peers(scaler.transform(X), (train["target"].to_numpy() - mean) / spread, seed)
    for title, peer in fitted.items():
        scores[title] = r2_score(
            test["target"], mean + spread * peer.predict(scaler.transform(new))
        )
    if seed:
        return scores, others, {}
    costs = {
        "Model": f"k = {len(model.features)}, {model.scorer.facts()['n_centres']} centres",
        "Value": cost(Port(c_sources(model)), plain_job(model), rows),
        "With interval and guard": cost(Port(c_sources(model)), WHOLE_ANSWER, rows),
        SMALL_FOREST: cost(ported(fitted[SMALL_FOREST], scaler), JOB, scaler.transform(new)),
        SMALL_SVR: cost(ported(fitted[SMALL_SVR], scaler), JOB, new),
        "Nodes in 10 trees": f"{sum(tree.tree_.node_count for tree in fitted['10 trees']):,}",
        "Vectors in the SVR": f"{len(fitted['SVR'].support_):,}",
    }
    return scores, others, costs


def with_decimals(scores: Floats) -> str:
    low, high = f"{scores.min():.3f}", f"{scores.max():.3f}"
    return f"{scores.mean():.3f}" + f" ({low} to {high})" * (low != high)


def report(names: list[str], runs: list[list[Run]]) -> None:
    scores = np.array([[list(each[0].values()) for each in seeds] for seeds in runs])
    lines = zip([*names, "Mean"], [*scores, scores.mean(axis=0)], strict=True)
    print_table(
        ["R²", *runs[0][0][0]], ([name, *map(with_decimals, line.T)] for name, line in lines)
    )
    others = np.array([[list(each[1].values()) for each in seeds] for seeds in runs])
    print_table(
        ["Set", "Covered (%)", "Most R² lost to integers"],
        (
            [name, with_range(line[:, 0]), f"{line[:, 1].max():.5f}"]
            for name, line in zip(names, others, strict=True)
        ),
    )
    costs = ([name, *seeds[0][2].values()] for name, seeds in zip(names, runs, strict=True))
    print_table(["Flash / cycles", *runs[0][0][2]], costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--models", type=Path)
    arguments = parser.parse_args()
    folder = arguments.data / "regression"
    names = arguments.sets or sorted(path.name.split(".")[0] for path in folder.glob("*.train.*"))
    np.seterr(all="ignore")  # importing emlearn makes every underflow an error
    with tempfile.TemporaryDirectory() as scratch:
        models, seeds = arguments.models or Path(scratch), range(arguments.seeds)
        report(names, [[run(folder, name, seed, models) for seed in seeds] for name in names])


if __name__ == "__main__":
    main()

"""A small, awkward log gives a model or a clear error, and never a traceback."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.errors import LufeError
from tests.evaluation.logs import wander

TASKS = "classify", "regress", "anomaly"
FIXED = {
    "classify": {
        "kernel": ["linear", "rbf"],
        "selector": ["anova"],
        "learner": ["svm", "softmax", "svm+"],
    },
    "regress": {"kernel": ["linear", "rbf"], "selector": ["anova"], "learner": ["ridge", "svr"]},
    "anomaly": {"centres": [1, 4]},
}


def awkward_log(random, task):
    rows, columns = int(10 ** random.uniform(1, 2)), random.integers(1, 7)

    def sometimes():
        return random.random() < 0.3

    values = wander(random, rows, columns, memory=random.choice([0, 0.95]))
    shares = random.dirichlet(np.full(random.integers(2, 5), random.choice([0.5, 5])))
    classes = random.choice(len(shares), rows, p=shares)
    classes = np.sort(classes) if random.random() < 0.5 else classes
    values[:, 0] += random.choice([0, 3]) * classes
    log = pd.DataFrame(values.round(0 if sometimes() else 3)).add_prefix("s")
    names = ["normal", "worn", "hot", "loose"]
    log["label"] = (
        classes + values[:, -1] * sometimes() if task == "regress" else np.take(names, classes)
    )
    if sometimes():
        log.loc[random.random(rows) < 0.2, "s0"] = np.nan
    if sometimes():
        log = log.iloc[np.sort(random.integers(0, random.integers(2, 12), rows) * rows // 12)]
    if sometimes():
        log = log.assign(subject=[f"p{n}" for n in np.sort(random.integers(0, 4, rows))])
    return log


def flags_for(random, task, log):
    choices = FIXED[task] | {"k": [1, 2], "bits": [8, 16]}
    share = random.choice([0, 0.5, 1])
    flags = {name: random.choice(each).item() for name, each in choices.items()}
    flags = {name: value for name, value in flags.items() if random.random() < share}
    if random.random() < 0.2:
        flags["test"] = log.tail(random.integers(1, 10))
    if random.random() < 0.2:
        flags["window"] = 4
    return flags


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(9), 275])
def test_an_awkward_log_gives_a_model_or_a_clear_error(seed, tmp_path):
    random, task = np.random.default_rng(seed), TASKS[seed % 3]
    log = awkward_log(random, task)
    flags = flags_for(random, task, log)
    try:
        model = lufe_edge.train(log, "label", task=task, effort="quick", jobs=1, **flags)
    except LufeError as error:
        refusal = error
    else:
        assert model.summary()
        model.save(tmp_path / "model.json")
        answers = lufe_edge.load(tmp_path / "model.json").predict(log)
        assert answers.tolist() == model.predict(log).tolist()
        assert model.evaluate(log)["rows"] == len(answers) > 0
        return
    assert refusal.cause
    assert refusal.remedy


@pytest.mark.slow
def test_a_fold_whose_search_fails_is_still_measured():
    log = Path(__file__).with_name("short-with-reset.csv")
    model = lufe_edge.train(log, k=4, kernel="linear", selector="anova", learner="svm", jobs=1)
    assert "Measured on 50 rows" in model.summary()

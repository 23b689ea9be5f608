"""The release's commands, flags, JSON keys and Python names are all still there."""

import json
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from tests.release import probes
from tests.release.probes import command, data_file, model_file, pinned
from tests.support import require

RELEASE = pinned("interface")
TOOLS = {
    "native": ["cc"],
    "uno": ["avr-gcc"],
    "cortex-m4": ["arm-none-eabi-gcc", "qemu-system-arm"],
}


def test_commands_keep_their_arguments_and_flags():
    commands = probes.command_line()
    for name, old in RELEASE["commands"].items():
        new = commands[name]
        assert new["arguments"][: len(old["arguments"])] == old["arguments"], name
        assert set(new["required"]) <= set(old["required"]), name
        for flag, takes in old["flags"].items():
            allowed = {takes, "repeatable"} if takes == "value" else {takes}
            assert new["flags"].get(flag) in allowed, f"{name} {flag}"


@pytest.mark.slow
@pytest.mark.parametrize("run", RELEASE["verify"])
def test_verify_keeps_its_keys(run):
    name, target = run.split()
    require(*TOOLS[target])
    arguments = model_file(name), data_file(name), "--target", target, "--json"
    found, expected = json.loads(command("verify", *arguments)), RELEASE["verify"][run]
    assert found.keys() >= expected.keys()
    for key in ("target", "hash", "rows", "mismatches", "float_agreement", "accuracy"):
        assert found[key] == expected[key]


def test_boards_keep_their_names_and_keys():
    boards = {board["id"]: board for board in json.loads(command("boards", "--json"))}
    for old in RELEASE["boards"]:
        assert boards[old["id"]].keys() >= old.keys()
        assert set(boards[old["id"]]["aliases"]) >= set(old["aliases"])


def test_python_keeps_its_names():
    assert set(lufe_edge.__all__) >= set(RELEASE["python"]["names"])
    for name in RELEASE["python"]["names"]:
        members = RELEASE["python"]["members"].get(name, ())
        assert set(dir(getattr(lufe_edge, name))) >= set(members), name
    assert issubclass(lufe_edge.CheckFailed, lufe_edge.LufeError)
    error = lufe_edge.LufeError("why", "what next")
    assert (error.cause, error.remedy) == ("why", "what next")


def test_python_keeps_its_arguments():
    for name, old in RELEASE["python"]["calls"].items():
        new = probes.signature(attrgetter(name)(lufe_edge))
        assert new["positional"][: len(old["positional"])] == old["positional"], name
        assert set(new["required"]) <= set(old["required"]), name
        if not new["takes_any_keyword"]:  # those that do are called below
            assert set(new["positional"] + new["keywords"]) >= set(old["keywords"]), name


@pytest.mark.parametrize("name", probes.ESTIMATORS)
def test_estimators_keep_their_parameters_and_results(name):
    estimator, call = probes.fitted(name), RELEASE["python"]["calls"][name]
    assert estimator.get_params().keys() >= {*call["positional"], *call["keywords"]}
    assert list(estimator.classes_) == [0, 1]
    if name not in ("MultiTaskNetwork", "LUFeClassifier"):
        for result in ("coef_", "intercept_", "converged_", "collapsed_", "n_iter_"):
            assert hasattr(estimator, result)
        rbf = probes.fitted(name, kernel="rbf")
        for result in ("centres_", "dual_coef_", "gamma_"):
            assert hasattr(rbf, result)


def test_train_takes_every_keyword():
    X, y = probes.small_table()
    frame = pd.DataFrame(X, columns=list("abcd")).assign(e=X[:, 0] ** 2, label=y)
    model = lufe_edge.train(
        frame,
        "label",
        groups=np.arange(60) // 6,
        recordings=None,
        ignore="e",
        privileged=["d"],
        test=frame,
        window=None,
        hop=None,
        max_channels=None,
        k=2,
        selector="anova",
        learner="svm+",
        kernel="rbf",
        centres=4,
        bits=8,
        board="uno",
        max_flash=8000,
        max_ram=500,
        max_latency=50,
        metric="balanced",
        unsure_below=60,
        effort="quick",
        seed=1,
        jobs=1,
    )
    facts = model.inspect()
    assert facts.keys() >= pinned("trained")["inspect"].keys()
    assert (facts["kernel"], facts["bits"], facts["unsure_below"]) == ("rbf", 8, 60)
    assert set(model.features) < set("abc")


def test_compare_takes_every_keyword_and_keeps_its_columns():
    comparison = lufe_edge.compare(
        *probes.small_table(),
        groups=None,
        ignore=(),
        privileged=(),
        validation=None,
        test=None,
        k=[2],
        selector="anova",
        learner="svm+",
        control="shuffled",
        train_size=1,
        repeats=1,
        protocol="nested",
        jobs=1,
        scheduler=None,
        folds=2,
        inner_folds=2,
        scaling="standard",
        kernel="linear",
        privileged_kernel="linear",
        privileged_rank=2,
        balanced=True,
        C=[1.0],
        privileged_reg=[1.0],
        delta=[1.0],
        gamma_scale=[1.0],
        privileged_gamma_scale=[1.0],
        refine=0,
        step=0.5,
        noise_copies=2,
        seed=1,
    )
    assert set(comparison.scores) >= set(RELEASE["compare_columns"])
    assert comparison.verdict in str(comparison)


def test_compare_keeps_its_csv_columns(tmp_path):
    X, y = probes.small_table()
    pd.DataFrame(X, columns=list("abcd")).assign(label=y).to_csv(tmp_path / "d.csv", index=False)
    outputs = "--csv", tmp_path / "scores.csv", "--journal", tmp_path / "journal"
    command("compare", tmp_path / "d.csv", "-k", 2, "--folds", 2, "-C", 1, *outputs)
    assert set(pd.read_csv(tmp_path / "scores.csv")) >= set(RELEASE["compare_columns"])


SELECTORS = "anova chi2 mi bahsic rfe forward forest random"
LEARNERS = "svm svm+ dsvm+ svm-delta+ margin-transfer distill"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("selector", f"{SELECTORS} discriminant sparse trees teacher"),
        ("learner", f"{LEARNERS} mimic softmax"),
    ],
    ids=["selector", "learner"],
)
def test_train_knows_every_method_by_its_name(option, names):
    X, y = probes.small_table()
    fixed = {"k": 2, "kernel": "linear", "bits": 16, "selector": "anova", "learner": "svm"}
    for name in names.split():
        model = lufe_edge.train(X, y, effort="quick", **fixed | {option: name})
        assert (model.predict(X) == y).mean() > 0.7, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("selector", SELECTORS),
        ("learner", f"{LEARNERS} mtl"),
        ("control", "none shuffled random separable noise unselected"),
    ],
    ids=["selector", "learner", "control"],
)
def test_compare_knows_every_method_by_its_name(option, names):
    small = {"k": 2, "folds": 2, "C": [1.0], "privileged_reg": [1.0], "control": "none"}
    comparison = lufe_edge.compare(*probes.small_table(), **small | {option: names.split()})
    assert set(comparison.scores[option]) >= set(names.split())


@pytest.mark.parametrize(
    ("format", "files"),
    [
        ("c", "wave.h wave.c wave_tables.h lufe.h"),
        ("arduino", "src/wave.h library.properties examples/ReadSensors/ReadSensors.ino"),
        ("platformio", "src/wave.h library.json"),
        ("esp-idf", "src/wave.h CMakeLists.txt"),
    ],
)
def test_exports_keep_their_files_and_prefix(format, files, tmp_path):
    command("export", model_file("trained"), "-o", tmp_path, "--name", "wave", "--format", format)
    for file in files.split():
        assert (tmp_path / file).is_file()
    header = (tmp_path / files.split()[0]).read_text(encoding="utf-8")
    assert "wave_predict(" in header
    assert "WAVE_N_INPUTS" in header

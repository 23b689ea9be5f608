"""A model that release 0.1.0 (commit 577f61e) saved keeps its hash and its answers, in C too.

That release wrote the files in 0.1.0, and they are never regenerated.
"""

import json
from pathlib import Path

import pytest

import lufe_edge
from lufe_edge.data import read_inputs
from lufe_edge.model import load
from tests.model.test_format_2 import predictions
from tests.targets.parity import checked_answers

FOLDER = Path(__file__).parent / "0.1.0"
every_model = pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.csv")))


def pinned(name):
    return json.loads((FOLDER / f"{name}.answers.json").read_text(encoding="utf-8"))


def saved(name):
    return lufe_edge.load(FOLDER / f"{name}.json")


def check_answers(name, file):
    assert lufe_edge.load(file).hash == pinned(name)["inspect"]["hash"]
    for flags, expected in pinned(name)["predict"].items():
        found = predictions(file, FOLDER / f"{name}.csv", flags)
        if flags == "--json":  # a line may gain keys
            for line, old in zip(found, expected, strict=True):
                assert json.loads(line) == json.loads(line) | json.loads(old)
        else:
            assert found == expected


@pytest.mark.slow
@every_model
def test_it_answers_as_it_did_and_again_once_saved(name, tmp_path):
    check_answers(name, FOLDER / f"{name}.json")
    saved(name).save(tmp_path / "again.json")
    check_answers(name, tmp_path / "again.json")


@pytest.mark.slow
@every_model
def test_it_opens_whole(name, monkeypatch):
    monkeypatch.setenv("PATH", "")  # with no compiler, inspect gives bounds and builds nothing
    found, expected = saved(name).inspect(), pinned(name)["inspect"]
    del expected["table_bytes"]  # the tables' layout is private
    assert found["training"] == found["training"] | expected.pop("training")
    assert {key: found[key] for key in expected} == expected


@pytest.mark.slow
@every_model
def test_its_c_gives_the_same_answers(name):
    model = load(FOLDER / f"{name}.json")
    table = read_inputs(FOLDER / f"{name}.csv", model)
    answers = checked_answers("native", model, table.dense(), table.starts(), ["-O0"])
    assert len(answers) == len(pinned(name)["predict"]["--json"])

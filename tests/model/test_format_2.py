"""Saved models of every front, scorer and head keep their hash, their answers and their C names.

The files in format-2 and format-3 are never regenerated. Each model has its data and what was seen
of it, by `observed`, when the format was released. A new kind of part gets a new model beside them.
"""

import json
import re
from pathlib import Path
from typing import get_args

import pytest
from typer.testing import CliRunner

import lufe_edge
from lufe_edge.cli.app import app
from lufe_edge.codegen import c_sources
from lufe_edge.data import read_inputs
from lufe_edge.model import Signal, load, save
from lufe_edge.model.adapters import AnyAdapter
from lufe_edge.model.fronts import AnyFront
from lufe_edge.model.fronts.statistics import STATISTICS
from lufe_edge.model.heads import AnyHead
from lufe_edge.model.scorers import AnyScorer
from lufe_edge.training.record import SearchRecord

FOLDER = Path(__file__).parent / "format-2"
NAMES = sorted(path.stem for path in FOLDER.glob("*.csv"))
LATER_NAMES = sorted(path.stem for path in FOLDER.with_name("format-3").glob("*.csv"))


def file_of(name, ending):
    return FOLDER.with_name("format-2" if name in NAMES else "format-3") / f"{name}{ending}"


def pinned(name):
    return json.loads(file_of(name, ".answers.json").read_text(encoding="utf-8"))


def saved(name):
    return load(file_of(name, ".json"))


def predictions(model, data, flags):
    words = ["predict", str(model), str(data), *flags.split()]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.splitlines()


def observed(name):
    files, model = (file_of(name, ".json"), file_of(name, ".csv")), saved(name)
    table = read_inputs(files[1], model)
    answers = model.answer(table.dense(), table.starts())
    return {
        "hash": model.hash,
        "predict": predictions(*files, "--details"),
        "predict --float": predictions(*files, "--float"),
        "inputs": answers.inputs.tolist(),
        "scores": answers.scores.tolist(),
        "fields": {field: values.tolist() for field, values in answers.fields.items()},
    }


def c_names(name):
    """The header's functions and macros, with the type or the value of each."""
    header = c_sources(saved(name))["model.h"]
    return re.findall(r"(?m)^(\w[^(\n]*\bmodel_\w+\(.*\);|#define MODEL_\w+(?: \d+\b)?)", header)


@pytest.mark.parametrize("name", NAMES + LATER_NAMES)
def test_it_opens_and_answers_as_it_did(name):
    assert observed(name) | {"c": None} == pinned(name) | {"c": None}


@pytest.mark.parametrize("name", NAMES + LATER_NAMES)
def test_it_is_saved_again_byte_for_byte(name, tmp_path):
    save(saved(name), tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == file_of(name, ".json").read_bytes()
    assert saved(name).encoded.version == (2 if name in NAMES else 3)


@pytest.mark.parametrize("name", NAMES + LATER_NAMES)
def test_its_header_keeps_every_name(name):
    assert set(c_names(name)) >= set(pinned(name)["c"])


@pytest.mark.parametrize("name", [name for name in NAMES + LATER_NAMES if "trained" in name])
def test_a_trained_one_still_gives_its_recipe(name):
    model = saved(name)
    record = json.loads(json.dumps(SearchRecord.of(model).as_json()))
    written = model.training["search"]
    assert record["recipe"] == record["recipe"] | written["recipe"]
    assert record == record | written | {"recipe": record["recipe"]}


@pytest.mark.slow
def test_inspect_names_a_guard_and_a_pipeline_s_steps():
    guarded, imported = (
        lufe_edge.load(FOLDER / f"{name}.json")
        for name in ("trained-classify", "columns-rbf-value")
    )
    assert (guarded.inspect()["guarded"], imported.inspect()["guarded"]) == (True, False)
    assert "flags rows unlike any in training" in guarded.summary()
    assert re.search(r"Interval +0\.\d+ to 0\.\d+", guarded.summary())
    assert "StandardScaler, SVR" in imported.summary()


def test_every_kind_of_part_and_every_statistic_has_a_model():
    models = list(map(saved, NAMES + LATER_NAMES))
    for part, union in ("front", AnyFront), ("scorer", AnyScorer), ("head", AnyHead):
        assert {type(getattr(model, part)) for model in models} == set(get_args(get_args(union)[0]))
    adapters = {type(model.adapter) for model in models if model.adapter}
    assert adapters == set(get_args(get_args(AnyAdapter)[0]))
    windows = [model.front for model in models if isinstance(model.front, Signal)]
    assert {each.statistic for front in windows for each in front.features} == set(STATISTICS)

"""The names that a user's program sees."""

import re
import subprocess
from pathlib import Path

import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.sources import input_constants
from tests.models import random_model, random_signal_model
from tests.support import require


def model_of(*names):
    return random_model(k=len(names), names=names)


def test_a_name_keeps_its_letters_and_digits():
    model = model_of("acc_x [mg]", "Größe", "2nd.stage", "LOW")
    expected = ["ACC_X_MG", "GROSSE", "2ND_STAGE", "LOW"]
    assert input_constants(model, "fan") == [f"FAN_INPUT_{name}" for name in expected]


def test_names_that_c_cannot_tell_apart_stay_apart_in_any_selection():
    names = ("a b", "a-b", "A_B", "温度", "湿度", "%", "*/", "y" * 99 + "1", "y" * 99 + "2")
    model = model_of(*names)
    constants = input_constants(model)
    assert len(set(constants)) == len(names)
    assert all(re.fullmatch(r"\w{1,63}", constant, re.ASCII) for constant in constants)
    assert input_constants(model_of("a-b").replace(columns=model.columns)) == constants[1:2]
    assert input_constants(model_of("温度")) != input_constants(model_of("湿度"))


def test_a_program_follows_its_inputs_or_fails_to_compile(tmp_path):
    require("gcc")

    def compiles(model, place):
        for file, text in c_sources(model).items():
            (tmp_path / file).write_text(text, encoding="utf-8")
        program = f'#include "model.h"\nchar check[MODEL_INPUT_TEMP == {place} ? 1 : -1];'
        command = ["gcc", "-fsyntax-only", "-I", tmp_path, "-xc", "-"]
        return subprocess.run(command, input=program.encode(), capture_output=True).returncode == 0

    assert compiles(model_of("temp", "light"), 0)
    assert compiles(model_of("light", "temp"), 1)
    assert not compiles(model_of("wind", "light"), 0)


DOCS = Path(__file__).parents[2] / "docs"
INCLUDE_GUARDS = {"LUFE_H", "LUFE_GENERATED_MODEL_H"}


@pytest.mark.parametrize("model", [random_model(centres=3), random_signal_model()])
def test_every_macro_in_a_public_header_is_documented(model):
    sources = c_sources(model)
    defined = set(re.findall(r"^#define (\w+)", sources["model.h"] + sources["lufe.h"], re.M))
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    assert "MODEL_HASH" in defined
    assert "MODEL_INPUT_<NAME>" in manual
    defined -= set(input_constants(model))
    assert defined - set(re.findall(r"\w+", manual)) == INCLUDE_GUARDS

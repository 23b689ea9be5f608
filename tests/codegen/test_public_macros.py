import re
from pathlib import Path

import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.sources import input_constants
from tests.models import random_model, random_signal_model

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

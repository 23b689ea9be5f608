from contextlib import closing

import pytest

from lufe_edge.device.run.native import build_native
from tests.link.rig import NativeBoard
from tests.models import random_model, random_signal_model
from tests.support import SANITISED, STRICT, require

MODELS = {
    "table": lambda: random_model(k=6, n_classes=5, classes=["a", "Größe", "c,d", "LOW", "-1"]),
    "signal": lambda: random_signal_model(window=20, hop=7),
}


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """Each model with its serial loop, built once under the sanitisers."""
    require("cc")
    models = {kind: make() for kind, make in MODELS.items()}
    return {
        kind: (model, build_native(model, tmp_path_factory.mktemp(kind), SANITISED + STRICT))
        for kind, model in models.items()
    }


@pytest.fixture
def kind():
    """Tests that are for signals too set this by parametrising it."""
    return "table"


@pytest.fixture
def model(programs, kind):
    return programs[kind][0]


@pytest.fixture
def board(programs, kind):
    with closing(NativeBoard(programs[kind][1])) as started:
        yield started

import logging

import pytest

from lufe_edge.data import read_table
from tests.data.samples import save


@pytest.fixture(autouse=True)
def _notices(caplog):
    caplog.set_level(logging.INFO, "lufe_edge")


@pytest.fixture
def read(tmp_path):
    return lambda content, **roles: read_table(save(tmp_path / "data.csv", content), **roles)

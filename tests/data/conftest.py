import logging

import pytest

from lufe_edge.data import read_table
from tests.data.samples import save, zipped


@pytest.fixture(autouse=True)
def _notices(caplog):
    caplog.set_level(logging.INFO, "lufe_edge")


@pytest.fixture
def read(tmp_path):
    return lambda content, **roles: read_table(save(tmp_path / "data.csv", content), **roles)


@pytest.fixture(params=["folder", "zip"])
def lay_out(request, tmp_path):
    def lay_out(files):
        if request.param == "zip":
            inside = {f"export/{name}": content for name, content in files.items()}
            return save(tmp_path / "data.zip", zipped(inside | {"__MACOSX/._a.csv": b"\0\5"}))
        for name, content in files.items():
            save(tmp_path / "data" / name, content)
        return tmp_path / "data"

    return lay_out

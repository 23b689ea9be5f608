"""What every command shares: its standard streams, whatever state they are in."""

import subprocess
import sys
from pathlib import Path

import pytest

from lufe_edge.model import save
from tests.models import random_model

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture
def shell(tmp_path):
    model = random_model(k=2)
    save(model, tmp_path / "model.json")
    (tmp_path / "rows.csv").write_text(",".join(model.inputs) + "\n" + "1,2\n" * 20_000)

    def run(line):
        command = ["sh", "-c", f'"$0" -m lufe_edge {line}', sys.executable]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.slow
@pytest.mark.parametrize("line", ["predict model.json rows.csv", "inspect model.json --json"])
def test_a_full_disk_is_named(shell, line):
    result = shell(f"{line} > /dev/full")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("error: ")
    assert "No space left on device" in result.stderr.splitlines()[-1]


@pytest.mark.slow
def test_a_reader_that_leaves_early_is_no_error(shell):
    result = shell("predict model.json rows.csv | head -n 1")
    assert len(result.stdout.splitlines()) == 1
    assert "error" not in result.stderr.lower()


@pytest.mark.slow
def test_closed_input_is_empty(shell):
    assert (
        shell("predict model.json - <&-").stderr == shell("predict model.json - < /dev/null").stderr
    )


@pytest.mark.slow
def test_closed_output_does_not_stop_an_export(shell, tmp_path):
    assert shell("export model.json -o out >&-").returncode == 0
    assert list((tmp_path / "out").glob("*.h"))

"""The package works away from the checkout. Its dependencies are borrowed, so pip stays offline."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require

CHECKOUT = Path(__file__).parent.parent
PACKAGED = "lufe_edge", "firmware", "templates", "boards"


def run(*command, cwd, **environment):
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    return result


def wheel_by_way_of_an_sdist(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "-o", folder, CHECKOUT, cwd=folder)
    return next(folder.glob("*.whl"))


def install(source, site):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "-t", site, source, cwd=site.parent)
    return site


def sources(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


def test_a_clone_needs_no_symlink():
    """Git on Windows would leave a file of text in its place."""
    paths = (path for name in PACKAGED for path in (CHECKOUT / name).rglob("*"))
    assert [path for path in paths if path.is_symlink()] == []


@pytest.mark.slow
def test_a_wheel_holds_all_the_c_and_runs_its_demo(tmp_path):
    require("cc")
    site = install(wheel_by_way_of_an_sdist(tmp_path), tmp_path / "site")
    for name in PACKAGED[1:]:
        assert sources(site / "lufe_edge" / name) == sources(CHECKOUT / name)

    def installed(*arguments):
        return run(sys.executable, *arguments, cwd=tmp_path, PYTHONPATH=str(site))

    home = installed("-c", "from lufe_edge.files import packaged; print(packaged('firmware'))")
    assert Path(home.stdout.strip()) == site / "lufe_edge" / "firmware"
    program = site / "bin" / "lufe-edge"
    demo = installed(program, "demo")
    shown = demo.stdout
    advice = [line for line in (shown + demo.stderr).splitlines() if "digits.json" not in line]
    assert not re.findall(r"--[a-z-]+", "\n".join(advice)), "the demo takes no such flag"
    assert "0 mismatches in 360 rows" in shown
    assert "flash lufe-demo/digits.json --board uno" in shown

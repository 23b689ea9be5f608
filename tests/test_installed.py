"""The package works away from the checkout. Its dependencies are borrowed, so pip stays offline."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require
from tests.targets.tools import require_arduino

CHECKOUT = Path(__file__).parent.parent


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


def clone_without_symlinks(folder):
    """As Git makes it on Windows."""
    require("git")
    source = folder / "source"
    shutil.copytree(CHECKOUT, source, symlinks=True, ignore=shutil.ignore_patterns(".*"))
    shutil.copy(CHECKOUT / ".gitignore", source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Copy"]:
        run("git", *command, cwd=source)
    run("git", "clone", "--config", "core.symlinks=false", source, folder / "clone", cwd=folder)
    return folder / "clone"


@pytest.mark.slow
@pytest.mark.parametrize("make", [wheel_by_way_of_an_sdist, clone_without_symlinks])
def test_demo_and_firmware_build(make, tmp_path):
    require_arduino()
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run(sys.executable, "-m", "pip", "install", *offline, "-t", site, make(tmp_path), cwd=tmp_path)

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
    flags = ["--board", "uno", "--build-only", "--toolchain", "system", "-o", "project"]
    installed(program, "flash", "lufe-demo/digits.json", *flags)
    assert list((tmp_path / "project").rglob("firmware.hex"))
    assert not list(site.rglob(".pio"))

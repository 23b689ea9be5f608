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
    shutil.copytree(
        CHECKOUT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__")
    )
    shutil.copy(CHECKOUT / ".gitignore", source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Copy"]:
        run("git", *command, cwd=source)
    run("git", "clone", "--config", "core.symlinks=false", source, folder / "clone", cwd=folder)
    return folder / "clone"


def install(source, site):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "-t", site, source, cwd=site.parent)
    return site


def program_files(site):
    """All but pip's notes of where they came from."""
    paths = (path for path in site.rglob("*") if path.name not in ("direct_url.json", "RECORD"))
    return {path.relative_to(site): path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.slow
def test_a_wheel_and_a_clone_install_the_same_program_which_runs_its_demo_and_builds(tmp_path):
    require_arduino()
    site = install(wheel_by_way_of_an_sdist(tmp_path), tmp_path / "site")
    from_clone = install(clone_without_symlinks(tmp_path), tmp_path / "other site")
    assert program_files(from_clone) == program_files(site)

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

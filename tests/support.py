"""Helpers that any test may use."""

import os
import shutil
import subprocess
import sys

import pytest


def unavailable(what):
    """Skip for want of a tool; under CI, where all are installed, fail."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def require(*programs):
    for program in programs:
        if shutil.which(program) is None:
            unavailable(program)


def lufe(*arguments, status=0, stdin=None, cwd=None):
    """Run the real command, and check how it ends."""
    result = subprocess.run(
        [sys.executable, "-m", "lufe_edge", *map(str, arguments)],
        input=stdin,
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result

"""Helpers that any test may use."""

import os
import shutil
import subprocess
import sys

import pytest

from tests import forked

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
# Optimising the sanitisers' checks takes several times as long as running them.
SANITISED = ("-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")

_TIMEOUT = 600


def unavailable(what):
    """Skip for want of a tool; under CI, where all are installed, fail."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def require(*programs):
    for program in programs:
        if shutil.which(program) is None:
            unavailable(program)


def slow_after(n_quick, cases):
    """Cases for `parametrize`, of which `make check` runs only the first few."""
    values = [case if isinstance(case, tuple) else (case,) for case in cases]
    slow = (pytest.param(*case, marks=pytest.mark.slow) for case in values[n_quick:])
    return [*(pytest.param(*case) for case in values[:n_quick]), *slow]


def lufe(*arguments, status=0, stdin=None, cwd=None, fresh=False):
    """Run the real command in a process of its own, and check how it ends.

    `fresh` starts a new interpreter, which takes seconds longer. It is for tests of what Python
    settles as it starts, such as the locale or the hash seed. So does `stdin`, which is a pipe.
    """
    words = list(map(str, arguments))
    if fresh or stdin is not None or not forked.is_served():
        result = subprocess.run(
            [sys.executable, "-m", "lufe_edge", *words],
            input=stdin,
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT,
        )
    else:
        result = forked.run(words, cwd=cwd, timeout=_TIMEOUT)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result

"""Runs `python -m lufe_edge` as a process of its own, without Python's slow start.

Each command is forked from a server that has already imported the large libraries. The package
itself is imported anew every time, so nothing of it carries over from one command to the next.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

AVAILABLE = "forkserver" in multiprocessing.get_all_start_methods()

_PRELOADED = [
    *("pytest", "typer", "rich.progress", "rich.table", "pydantic.main", "jinja2", "pandas"),
    *("scipy.stats", "sklearn.ensemble", "sklearn.feature_selection", "sklearn.svm", "cvxopt"),
    *("matplotlib.figure", "elftools.elf.elffile", __name__),
]
_STREAMS = ("stdin", "stdout", "stderr")


def run(arguments, *, cwd, timeout):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, stream) for stream in _STREAMS]
        files[0].touch()
        setting = arguments, files, cwd or Path.cwd(), dict(os.environ)
        process = context.Process(target=_become_the_command, args=setting)
        process.start()
        try:
            process.join(timeout)
            if (status := process.exitcode) is None:
                raise subprocess.TimeoutExpired(arguments, timeout)
        finally:
            process.kill()
        printed = (file.read_text(encoding="utf-8") for file in files[1:])
        return subprocess.CompletedProcess(arguments, status, *printed)


def _become_the_command(arguments, files, cwd, environment):
    for descriptor, (stream, file) in enumerate(zip(_STREAMS, files, strict=True)):
        mode = "w" if descriptor else "r"
        with file.open(mode) as opened:
            os.dup2(opened.fileno(), descriptor)
        errors = "backslashreplace" if stream == "stderr" else "strict"
        setattr(sys, stream, os.fdopen(descriptor, mode, encoding="utf-8", errors=errors))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    runpy.run_module("lufe_edge", run_name="__main__")

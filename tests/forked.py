"""Runs `python -m lufe_edge` as a process of its own, without Python's slow start.

Each command is forked from a server that has done the importing, and that runs no command itself,
so nothing carries over from one to the next. All of pytest's workers share the server.
"""

import gc
import importlib
import multiprocessing
import os
import pkgutil
import runpy
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Client, Connection, wait
from pathlib import Path

_ADDRESS = "LUFE_TEST_SERVER"
_STREAMS = ("stdin", "stdout", "stderr")

# What the commands import only as they run.
_LIBRARIES = (
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "rich.progress",
    "typer.rich_utils",
)


@contextmanager
def serving():
    """Offers a server to this process and its children, unless there is one, or no fork."""
    if is_served() or "fork" not in multiprocessing.get_all_start_methods():
        yield
        return
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        os.environ[_ADDRESS] = f"{folder}/socket"
        listener.bind(os.environ[_ADDRESS])
        listener.listen()
        command = [sys.executable, "-m", __name__, str(listener.fileno())]
        root = Path(__file__).parent.parent
        server = subprocess.Popen(
            command, cwd=root, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]
        )
        listener.close()  # so that a server that has died is not waited for
        with server:
            yield
        del os.environ[_ADDRESS]


def is_served():
    return _ADDRESS in os.environ


def run(arguments, *, cwd, timeout):
    with tempfile.TemporaryDirectory() as folder, Client(os.environ[_ADDRESS]) as server:
        files = [Path(folder, stream) for stream in _STREAMS]
        files[0].touch()
        server.send((arguments, files, Path(cwd or ".").absolute(), dict(os.environ)))
        if not server.poll(timeout):
            raise subprocess.TimeoutExpired(arguments, timeout)
        status = server.recv()
        printed = (file.read_text(encoding="utf-8") for file in files[1:])
        return subprocess.CompletedProcess(arguments, status, *printed)


def _serve(listener):
    """Until its input is closed. A run that asks for no command does not pay for the imports."""
    while sys.stdin not in wait([sys.stdin, listener]):
        _import_ahead()
        with Connection(listener.accept()[0].detach()) as client:
            multiprocessing.Process(target=_attend, args=[client]).start()


def _attend(client):
    command = multiprocessing.Process(target=_become_the_command, args=client.recv())
    command.start()
    if client in wait([client, command.sentinel]):  # the test has given up
        command.kill()
    else:
        command.join()
        client.send(command.exitcode)


@cache
def _import_ahead():
    """All but `cli`, which looks at the terminal and the environment as it is imported."""
    import lufe_edge

    gc.disable()
    modules = (each.name for each in pkgutil.walk_packages(lufe_edge.__path__, "lufe_edge."))
    for name in (*_LIBRARIES, *modules):
        if not name.startswith(("lufe_edge.cli", "lufe_edge.__main__")):
            importlib.import_module(name)
    templates = importlib.import_module("lufe_edge.codegen.rendering")._environment()
    for name in templates.list_templates(["j2"]):
        if name.startswith("c/"):
            templates.get_template(name)
    gc.freeze()
    gc.enable()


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


if __name__ == "__main__":
    multiprocessing.set_start_method("fork")
    with suppress(KeyboardInterrupt):
        _serve(socket.socket(fileno=int(sys.argv[1])))

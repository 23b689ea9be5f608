"""The `lufe-edge` program."""

import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from typing import Annotated

import typer

from lufe_edge.cli.commands.boards import boards
from lufe_edge.cli.commands.compare import compare
from lufe_edge.cli.commands.demo import demo
from lufe_edge.cli.commands.doctor import doctor
from lufe_edge.cli.commands.evaluate import evaluate
from lufe_edge.cli.commands.export import export
from lufe_edge.cli.commands.flash import flash
from lufe_edge.cli.commands.inspect import inspect
from lufe_edge.cli.commands.predict import predict
from lufe_edge.cli.commands.record import record
from lufe_edge.cli.commands.simulate import simulate
from lufe_edge.cli.commands.stream import stream
from lufe_edge.cli.commands.train import train
from lufe_edge.cli.commands.verify import verify
from lufe_edge.cli.console import Notices, err
from lufe_edge.cli.help import Command, Program
from lufe_edge.errors import LufeError

app = typer.Typer(
    cls=Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "On this computer": [demo, train, inspect, predict, evaluate, export, compare],
    "With a board, or a simulated one": [flash, stream, verify, record, simulate, boards, doctor],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(cls=Command, rich_help_panel=_panel)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lufe-edge {metadata.version('lufe-edge')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Train with every sensor feature; ship a fixed-point model that reads only k of them."""


def main() -> None:
    # The libraries' many objects stay to the end. Python would search them for garbage again and
    # again while it imports them, and once more as it exits.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # A service may start a program with these closed.
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # labels keep their spelling in any locale
    # As an exception, so that workers, simulators and half-written files are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    log = logging.getLogger("lufe_edge")
    log.setLevel(logging.INFO)
    log.addHandler(Notices())
    try:
        _run()
    except LufeError as error:
        err.print(f"error: {error}", style="red")
        sys.exit(error.exit_code)


def _run() -> None:
    try:
        try:
            app(prog_name="lufe-edge")
        finally:
            sys.stdout.flush()
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python tries again on its way out
        if isinstance(error, BrokenPipeError):  # the reader has all that it wants
            sys.exit(1)
        raise LufeError(
            f"Cannot use {error.filename or 'a file'}: {error.strerror or error}",
            "Check the free space and the permissions, then try again",
        ) from error

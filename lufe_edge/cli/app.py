"""The `lufe-edge` program: its commands, its help, and the one place that catches errors."""

import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from lufe_edge.cli.adapt import adapt, update
from lufe_edge.cli.compare import compare
from lufe_edge.cli.console import Notices, err
from lufe_edge.cli.demo import demo
from lufe_edge.cli.devices import boards, doctor, flash, simulate, verify
from lufe_edge.cli.live import logger, record, stream
from lufe_edge.cli.models import evaluate, export, inspect, predict
from lufe_edge.cli.train import train
from lufe_edge.errors import LufeError
from lufe_edge.version import VERSION

# For an option that names no metavar of its own, by the type that Typer would show.
_PLACEHOLDERS = {"int": "N", "float": "NUMBER", "path": "PATH", "str": "TEXT"}


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return [_in_plain_words(parameter, ctx) for parameter in super().get_params(ctx)]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(each.metavar or str(each.name).upper() for each in arguments)]


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return [_in_plain_words(parameter, ctx) for parameter in super().get_params(ctx)]


def _in_plain_words(parameter: Any, ctx: Any) -> Any:
    if parameter.param_type_name == "argument":
        parameter.display_type_rich = lambda ctx: None  # its name says enough
    elif parameter.is_flag:
        parameter.metavar = ""
    elif parameter.metavar is None:
        shown = parameter.display_type(ctx).strip("<>").removesuffix(" range")
        parameter.metavar = _PLACEHOLDERS.get(shown, shown)
    return parameter


app = typer.Typer(
    cls=Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "On this computer": [demo, train, inspect, predict, evaluate, adapt, export, compare],
    "With a board, or a simulated one": [
        flash,
        update,
        stream,
        verify,
        logger,
        record,
        simulate,
        boards,
        doctor,
    ],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(cls=Command, rich_help_panel=_panel)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lufe-edge {VERSION}")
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

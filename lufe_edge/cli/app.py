"""The `lufe-edge` program."""

import importlib
import logging
import pkgutil
import sys

import typer

from lufe_edge.cli import commands
from lufe_edge.cli.console import Notices, err
from lufe_edge.errors import LufeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _about() -> None:
    """Train with every sensor feature; ship a fixed-point classifier that reads only k of them."""


for _module in pkgutil.iter_modules(commands.__path__):
    if len(sys.argv) < 2 or sys.argv[1] in (_module.name, "--help"):
        app.command(_module.name)(
            getattr(importlib.import_module(f"{commands.__name__}.{_module.name}"), _module.name)
        )


def main() -> None:
    log = logging.getLogger("lufe_edge")
    log.setLevel(logging.INFO)
    log.addHandler(Notices())
    try:
        app(prog_name="lufe-edge")
    except LufeError as error:
        err.print(f"error: {error}", style="red")
        sys.exit(error.exit_code)

"""`lufe-edge inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import out


def inspect(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what a model reads, computes and answers."""
    from lufe_edge.model import load
    from lufe_edge.report.inspection import description, facts

    loaded = load(model)
    if as_json:
        print(json.dumps(facts(loaded), indent=2))
    else:
        out.print(description(loaded))

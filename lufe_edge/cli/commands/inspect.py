"""`lufe-edge inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import out


def inspect(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    board: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Give the cost on this board, not the one trained for."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what a model reads, computes, answers and costs."""
    from lufe_edge.boards import find_board
    from lufe_edge.model import load
    from lufe_edge.report.inspection import description, facts

    loaded, chosen = load(model), None if board is None else find_board(board)
    if as_json:
        print(json.dumps(facts(loaded, chosen), indent=2))
    else:
        out.print(description(loaded, chosen))

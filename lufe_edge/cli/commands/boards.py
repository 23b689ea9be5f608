"""`lufe-edge boards`."""

import json
from typing import Annotated

import typer
from rich.table import Table

from lufe_edge.cli.console import out


def boards(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the boards, and what has really been run for each."""
    from lufe_edge.boards import all_boards

    if as_json:
        keys = {"id", "name", "aliases", "cpu", "clock_hz", "flash", "ram", "tested"}
        print(json.dumps([board.model_dump(include=keys) for board in all_boards()], indent=2))
        return
    table = Table("Board", "CPU", box=None, pad_edge=False)
    for heading in ("Flash", "RAM"):
        table.add_column(heading, justify="right")
    table.add_column("Tested")
    for board in all_boards():
        table.add_row(board.id, board.cpu, f"{board.flash:,}", f"{board.ram:,}", board.tested)
    out.print(table)
    out.print("\nNone was tested on a physical board. --board also takes a .toml file of your own.")

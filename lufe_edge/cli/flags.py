"""Flags that several commands share."""

from typing import Annotated

import typer

_PANEL = "Data"

Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEXT", help="A cell that marks a gap, such as -200.", rich_help_panel=_PANEL
    ),
]
SkipBadRows = Annotated[
    bool,
    typer.Option(
        "--skip-bad-rows", help="Skip and count lines that are no readings.", rich_help_panel=_PANEL
    ),
]
Channels = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, help="Each line is a window of N channels.", rich_help_panel=_PANEL
    ),
]
KeepNumbers = Annotated[
    bool,
    typer.Option(
        "--keep-numbers", help="Files jog_1 and jog_2 are two classes.", rich_help_panel=_PANEL
    ),
]
PathPattern = Annotated[
    str | None,
    typer.Option(
        metavar="PATTERN",
        help="What the paths in a folder mean, such as '{group}/{label}_*'.",
        rich_help_panel=_PANEL,
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="The labels of files, or of ranges of time.", rich_help_panel=_PANEL
    ),
]
Rename = Annotated[
    list[str] | None,
    typer.Option(
        metavar="OLD=NEW", help="Rename a class, or merge it with another.", rich_help_panel=_PANEL
    ),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        help="Columns that are features, whatever is guessed.",
        rich_help_panel=_PANEL,
    ),
]
Smooth = Annotated[
    int, typer.Option(metavar="N", help="Steady a signal's answers over the last N, as in C.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that lufe-edge would otherwise keep.")
]

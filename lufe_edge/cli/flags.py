"""Flags that several commands share, and those that `train` takes from its options."""

from collections.abc import Callable
from dataclasses import fields
from inspect import Parameter, signature
from typing import Annotated, Any, ForwardRef

import typer

from lufe_edge.training.options import OPTIONS, TYPES, Options, Pairs, Texts, spelt

_PANELS = {each.name: group.panel for group in Options.__bases__ for each in fields(group)}  # type: ignore[attr-defined]


def _flag(name: str) -> Any:
    option = OPTIONS[name]
    panel = None if option.common else _PANELS[name]
    least = 1 if name == "channels" else None
    return typer.Option(
        spelt(name), min=least, metavar=option.metavar, help=option.help, rich_help_panel=panel
    )


def with_training_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Has Typer pass each field of `Options` to the command's last parameter, `**flags`."""

    def parameter(name: str) -> Parameter:
        kind = TYPES[name]
        if kind in (Texts, Pairs):
            kind = list[str]
        elif isinstance(kind, ForwardRef):  # a model, which the command loads from its path
            kind = str
        return Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, _flag(name)],
        )

    *own, _ = signature(command).parameters.values()
    command.__signature__ = signature(command).replace(parameters=[*own, *map(parameter, OPTIONS)])  # type: ignore[attr-defined]
    return command


Missing = Annotated[list[str] | None, _flag("missing")]
SkipBadRows = Annotated[bool, _flag("skip_bad_rows")]
Channels = Annotated[int | None, _flag("channels")]
KeepNumbers = Annotated[bool, _flag("keep_numbers")]
PathPattern = Annotated[str | None, _flag("path")]
Labels = Annotated[str | None, _flag("labels")]
Rename = Annotated[list[str] | None, _flag("rename")]
Keep = Annotated[list[str] | None, _flag("keep")]
Smooth = Annotated[
    int, typer.Option(metavar="N", help="Steady a signal's answers over the last N, as in C.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that lufe-edge would otherwise keep.")
]

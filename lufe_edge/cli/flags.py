"""Flags that several commands share, and those that `train` and `compare` take from options."""

from collections.abc import Callable
from dataclasses import fields
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, ForwardRef, get_args

import typer

from lufe_edge.errors import LufeError
from lufe_edge.study.options import Listed
from lufe_edge.training.options import OPTIONS, DataOptions, Option, Pairs, Texts, spelt

Command = Callable[..., None]


def with_flags(*groups: Any) -> Callable[[Command], Command]:
    """Has Typer pass each field of these groups to the command's last parameter, `**flags`."""

    def parameter(name: str, kind: Any, option: Option, panel: str) -> Parameter:
        if isinstance(option, Listed) or isinstance(kind, ForwardRef):  # a model or data: its path
            kind = str
        elif kind in (Texts, Pairs):
            kind = list[str]
        elif str in get_args(kind):  # perhaps a number, or else a word
            kind = str
        annotation = Annotated[kind | None, _flag(name, option, panel)]
        return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def decorated(command: Any) -> Command:
        *own, _ = signature(command).parameters.values()
        for group in groups:
            for each in fields(group):
                kind, option = get_args(each.type)
                own.append(parameter(each.name, kind, option, group.panel))
        command.__signature__ = signature(command).replace(parameters=own)
        return command  # type: ignore[no-any-return]

    return decorated


def _flag(name: str, option: Option | None = None, panel: str = DataOptions.panel) -> Any:
    option = option or OPTIONS[name]
    return typer.Option(
        spelt(name),
        min=1 if name == "channels" else None,
        metavar=option.metavar,
        help=option.help,
        callback=_splitter(name, option) if isinstance(option, Listed) else None,
        rich_help_panel=None if option.common else panel,
    )


def _splitter(name: str, option: Listed) -> Callable[[str | None], object]:
    def values(text: str | None) -> object:
        try:
            parts = () if text is None else text.lower().split(",")
            return [option.parse(part.strip()) for part in parts] or None
        except ValueError:
            raise LufeError(
                f"{spelt(name)} cannot take {text!r}",
                "Give numbers of the right kind, with commas between",
            ) from None

    return values


ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")]
Missing = Annotated[list[str] | None, _flag("missing")]
SkipBadRows = Annotated[bool, _flag("skip_bad_rows")]
Channels = Annotated[int | None, _flag("channels")]
PathPattern = Annotated[str | None, _flag("path")]
Labels = Annotated[str | None, _flag("labels")]
Rename = Annotated[list[str] | None, _flag("rename")]
Smooth = Annotated[
    int, typer.Option(metavar="N", help="Steady a signal's answers over the last N, as in C.")
]
Updatable = Annotated[
    bool,
    typer.Option("--updatable", help="Keep the tables in RAM, so that `update` can send new ones."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that lufe-edge would otherwise keep.")
]

"""Flags that several commands share, and those that `train` and `compare` take from options."""

from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, ForwardRef, get_args

import typer

from lufe_edge.errors import LufeError
from lufe_edge.study.options import Listed
from lufe_edge.training.options import DataOptions, Option, Pairs, Texts, spelt

Command = Callable[..., None]

_READING = "missing", "skip_bad_rows", "channels", "path", "labels", "rename"


def with_flags(*groups: Any) -> Callable[[Command], Command]:
    """Has Typer pass each field of these groups to the command's last parameter, `**flags`."""
    return _taking([(each, group.panel) for group in groups for each in fields(group)])


def with_reading_flags(command: Command) -> Command:
    """The same for the flags that `ReadOptions.of` takes for a trained model's data."""
    wanted = (each for each in fields(DataOptions) if each.name in _READING)
    return _taking([(each, DataOptions.panel) for each in wanted])(command)


def _taking(flags: list[tuple[Field[Any], str]]) -> Callable[[Command], Command]:
    def decorated(command: Any) -> Command:
        *own, _ = signature(command).parameters.values()
        more = (_parameter(each.name, *get_args(each.type), panel=panel) for each, panel in flags)
        command.__signature__ = signature(command).replace(parameters=[*own, *more])
        return command  # type: ignore[no-any-return]

    return decorated


def _parameter(name: str, kind: Any, option: Option, *, panel: str) -> Parameter:
    if isinstance(option, Listed) or isinstance(kind, ForwardRef):  # a model or data: its path
        kind = str
    elif kind in (Texts, Pairs):
        kind = list[str]
    elif str in get_args(kind):  # perhaps a number, or else a word
        kind = str
    flag = typer.Option(
        spelt(name),
        min=1 if name == "channels" else None,
        metavar=option.metavar,
        help=option.help,
        callback=_splitter(name, option) if isinstance(option, Listed) else None,
        rich_help_panel=None if option.common else panel,
    )
    annotation = Annotated[kind | None, flag]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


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
Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")
]
Baud = Annotated[int, typer.Option(help="The firmware's baud rate.")]
Timeout = Annotated[
    float, typer.Option(min=0.1, help="Seconds that the board may go without answering.")
]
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

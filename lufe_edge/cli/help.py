"""Help that shows what to type. Left alone, Typer shows Python's types, such as `<bool>`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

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

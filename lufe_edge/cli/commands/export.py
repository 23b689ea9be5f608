"""`lufe-edge export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lufe_edge.cli.console import out
from lufe_edge.cli.flags import Force

_NEXT_STEPS = {
    "c": "Compile {name}.c with your program, and include {name}.h.",
    "arduino": "Put the folder in your sketchbook's libraries/, then open its ReadSensors example.",
    "platformio": "Put the folder in your project's lib/, and include {name}.h.",
    "esp-idf": "Put the folder in your project's components/, and include {name}.h.",
}


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ],
    name: Annotated[
        str, typer.Option(help="Begins each file and identifier, so that models can share a build.")
    ] = "model",
    format: Annotated[
        Literal["c", "arduino", "platformio", "esp-idf"],
        typer.Option(help="Plain C files, or a library with an example."),
    ] = "c",
    force: Force = False,
) -> None:
    """Write a model as C for your own program."""
    from lufe_edge.codegen import packages
    from lufe_edge.model import load

    written = packages.export(load(model), output, name, format, force=force)
    out.print(f"Wrote {len(written)} files to {output}.")
    out.print(_NEXT_STEPS[format].format(name=name))

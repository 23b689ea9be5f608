"""The commands that change a model in the field: adapt, update."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lufe_edge.cli.console import out
from lufe_edge.cli.flags import (
    Baud,
    Force,
    Timeout,
    with_reading_flags,
)
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT
from lufe_edge.errors import LufeError
from lufe_edge.files import write_atomically
from lufe_edge.outputs import MODEL, UPDATE, check_outputs


@with_reading_flags
def adapt(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Trained with --adaptable.")],
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="Examples from the new wearer or machine.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write the adapted model."),
    ] = None,
    port: Annotated[str | None, typer.Option(help="Teach the flashed board on this port.")] = None,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="LABELLED",
            help="Label DATA by all its sensors, with a teacher that is trained on this.",
        ),
    ] = None,
    normal: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="For a detector, a label to learn as normal, or all."),
    ] = None,
    baud: Baud = DEFAULT_BAUD,
    timeout: Timeout = DEFAULT_TIMEOUT,
    force: Force = False,
    **flags: Any,
) -> None:
    """Learn a new wearer, machine or class from a few examples, as the chip would."""
    from lufe_edge.api.adapting import adapted
    from lufe_edge.data import ReadOptions
    from lufe_edge.device.link.client import connect
    from lufe_edge.model import load, save

    loaded = load(model)
    loaded.required_adapter()
    if output is None and port is None:
        raise LufeError("What is learnt would go nowhere", "Give -o FILE, or --port, or both")
    check_outputs([(output, MODEL)], [model, data, teacher, flags.get("labels")], force=force)
    reading = ReadOptions.of(**flags)
    board = None if port is None else connect(port, loaded, baud=baud, timeout=timeout)
    result = adapted(loaded, data, reading, teacher=teacher, normal=(*(normal or ()),), board=board)
    out.print("\n".join(result.sentences))
    if port is not None:
        out.print(f"The board on {port} has stored it.")
    if output is not None:
        save(result.model, output)
        out.print(f"Wrote {output}.")


def update(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="Trained with --like the flashed model.")
    ],
    port: Annotated[
        str | None, typer.Option(help="A board that was flashed with --updatable.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the bytes, to send yourself."),
    ] = None,
    baud: Baud = DEFAULT_BAUD,
    timeout: Timeout = DEFAULT_TIMEOUT,
    force: Force = False,
) -> None:
    """Give a board a newly trained model of the same shape, without flashing it."""
    from lufe_edge.codegen.updates import update_bytes
    from lufe_edge.device.link.client import connect
    from lufe_edge.model import load

    if output is None and port is None:
        raise LufeError("The update would go nowhere", "Give --port, or -o FILE, or both")
    check_outputs([(output, UPDATE)], [model], force=force)
    loaded = load(model)
    if output is not None:
        write_atomically(output, content := update_bytes(loaded))
        out.print(f"Wrote {len(content):,} bytes to {output}. Pass them to model_update.")
    if port is not None:
        with connect(port, loaded, baud=baud, timeout=timeout, replacing=True) as device:
            out.print(f"The board on {port} runs model {device.model.hash}")

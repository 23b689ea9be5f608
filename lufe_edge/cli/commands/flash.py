"""`lufe-edge flash`."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.device.link.transport import DEFAULT_BAUD
from lufe_edge.errors import LufeError


def flash(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    board: Annotated[
        str, typer.Option(metavar="ID", help="One of `lufe-edge boards`, or a board's .toml file.")
    ],
    port: Annotated[
        str | None, typer.Option(help="Needed unless exactly one such board is attached.")
    ] = None,
    toolchain: Annotated[
        Literal["platformio", "system"] | None,
        typer.Option(
            help="system uses the installed AVR tools, and downloads nothing. It is the default"
            " for a simulated board, and platformio for any other."
        ),
    ] = None,
    build_only: Annotated[bool, typer.Option("--build-only", help="Do not upload.")] = False,
    baud: Annotated[int, typer.Option(min=2400, help="The firmware's baud rate.")] = DEFAULT_BAUD,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Keep the PlatformIO project here."),
    ] = None,
) -> None:
    """Build the firmware, upload it, and confirm that the board runs this model."""
    from lufe_edge.boards import find_board
    from lufe_edge.device import flashing
    from lufe_edge.device.build.firmware import build_firmware
    from lufe_edge.device.run.cost import model_cost
    from lufe_edge.model import load
    from lufe_edge.report.cost import cost_sentences

    loaded, chosen = load(model), find_board(board)
    if output and output.exists() and (output.is_file() or any(output.iterdir())):
        raise LufeError(f"{output} is in use already", "Give -o a new or empty folder")
    port = None if build_only else flashing.usable_port(chosen, port, baud)
    tools = toolchain or flashing.default_toolchain(chosen, port)
    chosen = flashing.as_attached(chosen, port)

    # After Ctrl-C a compiler may still be writing there, and on Windows a virus scanner reading.
    with tempfile.TemporaryDirectory(prefix="lufe-edge-", ignore_cleanup_errors=True) as scratch:
        wait = " (a first build downloads its tools)" if tools == "platformio" else ""
        err.print(f"Building for {chosen.name}{wait} ...")
        build = build_firmware(loaded, chosen, output or Path(scratch), tools, baud)
        ram = build.ram_bytes + build.stack_bytes
        out.print(cost_sentences(model_cost(loaded, chosen), chosen))
        out.print("The whole firmware, as it was built:")
        out.print(f"Flash  {build.flash_bytes:,} of {chosen.flash:,} bytes")
        out.print(f"RAM    {ram:,} of {chosen.ram:,} bytes, with room for the stack")
        if build_only:
            out.print(f"Built  {build.image if output else flashing.keep_image(build, loaded)}")
            return
        err.print(f"Uploading to {port or chosen.name} ...")
        port = flashing.upload_and_confirm(build, loaded, port, baud)
    out.print(f"The board on {port} runs model {loaded.hash}")

"""`lufe-edge simulate`."""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lufe_edge.cli.console import err
from lufe_edge.device.link.transport import DEFAULT_BAUD
from lufe_edge.errors import LufeError

if TYPE_CHECKING:
    from lufe_edge.boards import Board
    from lufe_edge.model import Model


def simulate(
    board: Annotated[str, typer.Option(metavar="ID", help="uno, mega, nano or nano-old.")],
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Start with this model flashed.")
    ] = None,
    pins: Annotated[
        str | None,
        typer.Option(
            metavar="DATA", help="Run the model's exported example, with these rows on A0 onwards."
        ),
    ] = None,
    sketch: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="With --pins, your edited copy of that example."),
    ] = None,
    baud: Annotated[int, typer.Option(min=2400, help="The firmware's baud rate.")] = DEFAULT_BAUD,
    fast: Annotated[
        bool, typer.Option("--fast", help="Compute faster than the real board would.")
    ] = False,
) -> None:
    """Run a simulated board on a serial port, whose name is printed first, until interrupted."""
    from lufe_edge.boards import find_board
    from lufe_edge.device.build.firmware import build_firmware
    from lufe_edge.device.run import simulator
    from lufe_edge.model import load

    if (pins is not None and model is None) or (sketch is not None and pins is None):
        raise LufeError(
            "--pins needs a model, and --sketch needs --pins",
            "Run `lufe-edge simulate MODEL --board uno --pins DATA`",
        )
    chosen = find_board(board)
    simulator.simulated_chip(chosen)
    with ExitStack() as running:
        with tempfile.TemporaryDirectory(prefix="lufe-edge-") as scratch:
            image = feed = None
            state = "is ready for `lufe-edge flash MODEL --board {board} --port {port}`"
            if model and pins is not None:
                image, feed = _example(load(model), chosen, pins, sketch, Path(scratch))
                state = "runs the example. Open {port} at 115200 baud to play the rows"
            elif model:
                image = build_firmware(load(model), chosen, Path(scratch), baud=baud).image
                state = "runs the model"
            simulation = simulator.simulate(chosen, image, paced=not fast, pins=feed)
            simulated = running.enter_context(simulation)
        with suppress(KeyboardInterrupt):
            print(simulated.port, flush=True)
            state = state.format(board=board, port=simulated.port)
            err.print(f"A simulated {chosen.name} {state}. Ctrl-C stops it.")
            simulated.wait()


def _example(
    model: "Model", board: "Board", data: str, sketch: Path | None, folder: Path
) -> tuple[Path, Path]:
    """Its image, and the file for the pins."""
    from lufe_edge.data import read_inputs
    from lufe_edge.device.run.pins import PinFeed, build_example

    feed = PinFeed.of(model, read_inputs(data, model).dense(), board)
    for pin, name in enumerate(model.inputs):
        count = f"analogRead(A{pin})"
        scaled = "{:.6g} + {:.6g} * ".format(*feed.scales[pin]) if feed.scales else ""
        err.print(f"{name} is {scaled}{count}")
    return build_example(model, board, folder, feed, sketch).image, feed.write(folder / "pins.txt")

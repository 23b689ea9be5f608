"""`lufe-edge simulate`."""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err
from lufe_edge.device.link.transport import DEFAULT_BAUD


def simulate(
    board: Annotated[str, typer.Option(metavar="ID", help="uno, mega, nano or nano-old.")],
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Start with this model flashed.")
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

    chosen = find_board(board)
    simulator.simulated_chip(chosen)
    with ExitStack() as running:
        with tempfile.TemporaryDirectory(prefix="lufe-edge-") as scratch:
            build = model and build_firmware(load(model), chosen, Path(scratch), baud=baud)
            image = build.image if build else None
            simulated = running.enter_context(simulator.simulate(chosen, image, paced=not fast))
        with suppress(KeyboardInterrupt):
            print(simulated.port, flush=True)
            flash = f"lufe-edge flash MODEL --board {board} --port {simulated.port}"
            state = "runs the model" if model else f"is ready for `{flash}`"
            err.print(f"A simulated {chosen.name} {state}. Ctrl-C stops it.")
            simulated.wait()

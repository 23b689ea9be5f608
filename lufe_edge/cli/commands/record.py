"""`lufe-edge record`."""

import signal
import threading
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT, open_serial


def record(
    port: Annotated[str, typer.Option(help="The board's serial port, or a pyserial URL.")],
    label: Annotated[str, typer.Option(metavar="NAME", help="The class being recorded.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The CSV file to append to.")
    ],
    baud: Annotated[int, typer.Option(help="The sketch's baud rate.")] = DEFAULT_BAUD,
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="Names for the values on each line.")
    ] = None,
    samples: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    timeout: Annotated[
        float,
        typer.Option(min=0.1, help="Seconds to wait for the first reading, or each of --samples."),
    ] = DEFAULT_TIMEOUT,
) -> None:
    """Collect labelled samples from a sketch that prints its readings, until Ctrl-C."""
    from rich.live import Live

    from lufe_edge.device.record.recording import Recorder
    from lufe_edge.device.record.sample_file import open_samples

    names = [name.strip() for name in columns.split(",")] if columns else []

    def progress() -> str:
        done = recorder.so_far
        return (
            f"{done.samples:,} samples, {done.rate:.1f} a second; lines skipped: {done.skipped:,}"
        )

    # A flag, not an exception, so that Ctrl-C cannot fall between reading a line and saving it.
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as held:
        # The file comes first, since opening the port may reset the board.
        recorder = Recorder(held.enter_context(open_samples(output)), label, names)
        transport = held.enter_context(open_serial(port, baud))
        err.print(f"Recording {label} from {port}. Press Ctrl-C to stop.")
        display = Live(console=err, get_renderable=progress, transient=True, redirect_stdout=False)
        with display if err.is_terminal else nullcontext():
            recorder.run(transport, stop.is_set, samples=samples, seconds=seconds, timeout=timeout)
    out.print(f"Added to {output}: {progress()}.")

"""The commands for a running board and its sensors: logger, record, stream."""

import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.cli.flags import (
    Baud,
    Data,
    Timeout,
    with_reading_flags,
)
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT, open_serial

if TYPE_CHECKING:
    from lufe_edge.device.listening import LiveAnswers


def logger(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder for the sketch.")
    ],
    sensor: Annotated[
        Literal["analog", "mpu6050"], typer.Option(help="What its my_sensors.h reads at first.")
    ] = "analog",
) -> None:
    """Write the Arduino sketch that prints your sensors' readings, for record and predict."""
    from lufe_edge.codegen.examples import SENSORS_FILE, write_logger

    sketch = write_logger(output, sensor)
    out.print(f"Wrote {sketch}. Its sensors and their rate are in {output / SENSORS_FILE}.")
    out.print("Upload it with the Arduino IDE, and then run `lufe-edge record`.")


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

    from lufe_edge.device.record import Recorder, open_samples

    names = [name.strip() for name in columns.split(",")] if columns else []

    def progress() -> str:
        done = recorder.so_far
        return (
            f"{done.samples:,} samples, {done.rate:.1f} a second; lines skipped: {done.skipped:,}"
        )

    should_stop = _interrupted()
    with ExitStack() as held:
        # The file comes first, since opening the port may reset the board.
        recorder = Recorder(held.enter_context(open_samples(output)), label, names)
        transport = held.enter_context(open_serial(port, baud))
        err.print(f"Recording {label} from {port}. Press Ctrl-C to stop.")
        display = Live(console=err, get_renderable=progress, transient=True, redirect_stdout=False)
        with display if err.is_terminal else nullcontext():
            recorder.run(transport, should_stop, samples=samples, seconds=seconds, timeout=timeout)
    out.print(f"Added to {output}: {progress()}.")


def _interrupted() -> Callable[[], bool]:
    """A flag, not an exception, so that Ctrl-C cannot fall between reading a line and using it."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop.is_set


def print_live(
    answers: "LiveAnswers", port: str, baud: int, timeout: float, json_lines: bool
) -> None:
    """What `predict --port` does."""
    from lufe_edge.report.answers import LiveWriter

    should_stop = _interrupted()
    with open_serial(port, baud) as transport:
        err.print(f"Answering the readings from {port}. Press Ctrl-C to stop.")
        writer = LiveWriter(answers.model, sys.stdout, json_lines=json_lines)
        for fields in answers.run(transport, should_stop, timeout):
            writer.write(fields)


@with_reading_flags
def stream(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model that the board runs.")],
    data: Data,
    port: Annotated[str, typer.Option(help="The board's serial port, or a pyserial URL.")],
    baud: Baud = DEFAULT_BAUD,
    timeout: Timeout = DEFAULT_TIMEOUT,
    json_lines: Annotated[bool, typer.Option("--json", help="Print JSON lines, not CSV.")] = False,
    live: Annotated[
        bool | None,
        typer.Option(
            help="Show label, confidence, rate and latency. On when output is redirected."
        ),
    ] = None,
    **flags: Any,
) -> None:
    """Send rows to a flashed board, and print each answer as it arrives."""
    from rich.live import Live

    from lufe_edge.data import ReadOptions, iter_inputs
    from lufe_edge.device.link.client import connect
    from lufe_edge.model import load
    from lufe_edge.report.answers import LiveWriter
    from lufe_edge.report.live import StreamView

    loaded = load(model)
    reading = ReadOptions.of(**flags)
    batches = iter_inputs(data, loaded, reading)
    if live is None:
        # Unasked, it keeps out of the way of answers that scroll by and of rows being typed.
        live = err.is_terminal and not (sys.stdout.isatty() or (data == "-" and sys.stdin.isatty()))
    with connect(port, loaded, baud=baud, timeout=timeout) as device:
        view = StreamView(device)
        # Answers bound for the same terminal must pass through the view, to scroll above it.
        shared = err.is_terminal and sys.stdout.isatty()
        display = Live(view, console=err, transient=err.is_terminal, redirect_stdout=shared)
        with display if live else nullcontext():
            writer = LiveWriter(device.model, sys.stdout, json_lines=json_lines)
            for answer in device.stream(batches):
                writer.write(answer.fields)
                view.add(answer)
    err.print(view.summary(), style="dim")

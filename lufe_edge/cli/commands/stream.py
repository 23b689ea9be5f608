"""`lufe-edge stream`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err
from lufe_edge.cli.flags import Channels, Labels, Missing, PathPattern, Rename, SkipBadRows
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT


def stream(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model that the board runs.")],
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")
    ],
    port: Annotated[str, typer.Option(help="The board's serial port, or a pyserial URL.")],
    baud: Annotated[int, typer.Option(help="The firmware's baud rate.")] = DEFAULT_BAUD,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds that the board may go without answering.")
    ] = DEFAULT_TIMEOUT,
    json_lines: Annotated[bool, typer.Option("--json", help="Print JSON lines, not CSV.")] = False,
    live: Annotated[
        bool | None,
        typer.Option(
            help="Show label, confidence, rate and latency. On when output is redirected."
        ),
    ] = None,
    missing: Missing = None,
    skip_bad_rows: SkipBadRows = False,
    channels: Channels = None,
    path: PathPattern = None,
    labels: Labels = None,
    rename: Rename = None,
) -> None:
    """Send rows to a flashed board, and print each answer as it arrives."""
    from rich.live import Live

    from lufe_edge.data import ReadOptions, iter_inputs
    from lufe_edge.device.link.client import connect
    from lufe_edge.model import load
    from lufe_edge.report.answers import AnswerWriter
    from lufe_edge.report.live import StreamView

    loaded = load(model)
    reading = ReadOptions.of(
        missing, skip_bad_rows, channels, path=path, labels=labels, rename=rename
    )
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
            writer = AnswerWriter(loaded, sys.stdout, json_lines=json_lines)
            sys.stdout.flush()
            for answer in device.stream(batches):
                writer.write(answer.fields)
                sys.stdout.flush()
                view.add(answer)
    err.print(view.summary(), style="dim")

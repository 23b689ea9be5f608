"""`lufe-edge verify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.cli.flags import Channels, Labels, Missing, PathPattern, Rename, SkipBadRows
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT
from lufe_edge.errors import CheckFailed, LufeError


def verify(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")
    ],
    target: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="native, uno, mega, cortex-m0, cortex-m4, cortex-m7, cortex-m33, rp2040, rv32"
            " or xtensa.",
        ),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="Check the flashed board on this port instead.")
    ] = None,
    baud: Annotated[int, typer.Option(help="The firmware's baud rate.")] = DEFAULT_BAUD,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds that the board may go without answering.")
    ] = DEFAULT_TIMEOUT,
    rows: Annotated[int | None, typer.Option(min=1, help="Use only the first rows.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    missing: Missing = None,
    skip_bad_rows: SkipBadRows = False,
    channels: Channels = None,
    path: PathPattern = None,
    labels: Labels = None,
    rename: Rename = None,
) -> None:
    """Check that the C gives the host's answers, bit for bit, and measure what it costs."""
    from lufe_edge.data import ReadOptions, read_inputs
    from lufe_edge.device.run.parity import verify_port, verify_target
    from lufe_edge.device.run.targets import find_target
    from lufe_edge.model import load
    from lufe_edge.report.verification import facts, mismatch_lines, summary

    if (target is None) == (port is None):
        raise LufeError(
            "verify needs one place to run the C",
            "Give either --target (such as native or uno) or --port",
        )
    chosen = None if target is None else find_target(target)
    loaded = load(model)
    reading = ReadOptions.of(
        missing, skip_bad_rows, channels, path=path, labels=labels, rename=rename
    )
    table = read_inputs(data, loaded, options=reading)
    values, starts = table.dense()[:rows], table.starts()[:rows]
    truth = None if table.labels is None else table.labels[:rows]
    if chosen:
        verdict = verify_target(chosen.name, loaded, values, starts, truth)
    else:
        verdict = verify_port(str(port), baud, loaded, values, starts, truth, timeout=timeout)

    where = chosen.name if chosen else str(port)
    if as_json:
        name = chosen.name if chosen else None
        print(json.dumps(facts(verdict, loaded, target=name, port=port), indent=2))
    else:
        clock_hz = chosen.clock_hz if chosen else None
        out.print(summary(verdict, loaded, where, clock_hz))
    if verdict.mismatches:
        err.print("\n".join(mismatch_lines(verdict, loaded, values)))
        raise CheckFailed(
            f"The C on {where} does not match the host",
            "Do not deploy this build; report it as a bug, with the model and the rows above",
        )

"""The commands that build a model for a board: boards, doctor, flash, verify, simulate."""

import json
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.table import Table
from rich.text import Text

from lufe_edge.cli.console import err, out
from lufe_edge.cli.flags import (
    Baud,
    Data,
    ModelFile,
    Timeout,
    Updatable,
    with_reading_flags,
)
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT
from lufe_edge.errors import CheckFailed, LufeError


def boards(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the boards, and what has really been run for each."""
    from lufe_edge.boards import all_boards

    if as_json:
        keys = {"id", "name", "aliases", "cpu", "clock_hz", "flash", "ram", "tested"}
        print(json.dumps([board.model_dump(include=keys) for board in all_boards()], indent=2))
        return
    table = Table("Board", "CPU", box=None, pad_edge=False)
    for heading in ("Flash", "RAM"):
        table.add_column(heading, justify="right")
    table.add_column("Tested")
    for board in all_boards():
        table.add_row(board.id, board.cpu, f"{board.flash:,}", f"{board.ram:,}", board.tested)
    out.print(table)
    out.print(
        '\nNone was tested on a physical board. "instruction set only" means that the model\'s C '
        "ran on an emulated processor, with no Arduino core. For esp32 it was compiled by LLVM, "
        "not by Espressif's gcc, and ran untimed on a related core; the S3 is taken to be the same."
        "\n--board also takes a .toml file of your own."
    )


def doctor() -> None:
    """Check the installation, PlatformIO, the compilers, the simulators and access to the ports."""
    from lufe_edge.device.doctor import examine

    broken = []
    for finding in examine():
        mark = Text("ok ", "green") if finding.works else Text("no ", "red")
        out.print(mark, f"{finding.subject:26}", finding.detail)
        if finding.essential and not finding.works:
            broken.append(finding.subject)
    if broken:
        raise CheckFailed(f"Cannot use {', '.join(broken)}", "Follow the advice above")


def flash(
    model: ModelFile,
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
    updatable: Updatable = False,
) -> None:
    """Build the firmware, upload it, and confirm that the board runs this model."""
    from lufe_edge.boards import find_board
    from lufe_edge.device import flashing
    from lufe_edge.device.build.firmware import build_firmware
    from lufe_edge.device.run.cost import model_cost
    from lufe_edge.model import load
    from lufe_edge.report.inspection import cost_sentences

    loaded, chosen = load(model).replace(updatable=updatable), find_board(board)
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


@with_reading_flags
def verify(
    model: ModelFile,
    data: Data,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="native, uno, mega, cortex-m0, cortex-m4, cortex-m7, cortex-m33, rp2040, rv32,"
            " xtensa or esp32.",
        ),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="Check the flashed board on this port instead.")
    ] = None,
    baud: Baud = DEFAULT_BAUD,
    timeout: Timeout = DEFAULT_TIMEOUT,
    rows: Annotated[int | None, typer.Option(min=1, help="Use only the first rows.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    **flags: Any,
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
    reading = ReadOptions.of(**flags)
    table = read_inputs(data, loaded, options=reading, for_device=True)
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


def simulate(
    board: Annotated[str, typer.Option(metavar="ID", help="uno, mega, nano or nano-old.")],
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Start with this model flashed.")
    ] = None,
    sketch: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Run this sketch: the logger, an example or your own."),
    ] = None,
    pins: Annotated[
        str | None,
        typer.Option(
            metavar="DATA",
            help="Play these rows or this sound on A0 onwards, to the sketch or the example.",
        ),
    ] = None,
    mpu6050: Annotated[
        str | None,
        typer.Option("--mpu6050", metavar="DATA", help="Play them on an MPU-6050 instead."),
    ] = None,
    baud: Annotated[int, typer.Option(min=2400, help="The firmware's baud rate.")] = DEFAULT_BAUD,
    fast: Annotated[
        bool, typer.Option("--fast", help="Compute faster than the real board would.")
    ] = False,
) -> None:
    """Run a simulated board on a serial port, whose name is printed first, until interrupted."""
    from lufe_edge.boards import find_board
    from lufe_edge.device.build.firmware import build_firmware
    from lufe_edge.device.run import simulator, sketches
    from lufe_edge.model import load

    if pins is not None and mpu6050 is not None:
        raise LufeError("Only one sensor can be played to", "Give either --pins or --mpu6050")
    if (pins is not None or mpu6050 is not None) and model is None and sketch is None:
        raise LufeError(
            "There is no program to read the sensor",
            "Name a model, to run its exported example, or give --sketch",
        )
    chosen, loaded, feed = find_board(board), load(model) if model else None, None
    simulator.simulated_chip(chosen)
    if mpu6050 is not None:
        feed = sketches.mpu6050_feed(mpu6050, loaded, sketch)
    elif pins is not None:
        feed = sketches.pin_feed(pins, loaded, sketch, chosen)
        for pin, name in enumerate(feed.names):
            scaled = "{:.6g} + {:.6g} * ".format(*feed.scales[pin]) if feed.scales else ""
            err.print(f"{name} is {scaled}analogRead(A{pin})")

    with ExitStack() as running:
        with tempfile.TemporaryDirectory(prefix="lufe-edge-") as scratch:
            folder, image = Path(scratch), None
            state = "is ready for `lufe-edge flash MODEL --board {board} --port {port}`"
            if sketch:
                image = sketches.build_users_sketch(sketch, loaded, chosen, folder).image
                state = "runs the sketch. Opening {port} starts it afresh"
            elif loaded and feed:
                image = sketches.build_example(loaded, chosen, folder, feed).image
                state = "runs the example. Open {port} at 115200 baud to play the rows"
            elif loaded:
                image = build_firmware(loaded, chosen, folder, baud=baud).image
                state = "runs the model"
            rows = feed.write(folder / "feed.txt") if feed else None
            simulation = simulator.simulate(chosen, image, paced=not fast, feed=rows)
            simulated = running.enter_context(simulation)
        with suppress(KeyboardInterrupt):
            print(simulated.port, flush=True)
            state = state.format(board=board, port=simulated.port)
            err.print(f"A simulated {chosen.name} {state}. Ctrl-C stops it.")
            simulated.wait()

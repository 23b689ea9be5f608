"""The commands that use a saved model on this computer: inspect, predict, evaluate, export."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.cli.flags import (
    Force,
    ModelFile,
    Smooth,
    Updatable,
    with_reading_flags,
)
from lufe_edge.cli.live import print_live
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT
from lufe_edge.errors import LufeError
from lufe_edge.outputs import PAGE, check_outputs
from lufe_edge.terminal import visible


def inspect(
    model: ModelFile,
    board: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Give the cost on this board, not the one trained for."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what a model reads, computes, answers and costs."""
    from lufe_edge.boards import find_board
    from lufe_edge.model import load
    from lufe_edge.report.inspection import description, facts

    loaded, chosen = load(model), None if board is None else find_board(board)
    if as_json:
        print(json.dumps(facts(loaded, chosen), indent=2))
    else:
        out.print(description(loaded, chosen))


@with_reading_flags
def predict(
    model: ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(metavar="[DATA]", help="A file, a folder, or - for standard input."),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="In place of DATA, a board that is running the logger.")
    ] = None,
    baud: Annotated[int, typer.Option(help="With --port, the logger's baud rate.")] = DEFAULT_BAUD,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="With --port, the seconds to wait for a reading.")
    ] = DEFAULT_TIMEOUT,
    use_float: Annotated[
        bool, typer.Option("--float", help="Answer with the float model, not the device's.")
    ] = False,
    json_lines: Annotated[bool, typer.Option("--json", help="Print JSON lines, not CSV.")] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add each answer's row, recording and true label.")
    ] = False,
    smooth: Smooth = 1,
    **flags: Any,
) -> None:
    """Print the answer that the device would give to each row, or to a board's live readings."""
    from lufe_edge.data import ReadOptions, read_inputs
    from lufe_edge.evaluation.answered import Answered
    from lufe_edge.model import load
    from lufe_edge.report.answers import AnswerWriter, trigger_sentences

    loaded = load(model)
    reading = ReadOptions.of(**flags)
    if port is not None:
        from lufe_edge.device.listening import LiveAnswers

        if data or details or any(value for name, value in flags.items() if name != "missing"):
            raise LufeError(
                "With --port the readings come from the board",
                "Leave out DATA, --details and the flags for reading files",
            )
        live = LiveAnswers(loaded, reading, use_float=use_float, smooth=smooth)
        print_live(live, port, baud, timeout, json_lines)
        return
    if data is None:
        raise LufeError("There is nothing to answer", "Name a file of DATA, or give --port")
    table = read_inputs(data, loaded, options=reading)
    answered = Answered.of(loaded, table, use_float=use_float, smooth=smooth)
    if len(table) and not len(answered):
        err.print(f"warning: No recording has a {loaded.front.needed_for_an_answer}")
    elif sentences := trigger_sentences(answered, table):
        err.print(f"warning: {' '.join(sentences)}")
    more = answered.details if details else answered.timing
    writer = AnswerWriter(loaded, sys.stdout, json_lines=json_lines, more_headings=tuple(more))
    writer.write(answered.fields, *more.values())


@with_reading_flags
def evaluate(
    model: ModelFile,
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="Labelled data that the model has not seen.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page to read in a browser.")
    ] = None,
    normal: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="For an anomaly detector, a label that is normal."),
    ] = None,
    smooth: Smooth = 1,
    force: Force = False,
    **flags: Any,
) -> None:
    """Measure how well the device would answer labelled data, and show where it goes wrong."""
    from lufe_edge.data import ReadOptions, read_inputs
    from lufe_edge.model import load
    from lufe_edge.report import evaluation

    check_outputs([(report, PAGE)], [model, data, flags.get("labels")], force=force)
    loaded = load(model)
    reading = ReadOptions.of(**flags)
    table = read_inputs(data, loaded, options=reading)
    findings = evaluation.evaluate(loaded, table, normal or (), smooth)
    if as_json:
        print(visible(json.dumps(findings.facts, indent=2, ensure_ascii=False)))
    else:
        out.print(findings.as_text())
    if report:
        from lufe_edge.report.html.page import write_page

        write_page("evaluation.html.j2", report, findings=findings, subject=Path(data).name)
        err.print(f"Wrote {report}")


_NEXT_STEPS = {
    "c": "Compile {name}.c with your program, and include {name}.h.",
    "arduino": "Put the folder in your sketchbook's libraries/, then open its ReadSensors example.",
    "platformio": "Put the folder in your project's lib/, and include {name}.h.",
    "esp-idf": "Put the folder in your project's components/, and include {name}.h.",
}


def export(
    model: ModelFile,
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
    sensors: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The logger's my_sensors.h, for the example to read by."),
    ] = None,
    updatable: Updatable = False,
    force: Force = False,
) -> None:
    """Write a model as C for your own program."""
    from lufe_edge.codegen import packages
    from lufe_edge.model import load

    loaded = load(model).replace(updatable=updatable)
    written = packages.export(loaded, output, name, format, force=force, sensors=sensors)
    out.print(f"Wrote {len(written)} files to {output}.")
    out.print(_NEXT_STEPS[format].format(name=name))

"""`lufe-edge predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err
from lufe_edge.cli.flags import Channels, Labels, Missing, PathPattern, Rename, SkipBadRows, Smooth


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")
    ],
    use_float: Annotated[
        bool, typer.Option("--float", help="Answer with the float model, not the device's.")
    ] = False,
    json_lines: Annotated[bool, typer.Option("--json", help="Print JSON lines, not CSV.")] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add each answer's row, recording and true label.")
    ] = False,
    smooth: Smooth = 1,
    missing: Missing = None,
    skip_bad_rows: SkipBadRows = False,
    channels: Channels = None,
    path: PathPattern = None,
    labels: Labels = None,
    rename: Rename = None,
) -> None:
    """Print the answer that the device would give to each row, as CSV."""
    from lufe_edge.data import ReadOptions, read_inputs
    from lufe_edge.evaluation.answered import Answered
    from lufe_edge.model import load
    from lufe_edge.report.answers import AnswerWriter
    from lufe_edge.report.triggers import trigger_sentences

    loaded = load(model)
    reading = ReadOptions.of(
        missing, skip_bad_rows, channels, path=path, labels=labels, rename=rename
    )
    table = read_inputs(data, loaded, options=reading)
    answered = Answered.of(loaded, table, use_float=use_float, smooth=smooth)
    if len(table) and not len(answered):
        err.print(f"warning: No recording has a {loaded.front.needed_for_an_answer}")
    elif sentences := trigger_sentences(answered, table):
        err.print(f"warning: {' '.join(sentences)}")
    more = answered.details if details else {}
    writer = AnswerWriter(loaded, sys.stdout, json_lines=json_lines, more_headings=tuple(more))
    writer.write(answered.fields, *more.values())

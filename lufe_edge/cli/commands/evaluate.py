"""`lufe-edge evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.cli.flags import (
    Channels,
    Force,
    Labels,
    Missing,
    PathPattern,
    Rename,
    SkipBadRows,
    Smooth,
)
from lufe_edge.outputs import PAGE, check_outputs
from lufe_edge.terminal import visible


def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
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
    missing: Missing = None,
    skip_bad_rows: SkipBadRows = False,
    channels: Channels = None,
    path: PathPattern = None,
    labels: Labels = None,
    rename: Rename = None,
    force: Force = False,
) -> None:
    """Measure how well the device would answer labelled data, and show where it goes wrong."""
    from lufe_edge.data import ReadOptions, read_inputs
    from lufe_edge.model import load
    from lufe_edge.report import evaluation

    check_outputs([(report, PAGE)], [model, data, labels], force=force)
    loaded = load(model)
    reading = ReadOptions.of(
        missing, skip_bad_rows, channels, path=path, labels=labels, rename=rename
    )
    table = read_inputs(data, loaded, options=reading)
    findings = evaluation.evaluate(loaded, table, normal or (), smooth)
    if as_json:
        print(visible(json.dumps(findings.facts, indent=2, ensure_ascii=False)))
    else:
        out.print(findings.as_text())
    if report:
        from lufe_edge.report.html.evaluation import write_evaluation_report

        write_evaluation_report(findings, report, subject=Path(data).name)
        err.print(f"Wrote {report}")

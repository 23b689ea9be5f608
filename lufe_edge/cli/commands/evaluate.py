"""`lufe-edge evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lufe_edge.cli.console import err, out
from lufe_edge.errors import LufeError


def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")],
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="Labelled data that the model has not seen.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page to read in a browser.")
    ] = None,
) -> None:
    """Measure how well the device would answer labelled data, and show where it goes wrong."""
    from lufe_edge.data import read_inputs
    from lufe_edge.model import load
    from lufe_edge.report import evaluation

    if report and report.resolve() in (model.resolve(), Path(data).resolve()):
        raise LufeError(
            f"Writing {report} would overwrite a file of this run", "Choose another name"
        )
    loaded = load(model)
    findings = evaluation.evaluate(loaded, read_inputs(data, loaded))
    if as_json:
        print(json.dumps(findings.facts, indent=2, ensure_ascii=False))
    else:
        out.print(findings.as_text())
    if report:
        from lufe_edge.report.html.evaluation import write_evaluation_report

        write_evaluation_report(findings, report, subject=Path(data).name)
        err.print(f"Wrote {report}")

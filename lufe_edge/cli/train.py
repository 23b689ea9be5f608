"""`lufe-edge train`. Most of its flags come from `training.options`."""

import logging
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from lufe_edge.cli.console import out, progress_bar
from lufe_edge.cli.flags import Data, Force, with_flags
from lufe_edge.outputs import MODEL, PAGE, check_outputs, drafts_beside
from lufe_edge.training.options import DataOptions, Options


@with_flags(*reversed(Options.__bases__))
def train(
    data: Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure on these rows, and hold none out.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page to read in a browser.")
    ] = None,
    unlabelled: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="More rows or recordings, for a teacher to label.",
            rich_help_panel=DataOptions.panel,
        ),
    ] = None,
    force: Force = False,
    **flags: Any,
) -> None:
    """Select features, and train the most accurate fixed-point model that fits the budget."""
    from lufe_edge.model import load, save
    from lufe_edge.report.data import describe_data
    from lufe_edge.report.training.terminal import describe_training
    from lufe_edge.training import request, run

    inputs = [data, test, unlabelled, flags.get("labels")]
    check_outputs([(output, MODEL), (report, PAGE)], inputs, force=force)
    like = flags.pop("like", None)
    options = Options.of(like=like and load(Path(like)), **flags)
    if options.verbose:
        logging.getLogger("lufe_edge").setLevel(logging.DEBUG)
    rows = request.read(data, options, test=test, unlabelled=unlabelled)
    out.print(describe_data(rows.table, options))
    with drafts_beside(output, save) as store:
        with progress_bar(in_logs=options.verbose) as progress:
            result = run.train(rows, options, progress=progress, draft=store)
        store(result.model)
        description = describe_training(result, verbose=options.verbose)
        if report:
            from lufe_edge.report.html import write_training_report

            write_training_report(result, report, subject=Path(data).name)
        # Last, so that a run that fails leaves the earlier model. Its file may have changed since.
        check_outputs([(output, MODEL)], force=force)
        save(result.model, output)
    out.print(description)
    written = f"{output} and {report}" if report else output
    command = ["lufe-edge", "flash", str(output), "--board", options.board or "ID"]
    out.print(f"Wrote {written}. Next: {shlex.join(command)}")

"""`lufe-edge compare`. Its flags come from `study.options`."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from lufe_edge.cli.console import err, out, progress_bar
from lufe_edge.cli.flags import with_flags
from lufe_edge.errors import LufeError
from lufe_edge.study.options import Methods, Rows, Running, Scoring, Tuning
from lufe_edge.training.options import DataOptions

_INTERRUPTED = 130


@with_flags(DataOptions, Rows, Methods, Scoring, Tuning, Running)
def compare(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="One data set, or many.")],
    **flags: Any,
) -> None:
    """Measure whether privileged learning helps, against plain SVMs and controls."""
    from lufe_edge.api.comparing import Comparison, Request
    from lufe_edge.study import harness

    _check_data(data, [Path(flags[name]) for name in ("validation", "test") if flags[name]])
    request = Request.of(dict(zip(_dataset_names(data), data, strict=True)), **flags)
    work = request.prepared()
    kept = request.journal or harness.default_journal(*work)
    try:
        with progress_bar() as bar:
            result = harness.compare(
                *work, journal=kept, jobs=request.jobs, scheduler=request.scheduler, progress=bar
            )
    except KeyboardInterrupt:
        err.print(f"Interrupted. Finished results are in {kept}. Run the same command to resume.")
        raise typer.Exit(_INTERRUPTED) from None

    out.print(str(Comparison(result, request.diagnostics)))
    request.files.write(result, diagnostics=request.diagnostics)
    if request.journal is None:
        kept.unlink(missing_ok=True)


def _check_data(data: list[Path], held_out: list[Path]) -> None:
    if held_out and len(data) > 1:
        raise LufeError("--validation and --test go with one data set", "Compare each on its own")
    inputs = Counter(path.resolve() for path in data + held_out)
    path, count = inputs.most_common(1)[0]
    if count > 1:
        raise LufeError(f"{path} is given twice, which would bias the tests", "Give each file once")


def _dataset_names(paths: list[Path]) -> list[str]:
    """File names without their endings, or whole paths if those would clash."""
    names = [re.sub(r"(\.\w+)?(\.gz)?$", "", path.name, count=1) or str(path) for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]

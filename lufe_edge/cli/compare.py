"""`lufe-edge compare`."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from lufe_edge.cli.console import err, out, progress_bar
from lufe_edge.cli.flags import (
    Channels,
    Force,
    Keep,
    KeepNumbers,
    Labels,
    Missing,
    PathPattern,
    Rename,
    SkipBadRows,
)
from lufe_edge.errors import LufeError

String = str | None
Count = int | None
File = Path | None

_INTERRUPTED = 130


def _option(panel: str, metavar: String, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel, **more)


def _each(parse: Callable[[str], object]) -> Callable[..., object]:
    """Makes a flag's text, which has commas between its values, into those values."""

    def parsed(flag: typer.CallbackParam, text: String) -> object:
        try:
            return None if text is None else [parse(x.strip().lower()) for x in text.split(",")]
        except ValueError:
            raise LufeError(
                f"{flag.opts[0]} cannot take {text!r}",
                "Give numbers of the right kind, with commas between",
            ) from None

    return parsed


def _per_cent(text: str) -> float:
    return float(text.removesuffix("%"))


def _size(text: str) -> float:
    if text.endswith("%") and _per_cent(text) > 100:
        raise ValueError(text)
    return _per_cent(text) / 100 if text.endswith("%") else float(text)


_data = partial(_option, "Data")
_method = partial(_option, "Methods (a LIST has commas between its values)")
_scoring = partial(_option, "Scoring")
_tuning = partial(_option, "Tuning")
_running = partial(_option, "Running and output")
_names = partial(_method, "LIST", callback=_each(str))
_shares = partial(_method, "LIST", callback=_each(_per_cent))
_values = partial(_tuning, "LIST", callback=_each(float))


def compare(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="One data set, or many.")],
    task: Annotated[String, _data("NAME", "classify (default) or regress.")] = None,
    y: Annotated[String, _data("COL", "The column of labels.", "--label")] = None,
    groups: Annotated[String, _data("COL", "Stays on one side of every split.", "--group")] = None,
    recordings: Annotated[String, _data("COL", "The same, if no group.", "--recording")] = None,
    ignore: Annotated[list[str] | None, _data("GLOB", "Columns to leave out.")] = None,
    privileged: Annotated[list[str] | None, _data("GLOB", "Training-only columns.")] = None,
    missing: Missing = None,
    skip_bad_rows: SkipBadRows = False,
    channels: Channels = None,
    keep_numbers: KeepNumbers = False,
    path: PathPattern = None,
    labels: Labels = None,
    rename: Rename = None,
    keep: Keep = None,
    window: Annotated[Count, _data("N", "The rows are samples: compare on windows of N.")] = None,
    hop: Annotated[Count, _data("N", "Samples between windows; by default half of one.")] = None,
    scaling: Annotated[String, _data("NAME", "standard (default), unit or none.")] = None,
    like: Annotated[File, _method("MODEL", "Add this model's recipe, on train's folds.")] = None,
    k: Annotated[String, _method("LIST", "Features to select.", "-k", callback=_each(int))] = None,
    selector: Annotated[String, _names("Any of train's: anova (default), forward ...")] = None,
    learner: Annotated[String, _names("Any of train's, or mtl; by default svm+ or svr+.")] = None,
    control: Annotated[
        String, _names("shuffled (default), random, separable, noise, unselected or none.")
    ] = None,
    best: Annotated[String, _shares("Use only the best % of the unselected.")] = None,
    worst: Annotated[String, _shares("Use only the worst % of the unselected.")] = None,
    kernel: Annotated[String, _method("NAME", "linear (default) or rbf.")] = None,
    privileged_kernel: Annotated[String, _method("NAME", "linear (default) or rbf.")] = None,
    privileged_rank: Annotated[Count, _method("N", "Cap that kernel's rank.", min=1)] = None,
    step: Annotated[float | None, _method("X", "Share or count that rfe and bahsic drop.")] = None,
    noise_copies: Annotated[Count, _method("N", "Of each row, for noise.", min=1)] = None,
    protocol: Annotated[String, _scoring("NAME", "nested (default) or thesis.")] = None,
    folds: Annotated[Count, _scoring("N", "Outer folds.")] = None,
    test: Annotated[File, _scoring("FILE", "Score on this, not on folds.")] = None,
    repeats: Annotated[Count, _scoring("N", "Repeat with new folds or draws.")] = None,
    train_size: Annotated[
        String, _scoring("LIST", "Shares or counts of the rows.", callback=_each(_size))
    ] = None,
    balanced: Annotated[bool, _scoring(None, "Weigh classes equally.", "--balanced")] = False,
    shuffled: Annotated[bool, _scoring(None, "Split the rows at random.", "--shuffled")] = False,
    seed: Annotated[Count, _scoring("N", "Decides folds, draws and controls.", min=0)] = None,
    inner_folds: Annotated[Count, _tuning("N", "Folds to tune on.")] = None,
    validation: Annotated[File, _tuning("FILE", "Tune on this, not on inner folds.")] = None,
    C: Annotated[String, _values("Values of C.", "-C")] = None,
    privileged_reg: Annotated[String, _values("Values of privileged_reg.")] = None,
    delta: Annotated[String, _values("Values of delta; inf is the textbook's.")] = None,
    gamma_scale: Annotated[String, _values("Multiples of the median heuristic.")] = None,
    privileged_gamma_scale: Annotated[String, _values("The same, privileged.")] = None,
    refine: Annotated[Count, _tuning("N", "Rounds of finer search.", min=0, max=10)] = None,
    diagnostics: Annotated[bool, _running(None, "Show HSIC measures.", "--diagnostics")] = False,
    csv: Annotated[File, _running("FILE", "Write every fold's result.")] = None,
    plots: Annotated[File, _running("DIR", "Write plots as PNG.")] = None,
    report: Annotated[File, _running("FILE.html", "Write a page to read in a browser.")] = None,
    journal: Annotated[File, _running("FILE", "Keep results here, and reuse them.")] = None,
    jobs: Annotated[Count, _running("N", "Processes: 1 by default, -1 for each core.")] = None,
    scheduler: Annotated[String, _running("ADDRESS", "Run on a Dask cluster.")] = None,
    force: Force = False,
) -> None:
    """Measure whether privileged learning helps, against plain SVMs and controls."""
    flags = dict(locals())  # `Request` finds each one's place by its name

    from lufe_edge import study
    from lufe_edge.api.comparing import Comparison, Request
    from lufe_edge.study.harness import default_journal

    _check_data(flags.pop("data"), [other for other in (validation, test) if other])
    request = Request.of(dict(zip(_dataset_names(data), data, strict=True)), **flags)
    work = request.prepared()
    kept = journal or default_journal(*work)
    try:
        with progress_bar() as bar:
            result = study.compare(
                *work, journal=kept, jobs=request.jobs, scheduler=scheduler, progress=bar
            )
    except KeyboardInterrupt:
        err.print(f"Interrupted. Finished results are in {kept}. Run the same command to resume.")
        raise typer.Exit(_INTERRUPTED) from None

    out.print(str(Comparison(result, diagnostics)))
    request.files.write(result, diagnostics=diagnostics)
    if journal is None:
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

"""`lufe-edge compare`."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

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

T = TypeVar("T")
String = str | None
Count = int | None
File = Path | None

_INTERRUPTED = 130


def _option(panel: str, metavar: String, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel, **more)


_data = partial(_option, "Data")
_method = partial(_option, "Methods (a LIST has commas between its values)")
_scoring = partial(_option, "Scoring")
_tuning = partial(_option, "Tuning")
_running = partial(_option, "Running and output")


def compare(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="One data set, or many.")],
    task: Annotated[String, _data("NAME", "classify (default) or regress.")] = None,
    label: Annotated[String, _data("COL", "The column of labels.", "--label")] = None,
    group: Annotated[String, _data("COL", "Stays on one side of every split.", "--group")] = None,
    recording: Annotated[String, _data("COL", "The same, if no group.", "--recording")] = None,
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
    k: Annotated[String, _method("LIST", "How many features to select.", "-k")] = None,
    selector: Annotated[
        String, _method("LIST", "Any of train's selectors: anova (default), forward, trees ...")
    ] = None,
    learner: Annotated[
        String, _method("LIST", "Any of train's learners, or mtl; by default svm+ or svr+.")
    ] = None,
    control: Annotated[
        str,
        _method(
            "LIST", "none, shuffled, random, separable, noise, unselected, untaught, self-taught."
        ),
    ] = "shuffled",
    best: Annotated[String, _method("LIST", "Use only the best % of the unselected.")] = None,
    worst: Annotated[String, _method("LIST", "Use only the worst % of the unselected.")] = None,
    kernel: Annotated[String, _method("NAME", "linear (default) or rbf.")] = None,
    privileged_kernel: Annotated[String, _method("NAME", "linear (default) or rbf.")] = None,
    privileged_rank: Annotated[Count, _method("N", "Cap that kernel's rank.", min=1)] = None,
    step: Annotated[float | None, _method("X", "Share or count that rfe and bahsic drop.")] = None,
    noise_copies: Annotated[Count, _method("N", "Of each row, for noise.", min=1)] = None,
    protocol: Annotated[str, _scoring("NAME", "nested, or thesis.")] = "nested",
    folds: Annotated[Count, _scoring("N", "Outer folds.")] = None,
    test: Annotated[File, _scoring("FILE", "Score on this, not on folds.")] = None,
    repeats: Annotated[int, _scoring("N", "Repeat with new folds or draws.")] = 1,
    train_size: Annotated[str, _scoring("LIST", "Shares or counts of the rows.")] = "1",
    balanced: Annotated[bool, _scoring(None, "Weigh classes equally.", "--balanced")] = False,
    shuffled: Annotated[bool, _scoring(None, "Split the rows at random.", "--shuffled")] = False,
    seed: Annotated[int, _scoring("N", "Decides folds, draws and controls.", min=0)] = 0,
    inner_folds: Annotated[Count, _tuning("N", "Folds to tune on.")] = None,
    validation: Annotated[File, _tuning("FILE", "Tune on this, not on inner folds.")] = None,
    cost: Annotated[String, _tuning("LIST", "Values of C.", "-C")] = None,
    privileged_reg: Annotated[String, _tuning("LIST", "Values of privileged_reg.")] = None,
    delta: Annotated[String, _tuning("LIST", "Values of delta; inf is the textbook's.")] = None,
    gamma_scale: Annotated[String, _tuning("LIST", "Multiples of the median heuristic.")] = None,
    privileged_gamma_scale: Annotated[String, _tuning("LIST", "The same, privileged.")] = None,
    refine: Annotated[Count, _tuning("N", "Rounds of finer search.", min=0, max=10)] = None,
    diagnostics: Annotated[bool, _running(None, "Show HSIC measures.", "--diagnostics")] = False,
    csv: Annotated[File, _running("FILE", "Write every fold's result.")] = None,
    plots: Annotated[File, _running("DIR", "Write plots as PNG.")] = None,
    report: Annotated[File, _running("FILE.html", "Write a page to read in a browser.")] = None,
    journal: Annotated[File, _running("FILE", "Keep results here, and reuse them.")] = None,
    jobs: Annotated[int, _running("N", "Processes; -1 is one on each core.")] = 1,
    scheduler: Annotated[String, _running("ADDRESS", "Run on a Dask cluster.")] = None,
    force: Force = False,
) -> None:
    """Measure whether privileged learning helps, against plain SVMs and controls."""
    from lufe_edge import study
    from lufe_edge.data import ReadOptions, labelling_for, read_like, read_table
    from lufe_edge.model import load
    from lufe_edge.report.compare import sections, verdict
    from lufe_edge.report.compare_files import ComparisonFiles
    from lufe_edge.study.harness import default_journal
    from lufe_edge.training import Windowing, task_of

    model = load(like) if like else None
    task = task_of(task, model)
    procedure = study.Procedure.of(
        protocol,
        task=task,
        folds=folds,
        inner_folds=inner_folds,
        scaling=scaling,
        kernel=kernel,
        privileged_kernel=privileged_kernel,
        privileged_rank=privileged_rank,
        balanced=balanced,
        C=_listed("-C", cost, float),
        privileged_reg=_listed("--privileged-reg", privileged_reg, float),
        delta=_listed("--delta", delta, float),
        gamma_scale=_listed("--gamma-scale", gamma_scale, float),
        privileged_gamma_scale=_listed("--privileged-gamma-scale", privileged_gamma_scale, float),
        refine=refine,
        step=step,
        noise_copies=noise_copies,
        seed=seed,
    )
    shares = study.unselected_shares(
        _listed("--best", best, _per_cent) or (), _listed("--worst", worst, _per_cent) or ()
    )
    grid_for = partial(
        study.MethodGrid,
        task=task,
        learners=_names(learner or study.default_learner(task)),
        controls=_names(control),
        unselected=shares,
        train_sizes=_listed("--train-size", train_size, _size) or (),
        repeats=repeats,
    )
    ks = _listed("-k", k, int)
    grid_for(k=ks or (1,), selectors=_names(selector or "anova"))  # finds a mistake early
    _check_data(data, [other for other in (validation, test) if other])
    files = ComparisonFiles(
        csv, plots, report, (*data, validation, test, like, journal, labels), force
    )
    files.check()

    if model:
        study.refuse_beside_like(
            test=test, validation=validation, folds=folds, window=window, hop=hop, shuffled=shuffled
        )
        label, group = label or model.label_column, group or model.group_column
        recording = recording or model.recording_column
    reading = ReadOptions.of(
        missing,
        skip_bad_rows,
        channels,
        keep_numbers,
        path=path,
        labels=labels,
        rename=rename,
        keep=keep,
    ).as_for(model)
    read = partial(read_table, label=label, group=group, recording=recording, options=reading)
    windowing = Windowing.of(window, hop, None)
    datasets = []
    for name, source in zip(_dataset_names(data), data, strict=True):
        table = read(
            source, ignore=ignore or (), privileged=privileged or (), labelling=labelling_for(task)
        )
        held_out = (
            read_like(other, table, task=task, options=reading) if other else None
            for other in (validation, test)
        )
        datasets.append(
            study.Dataset.like(name, table, model, jobs, scheduler)
            if model
            else study.Dataset.of(name, table, *held_out, windowing=windowing, shuffled=shuffled)
        )
    grid = grid_for(
        k=ks or (study.default_k(datasets),),
        selectors=_names(selector or study.default_selector(datasets)),
    )

    kept = journal or default_journal(datasets, grid, procedure)
    try:
        with progress_bar() as bar:
            result = study.compare(
                datasets,
                grid,
                procedure,
                journal=kept,
                jobs=jobs,
                scheduler=scheduler,
                progress=bar,
            )
    except KeyboardInterrupt:
        err.print(f"Interrupted. Finished results are in {kept}. Run the same command to resume.")
        raise typer.Exit(_INTERRUPTED) from None

    for section in sections(result, diagnostics=diagnostics):
        out.print(section.as_text(), end="\n\n")
    out.print("\n".join(verdict(result)))
    files.write(result, diagnostics=diagnostics)
    if journal is None:
        kept.unlink(missing_ok=True)


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip().lower() for name in text.split(",")))


def _listed(flag: str, text: String, parse: Callable[[str], T]) -> tuple[T, ...] | None:
    try:
        return None if text is None else tuple(dict.fromkeys(map(parse, text.split(","))))
    except ValueError:
        raise LufeError(
            f"{flag} cannot take {text!r}", "Give numbers of the right kind, with commas between"
        ) from None


def _per_cent(text: str) -> float:
    if (share := float(text.strip().removesuffix("%"))) < 0:
        raise ValueError(text)
    return share


def _size(text: str) -> float:
    if not text.strip().endswith("%"):
        return float(text)
    if (share := _per_cent(text)) > 100:
        raise ValueError(text)
    return share / 100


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

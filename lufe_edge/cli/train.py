"""`lufe-edge train`."""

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
from lufe_edge.outputs import MODEL, PAGE, check_outputs, drafts_beside


def _option(panel: str, metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


_SIGNAL = "Raw signals (one sample a row)"
_EVENTS = "Gestures, taps and knocks (learned, where left out)"
_FLAGS, _ANOMALY = "Flags on answers", "Anomalies (--task anomaly)"
_DATA, _MODEL, _BUDGET, _SEARCH = "Data", "Model (searched for, where left out)", "Budget", "Search"


def train(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A file, a folder, or - for standard input.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="classify (the default); regress: predict a number; or anomaly: learn what is "
            "normal.",
        ),
    ] = None,
    label: Annotated[str | None, _option(_DATA, "COL", "The column of labels.")] = None,
    group: Annotated[
        str | None, _option(_DATA, "COL", "Keep each subject or batch on one side of every split.")
    ] = None,
    ignore: Annotated[list[str] | None, _option(_DATA, "GLOB", "Columns to leave out.")] = None,
    privileged: Annotated[
        list[str] | None, _option(_DATA, "GLOB", "Columns that exist only at training time.")
    ] = None,
    test: Annotated[
        str | None, _option(_DATA, "FILE", "Measure on these rows, and hold none out.")
    ] = None,
    unlabelled: Annotated[
        str | None, _option(_DATA, "FILE", "More rows or recordings, for a teacher to label.")
    ] = None,
    missing: Missing = None,
    skip_bad_rows: SkipBadRows = False,
    channels: Channels = None,
    keep_numbers: KeepNumbers = False,
    path: PathPattern = None,
    labels: Labels = None,
    rename: Rename = None,
    keep: Keep = None,
    shuffled: Annotated[
        bool,
        typer.Option(
            "--shuffled", help="Split at random, even if rows are alike.", rich_help_panel=_DATA
        ),
    ] = False,
    window: Annotated[int | None, _option(_SIGNAL, "N", "Samples that an answer rests on.")] = None,
    hop: Annotated[
        int | None, _option(_SIGNAL, "N", "Samples between answers; by default half a window.")
    ] = None,
    recording: Annotated[
        str | None, _option(_SIGNAL, "COL", "Names each row's recording; no window crosses one.")
    ] = None,
    rate: Annotated[
        float | None,
        _option(_SIGNAL, "HZ", "Samples a second; by default the clock's. Others are resampled."),
    ] = None,
    no_copies: Annotated[
        bool,
        typer.Option(
            "--no-copies",
            help="Do not train on copies with changed gain, offset and timing.",
            rich_help_panel=_SIGNAL,
        ),
    ] = False,
    max_channels: Annotated[
        int | None, _option(_SIGNAL, "N", "Keep this many sensors; the rest become privileged.")
    ] = None,
    events: Annotated[
        bool,
        typer.Option(
            "--events",
            help="Each recording is one event: wait for movement, and answer once.",
            rich_help_panel=_EVENTS,
        ),
    ] = False,
    trigger: Annotated[
        list[str] | None,
        _option(_EVENTS, "SIZE", "The movement that starts an event, such as 0.3 or ax=0.3."),
    ] = None,
    before: Annotated[
        int | None, _option(_EVENTS, "N", "Samples of the window that precede the trigger.")
    ] = None,
    rest: Annotated[
        int | None, _option(_EVENTS, "N", "Quiet samples that must precede an event.")
    ] = None,
    like: Annotated[
        Path | None,
        _option(_MODEL, "MODEL", "Train this model's recipe and inputs, with no search."),
    ] = None,
    k: Annotated[int | None, _option(_MODEL, "N", "How many features to read.", "-k")] = None,
    selector: Annotated[
        str | None,
        _option(
            _MODEL,
            "NAME",
            "discriminant, forward, sparse, trees, taught, untaught, teacher, forest, anova, chi2, "
            "mi, bahsic, rfe or random.",
        ),
    ] = None,
    learner: Annotated[
        str | None,
        _option(
            _MODEL,
            "NAME",
            "svm+, dsvm+, svm-delta+, gpc+, margin-transfer, distill, mimic, taught, "
            "self-taught, untaught, svm or softmax. For regress: ridge, svr or svr+.",
        ),
    ] = None,
    kernel: Annotated[str | None, _option(_MODEL, "linear|rbf", "The kernel.")] = None,
    centres: Annotated[int | None, _option(_MODEL, "M", "The RBF model's centres.")] = None,
    bits: Annotated[int | None, _option(_MODEL, "8|16", "The size of the integers.")] = None,
    board: Annotated[
        str | None, _option(_BUDGET, "ID", "Fit this board, with room for your sketch.")
    ] = None,
    max_flash: Annotated[int | None, _option(_BUDGET, "BYTES", "For the model alone.")] = None,
    max_ram: Annotated[int | None, _option(_BUDGET, "BYTES", "For the model alone.")] = None,
    max_latency: Annotated[
        float | None, _option(_BUDGET, "MS", "From raw values to the label.")
    ] = None,
    effort: Annotated[str, _option(_SEARCH, "NAME", "quick, normal or thorough.")] = "normal",
    no_privileged: Annotated[
        bool,
        typer.Option(
            "--no-privileged",
            help="Leave out every teacher and privileged learner.",
            rich_help_panel=_SEARCH,
        ),
    ] = False,
    metric: Annotated[
        str | None, _option(_SEARCH, "NAME", "accuracy, or balanced (the default if imbalanced).")
    ] = None,
    seed: Annotated[int, _option(_SEARCH, "N", "The same data and seed give the same model.")] = 0,
    jobs: Annotated[int, _option(_SEARCH, "N", "Processes; -1 is one for each core.")] = 1,
    scheduler: Annotated[
        str | None, _option(_SEARCH, "ADDRESS", "Run the search on this Dask cluster.")
    ] = None,
    unsure_below: Annotated[
        int, _option(_FLAGS, "PERCENT", "Flag answers with less confidence as unsure.")
    ] = 0,
    no_unknown: Annotated[
        bool,
        typer.Option(
            "--no-unknown",
            help="Leave out the guard, which flags inputs unlike any in training.",
            rich_help_panel=_FLAGS,
        ),
    ] = False,
    false_alarms: Annotated[
        float | None,
        _option(_ANOMALY, "PERCENT", "How often normal data may raise an alarm; 1 by default."),
    ] = None,
    normal: Annotated[
        list[str] | None,
        _option(_ANOMALY, "NAME", "A label that is normal, or all; the others are known faults."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page to read in a browser.")
    ] = None,
    force: Force = False,
) -> None:
    """Select features, and train the most accurate fixed-point model that fits the budget."""
    from lufe_edge.boards import find_board
    from lufe_edge.data import ReadOptions, labelling_for, read_like, read_table, read_unlabelled
    from lufe_edge.model import load, save
    from lufe_edge.report.data import describe_data
    from lufe_edge.report.training import describe_training
    from lufe_edge.training import TrainingOptions, cutting_of, task_of, train_model

    check_outputs([(output, MODEL), (report, PAGE)], [data, test, unlabelled, labels], force=force)
    # TrainingOptions checks these, for callers from Python too.
    choices: dict[str, Any] = {"kernel": kernel, "bits": bits, "metric": metric}
    earlier = None if like is None else load(like)
    options = TrainingOptions(
        task=task_of(task, earlier),
        k=k,
        selector=selector,
        learner=learner,
        centres=centres,
        board=None if board is None else find_board(board),
        max_flash=max_flash,
        max_ram=max_ram,
        max_latency=max_latency,
        unsure_below=unsure_below,
        rate=rate,
        no_copies=no_copies,
        no_privileged=no_privileged,
        no_unknown=no_unknown,
        false_alarms=false_alarms,
        normal=tuple(normal or ()),
        shuffled=shuffled,
        effort=effort,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        **choices,
    )
    cutting = cutting_of(
        window, hop, max_channels, events=events, trigger=trigger, before=before, rest=rest
    )
    if earlier is not None:
        label, recording = label or earlier.label_column, recording or earlier.recording_column
    roles: dict[str, Any] = {"label": label, "group": group, "recording": recording}
    roles["labelling"] = labelling_for(options.task, options.normal)
    reading = ReadOptions.of(
        missing,
        skip_bad_rows,
        channels,
        keep_numbers,
        path=path,
        labels=labels,
        rename=rename,
        keep=keep,
    ).as_for(earlier)
    table = read_table(
        data, ignore=ignore or (), privileged=privileged or (), options=reading, **roles
    )
    test = test or (data if table.as_read.has_test_half else None)
    test_table = (
        None if test is None else read_like(test, table, task=options.task, options=reading)
    )
    more = None if unlabelled is None else read_unlabelled(unlabelled, table, reading)
    err.print(describe_data(table, is_signal=bool(cutting or table.window)))
    with drafts_beside(output, save) as store:
        with progress_bar() as progress:
            result = train_model(
                table,
                options,
                cutting,
                test=test_table,
                unlabelled=more,
                like=earlier,
                progress=progress,
                keep=store,
            )
        store(result.model)
        description = describe_training(result)
        if report:
            from lufe_edge.report.html import write_training_report

            write_training_report(result, report, subject=Path(data).name)
        # Last, so that a run that fails leaves the earlier model. Its file may have changed since.
        check_outputs([(output, MODEL)], force=force)
        save(result.model, output)
    out.print(description)
    out.print(f"Wrote {output} (hash {result.model.hash})")
    if report:
        out.print(f"Wrote {report}")

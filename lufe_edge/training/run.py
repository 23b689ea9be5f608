"""Training from end to end. `train` is the one way in."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import JsonValue

from lufe_edge.codegen.cost import Shape
from lufe_edge.data import Table
from lufe_edge.data.words import counted
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.reliance import warn_of_drifting_input
from lufe_edge.model import Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS
from lufe_edge.progress import Progress, silent
from lufe_edge.threads import one_thread
from lufe_edge.training.budget import Budget
from lufe_edge.training.columns import (
    unfit_for_floats,
    warn_of_unread_alarms,
    warn_of_wild_values,
    without,
)
from lufe_edge.training.cutting import Cutting
from lufe_edge.training.figures import with_final_figures
from lufe_edge.training.guard import with_guard
from lufe_edge.training.like import columns_like, options_like, warn_of_changes
from lufe_edge.training.measuring import (
    Measurement,
    Winner,
    measure,
    measure_whole_search,
    train_winner,
)
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Narrow, Partition, partition
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.record import SearchRecord, recorded
from lufe_edge.training.result import (
    BoardFit,
    Candidate,
    Contrast,
    PrivilegedEffect,
    TeacherEffect,
    TrainingResult,
)
from lufe_edge.training.search import FIDELITY, Outcome, Search
from lufe_edge.training.sources.copies import Copier
from lufe_edge.training.sources.cutting import Windowing
from lufe_edge.training.sources.recordings import at_one_rate, like_training
from lufe_edge.training.sources.specimens import SignalResult, Specimens
from lufe_edge.training.sources.windows import WindowedSamples, unlabelled_windows, windowed
from lufe_edge.training.space import Space
from lufe_edge.training.tasks import TASKS
from lufe_edge.training.unlabelled import is_usable, warn_if_unlike, were_used
from lufe_edge.training.validation import CrossValidator
from lufe_edge.workers import keeping

log = logging.getLogger(__name__)

Keep = Callable[[Model], None]
"""Is given the model as soon as there is one, so that a failure in measuring cannot lose it."""


def train_table(
    table: Table,
    options: TrainingOptions,
    *,
    test: Table | None = None,
    unlabelled: Table | None = None,
    progress: Progress = silent,
    signal: Signal | None = None,
    copier: Copier | None = None,
    narrow: Narrow | None = None,
    keep: Keep | None = None,
) -> TrainingResult:
    """The best model of `table` that `options` allow, measured on rows that the search never saw.

    If the columns are window features, `signal` is their bank, and the budget counts its work.
    """
    with one_thread():
        progress("Preparing", 0, 1)
        parts = partition(table, test, options, narrow, signal, copier, unlabelled)
        warn_if_unlike(parts.seen)
        task, space = parts.task, Space(options, Budget.of(options), parts.seen, signal)
        with keeping(parts.folds, options.jobs, options.scheduler) as workers:
            validator = CrossValidator(task, workers, len(parts.folds), progress)
            outcome = Search(space, validator).run()
        for notice in outcome.notices:
            log.info(notice)

        def model_of(winner: Winner) -> Model:
            return task.model(winner.fitted, validator.predictions(winner.recipe), table, options)

        progress("Training the winner", 0, 1)
        winner = train_winner(outcome.ranked, parts, space, None)
        if keep is not None:
            keep(model_of(winner))
        winner, measured = _measured(winner, outcome, parts, space, progress)
        recipe, model = winner.recipe, model_of(winner)
    _warn_of_shortfalls(recipe, measured, options)
    if unlabelled is not None and not were_used(recipe, options):
        log.warning(
            f"The model that validated best learnt nothing from {unlabelled.source}. "
            "To insist on one that does, give --learner taught"
        )
        options = replace(options, has_unlabelled=False)

    result = TrainingResult(
        model=model,
        selector=recipe.selector,
        learner=recipe.learner,
        metric=task.metric,
        n_rows=len(winner.rows),
        n_features=len(winner.rows.settings.selectable),
        n_privileged=len(table.names) - recipe.k,
        validation=task.scores(validator.predictions(recipe)),
        held_out=task.scores(measured.winner),
        changed={name: task.scores(each) for name, each in measured.changed.items()},
        held_out_by=_held_out_by(parts, test, (signal or model.front).unit),
        split=None if test is not None else parts.separation.reason,
        unit=parts.separation.unit,
        cross_validated=parts.held_out is None,
        refitted=winner.rows is not parts.seen,
        plain_svm=None if measured.plain_svm is None else task.scores(measured.plain_svm),
        all_features_svm=None if measured.baseline is None else task.scores(measured.baseline),
        privileged=_effect(outcome, measured, parts, validator),
        teacher=_teacher_effect(measured, recipe, parts),
        no_privileged=options.no_privileged,
        fidelity=measured.winner.fidelity,
        fit=BoardFit.of(replace(space, rows=winner.rows).shape(recipe), space.budget),
        candidates=tuple(_candidate(each, recipe, space, validator) for each in validator.scores),
    )
    training = recorded(result, task, recipe, options, had_test_file=test is not None)
    return replace(result, model=model.replace(training=training))


def _measured(
    winner: Winner, outcome: Outcome, parts: Partition, space: Space, progress: Progress
) -> tuple[Winner, Measurement]:
    if parts.held_out is None:
        for rows, _ in parts.outer_folds:
            parts.task.check_seen(rows.originals)
        measured = measure_whole_search(parts.outer_folds, space.options, outcome, progress)
        remaining = outcome.ranked[outcome.ranked.index(winner.recipe) :]
        return train_winner(remaining, parts, space, measured.winner), measured
    progress("Measuring on unseen rows", 0, 1)
    chosen = replace(outcome, ranked=[winner.recipe])
    return winner, measure(chosen, parts.seen, parts.folds, parts.held_out, space.effort)


def _warn_of_shortfalls(recipe: Recipe, measured: Measurement, options: TrainingOptions) -> None:
    if (fidelity := measured.winner.fidelity) < FIDELITY and recipe.bits == 8:
        log.warning(
            f"At 8 bits only {fidelity:.1%} of answers match the float model's, even with "
            "refitted weights. --bits 16 would be more faithful, and larger"
        )
    if recipe.centres < (options.centres or 0):
        log.warning(f"There are rows enough for only {recipe.centres:,} centres")


def _held_out_by(parts: Partition, test: Table | None, noun: str) -> str:
    tested = [parts.held_out] if parts.held_out else [side for _, side in parts.outer_folds]
    rows = counted(sum(map(len, tested)), noun)
    if test is not None:
        return f"{rows} of {test.source}"
    n_groups = sum(side.splitter.n_groups for side in tested)
    groups = f" ({counted(n_groups, parts.separation.unit)})" if n_groups else ""
    return f"{rows} held out{groups}" if parts.held_out else f"{rows}{groups}, held out in turn"


def _effect(
    outcome: Outcome, measured: Measurement, parts: Partition, validator: CrossValidator
) -> PrivilegedEffect | None:
    svm, twin, task = outcome.svm, outcome.privileged, parts.task
    plain, privileged = measured.plain_svm, measured.privileged
    if not (svm and twin and plain and privileged) or twin.k == len(parts.searched.table.names):
        return None
    return PrivilegedEffect(
        task.scores(plain),
        task.scores(privileged),
        task.paired_test(privileged, plain),
        learner=twin.learner,
        validation_gain=validator.scores[twin] - validator.scores[svm],
    )


def _teacher_effect(
    measured: Measurement, chosen: Recipe, parts: Partition
) -> TeacherEffect | None:
    if not measured.teaching or chosen.k == len(parts.searched.table.names):
        return None
    (taught, *controls), task = measured.teaching, parts.task
    no_teacher, selected_only = (
        Contrast(task.scores(each), task.scores(taught), task.paired_test(taught, each))
        for each in controls
    )
    unlabelled = parts.seen.settings.unlabelled
    n_unlabelled = 0 if unlabelled is None else len(unlabelled.table)
    return TeacherEffect(no_teacher, selected_only, chosen.has_teacher, n_unlabelled)


def _candidate(
    recipe: Recipe, chosen: Recipe, space: Space, validator: CrossValidator
) -> Candidate:
    return Candidate(
        recipe.selector,
        recipe.learner,
        recipe.k,
        recipe.centres,
        recipe.bits,
        validator.scores[recipe],
        validator.predictions(recipe).fidelity,
        space.cost(recipe),
        chosen=recipe == chosen,
    )


# The ways into training, for tables and signals alike.


_SHORTEST_RECORDING = 8


def train_model(
    table: Table,
    options: TrainingOptions,
    cutting: Cutting | None = None,
    *,
    test: Table | None = None,
    unlabelled: Table | None = None,
    like: Model | None = None,
    progress: Progress = silent,
    keep: Keep | None = None,
) -> TrainingResult:
    """With `cutting` the table's rows are samples; without, they are features already.

    With `like` there is no search: that model's recipe, inputs and windows are used again.
    """
    options = replace(options, has_unlabelled=unlabelled is not None)
    if like is not None:
        options, cutting = options_like(like, options, cutting)
    if unlabelled is not None and not is_usable(unlabelled, options):
        options, unlabelled = replace(options, has_unlabelled=False), None
    lost = unfit_for_floats(table)

    def trimmed(rows: Table) -> Table:
        return without(rows, lost) if like is None else columns_like(like, without(rows, lost))

    table, test, unlabelled = (
        trimmed(table),
        test and trimmed(test),
        unlabelled and trimmed(unlabelled),
    )
    is_signal = cutting is not None or (like is None and table.window is not None)
    table, options = TASKS[options.task].prepared(table, options, is_signal=is_signal)
    windowing = None
    if is_signal:
        (table, rate), asked = at_one_rate(table, options.rate), options.rate
        at_that_rate = partial(like_training, rate=rate, resample=asked is not None)
        test, unlabelled = test and at_that_rate(test), unlabelled and at_that_rate(unlabelled)
        options, windowing = (
            replace(options, rate=rate),
            (cutting or Windowing.of_examples(table)).settled(table),
        )
    elif table.as_read.wav_bits and like is None:
        raise LufeError(
            f"{table.source} holds sound, and a single sample says nothing of it",
            "Give --window with the number of samples for each answer, such as --window 256; or "
            "--events, if each file holds one short sound",
        )
    elif options.rate is not None or options.no_copies:
        raise LufeError("--rate and --no-copies apply to raw samples", "Add --window, or drop them")

    def as_read(model: Model) -> Model:
        kept: list[JsonValue] = [name for name in model.inputs if name in table.roles.kept]
        return model.replace(
            training=model.training | ({"kept": kept} if kept else {}),
            gap_markers=table.as_read.gap_markers,
            line_channels=table.as_read.line_channels,
            wav_bits=table.as_read.wav_bits,
            path_pattern=table.as_read.path_pattern,
            renames=table.as_read.renames,
        )

    keep_as_read = keep and (lambda model: keep(as_read(model)))
    if windowing is not None:
        result = train_signal(table, options, windowing, test, unlabelled, progress, keep_as_read)
    else:
        if _looks_like_recordings(table):
            log.info(f"The rows come in runs of one label each. {_advice_on_signals(table)}")
        result = train_table(
            table, options, test=test, unlabelled=unlabelled, progress=progress, keep=keep_as_read
        )
    task = TASKS[options.task].of(table, replace(options, metric=result.metric))
    strata = task.examples(table).splitter.strata
    warn_of_wild_values(table, result.model.inputs, strata)
    warn_of_unread_alarms(table, result.model.inputs)
    warn_of_drifting_input(result.model, table)
    if like is not None:
        warn_of_changes(like, result.model)
    model, budget = as_read(result.model), Budget.of(options)
    if options.wants_guard:
        usual = (
            table if windowing is None else windowing.for_guard(table, model.front, options.seed)
        )
        strata = task.examples(usual).splitter.strata
        with one_thread():
            model = with_guard(model, usual, strata, budget, options.seed)
    budget.check_build(model)
    result = replace(
        result,
        model=model,
        fit=BoardFit.of(Shape.of(model), budget),
        answers_per_second=model.front.answer_rate(table.rate),
    )
    return with_final_figures(result, task, table, test)


def feature_windows(samples: Table, windowing: Windowing) -> WindowedSamples:
    """As `train` would make them, with a column for each feature of the bank, and no copies."""
    samples, rate = at_one_rate(samples, None)
    return windowed(samples, TrainingOptions(rate=rate, no_copies=True), windowing, silent)


def _advice_on_signals(table: Table) -> str:
    samples = "If they are raw samples, give --window"
    windows = "If each line is a whole window, give --channels"
    if len(table.names) > MAX_CHANNELS:
        return windows
    return f"{samples}. {windows}" if len(table.names) >= 2 * _SHORTEST_RECORDING else samples


def _looks_like_recordings(table: Table) -> bool:
    if table.groups is not None or table.roles.recording is not None:
        return False
    count = 0 if table.recordings is None else len(np.unique(table.recordings))
    return 1 < count == table.starts().sum() <= len(table) / _SHORTEST_RECORDING


def train_signal(
    samples: Table,
    options: TrainingOptions,
    windowing: Windowing,
    test: Table | None,
    unlabelled: Table | None,
    progress: Progress,
    keep: Keep | None = None,
) -> TrainingResult:
    windows = windowed(samples, options, windowing, progress, test)
    if unlabelled is not None:
        unlabelled = unlabelled_windows(unlabelled, windowing, windows)

    def on_samples(model: Model) -> Model:
        return model.replace(columns=samples.columns, front=windows.front_of(model))

    search = partial(
        train_table,
        windows.table,
        options,
        test=windows.test,
        unlabelled=unlabelled,
        progress=progress,
        signal=windows.bank,
        copier=windows.copier,
    )
    result = search(narrow=windows.narrow, keep=keep and (lambda model: keep(on_samples(model))))
    model = on_samples(result.model)
    record = replace(SearchRecord.of(model), max_channels=windowing.max_channels)
    model = model.replace(training=model.training | {"search": record.as_json()})
    front = windows.front_of(model)
    signal = SignalResult(
        front,
        spare_channels=tuple(name for name in samples.names if name not in model.inputs),
        unlimited=None if windows.narrow is None else search().held_out,
        specimens=Specimens.of(model, front, windows.samples, windows.table),
    )
    return replace(result, model=model, signal=signal)

"""Training from end to end: split, search, measure, and train the model to save."""

import logging
from collections.abc import Callable
from dataclasses import replace

from lufe_edge.data import Table
from lufe_edge.data.words import counted
from lufe_edge.model import Model, Signal
from lufe_edge.progress import Progress, silent
from lufe_edge.threads import one_thread
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.measuring import Measurement, measure, measure_whole_search
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Narrow, Partition, partition
from lufe_edge.training.record import recorded
from lufe_edge.training.result import (
    BoardFit,
    Candidate,
    Contrast,
    PrivilegedEffect,
    TeacherEffect,
    TrainingResult,
)
from lufe_edge.training.search.budget import Budget
from lufe_edge.training.search.space import Space
from lufe_edge.training.search.stages import FIDELITY, Outcome, Search
from lufe_edge.training.search.validation import CrossValidator
from lufe_edge.training.signals.copies import Copier
from lufe_edge.training.unlabelled import warn_if_unlike, were_used
from lufe_edge.training.winner import Winner, train_winner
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

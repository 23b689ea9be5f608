"""Training from end to end."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import chain

from lufe_edge.codegen.cost import Shape
from lufe_edge.data import Table, reading_as
from lufe_edge.evaluation.adapting import Gain
from lufe_edge.evaluation.drift import warn_of_drifting_input
from lufe_edge.learn.solver import has_cvxopt
from lufe_edge.model import Model
from lufe_edge.progress import Progress, silent
from lufe_edge.threads import one_thread
from lufe_edge.training.adapter import gains_by_group, with_adapter
from lufe_edge.training.battery import Battery
from lufe_edge.training.columns import warn_of_unread_alarms, warn_of_wild_values
from lufe_edge.training.examples import Examples
from lufe_edge.training.figures import as_evaluated
from lufe_edge.training.guard import with_guard
from lufe_edge.training.like import sized_like, warn_of_changes
from lufe_edge.training.measuring import (
    Winner,
    cross_validated,
    measure_on_held_out,
    measure_whole_search,
    winners,
)
from lufe_edge.training.options import Options
from lufe_edge.training.partition import Partition
from lufe_edge.training.preparation import Prepared, prepare
from lufe_edge.training.recipe import Recipe, needs_cvxopt
from lufe_edge.training.record import recorded
from lufe_edge.training.request import Data, settled
from lufe_edge.training.result import BoardFit, Candidate, Searched, TrainingResult
from lufe_edge.training.search import FIDELITY, Search
from lufe_edge.training.tasks.base import Task, Unseen
from lufe_edge.training.trainer import Setup, Trainer
from lufe_edge.training.training_set import TrainingSet
from lufe_edge.training.unlabelled import warn_if_unlike
from lufe_edge.training.validation import CrossValidator, trials_of
from lufe_edge.workers import keeping

log = logging.getLogger(__name__)

_ROWS_FOR_PROCESSES = 100  # a shorter search is over before they have started


def train(
    data: Data,
    options: Options,
    *,
    progress: Progress = silent,
    draft: Callable[[Model], None] | None = None,
) -> TrainingResult:
    """The best model that `options` allow, measured on rows that the search never saw.

    `draft` is given a model as soon as there is one, so that a later failure cannot lose it.
    """
    options = settled(options)
    with one_thread():
        progress("Preparing", 0, 1)
        prepared = prepare(data, options, options.like)
        parts, setup = prepared.parts, prepared.setup.chosen_on(prepared.parts.seen)
        trainer, trials = Trainer(setup, parts.seen), trials_of(setup, parts.searched, parts.folds)
        _check_unlabelled(trainer.rows)
        with keeping(trials, _jobs(setup, parts), options.scheduler) as workers:
            validator = CrossValidator(setup.task, workers, len(trials), progress)
            ranked = Search(trainer, validator).run()
            progress("Training the winner", 0, 1)
            winner = next(others := winners(ranked, trainer, parts))
            if draft is not None:
                draft(_model(winner, validator, prepared))
            if parts.held_out is None:
                winner, measured = measure_whole_search(
                    chain([winner], others),
                    prepared.setup,
                    winner.recipe,
                    validator,
                    trials,
                    parts,
                    prepared.lengths,
                )
            else:
                progress("Measuring on unseen rows", 0, 1)
                measured = measure_on_held_out(winner, trainer, trials, parts, prepared.lengths)
        readings = prepared.readings.table
        model = _guarded(_model(winner, validator, prepared), winner.trainer, readings)
        model = _adaptable(sized_like(options.like, model), winner.trainer, parts)
        folds = [(each.trainer, each.test) for each in trials if each.is_first]
        folds = [(trainer, parts.held_out)] if parts.held_out else folds
        adapted = _gains(winner.recipe, folds, validator, prepared)
        setup.budget.check_build(model)
    search = _searched(winner, trainer, validator)
    measured = as_evaluated(measured, model, prepared.readings)
    result = TrainingResult(
        model.replace(training=recorded(setup, search, measured) | model.training),
        setup.options,
        search,
        measured,
        BoardFit.of(Shape.of(model), setup.budget),
        model.front.answer_rate(readings.rate),
        setup.source.specimens(model, prepared.features),
        Battery(prepared, setup, model, search.recipe, search.validation),
        adapted,
    )
    _warn_of_doubts(result, data, readings, setup.task)
    return result


def _jobs(setup: Setup, parts: Partition) -> int:
    options = setup.options
    is_search = options.effort != "quick" and options.like is None
    return options.jobs or (-1 if is_search and len(parts.searched) >= _ROWS_FOR_PROCESSES else 1)


def _model(winner: Winner, validator: CrossValidator, prepared: Prepared) -> Model:
    """With its front, its head, and what it takes to read later data as this was read."""
    recipe, trainer, fitted = winner
    table, searched = prepared.readings.table, validator.predictions(recipe)
    unseen = Unseen(searched, partial(cross_validated, winner, searched))
    head = partial(trainer.task.head, fitted, unseen, prepared.features, trainer.setup.options)
    front = trainer.front(recipe)
    features = tuple(trainer.rows.source.names[column] for column in fitted.columns)
    model = Model(
        columns=table.columns,
        features=features,
        front=front,
        conversion=fitted.integer.conversion,
        scorer=fitted.integer.scorer,
        head=trainer.rows.once(("head", recipe), head),
        floating=fitted.floating,
    )
    return reading_as(table, model)


def _guarded(model: Model, trainer: Trainer, readings: Table) -> Model:
    setup = trainer.setup
    like = setup.options.like
    # One that had no room for a guard is to be replaced by a model of its own shape.
    if not setup.wants_guard or (like and like.guard is None and "search" in like.training):
        return model
    usual = trainer.rows.source.for_guard(readings, model.front)
    strata = setup.task.examples(usual).splitter.strata
    bare, guard = setup.with_room(Shape.of(model)), like.guard if like else None
    return with_guard(model, bare, usual, strata, setup.budget, setup.options.seed, guard)


def _adaptable(model: Model, trainer: Trainer, parts: Partition) -> Model:
    setup, has_groups = trainer.setup, parts.separation.unit == "group"
    if not setup.options.adaptable:
        return model
    return with_adapter(
        model, trainer.rows, setup.budget, setup.options.like, has_groups=has_groups
    )


def _gains(
    recipe: Recipe,
    folds: list[tuple[Trainer, Examples]],
    validator: CrossValidator,
    prepared: Prepared,
) -> tuple[Gain, ...]:
    """Of the adapter, on each group that the reported score rests on."""
    if not prepared.setup.options.adaptable or prepared.parts.separation.unit != "group":
        return ()
    return gains_by_group(
        (_adaptable(model, trainer, prepared.parts), trainer.rows, unseen)
        for trainer, unseen in folds
        if unseen.table.group_names
        if (fitted := trainer.fit(recipe))
        for model in [_model(Winner(recipe, trainer, fitted), validator, prepared)]
    )


def _searched(winner: Winner, trainer: Trainer, validator: CrossValidator) -> Searched:
    recipe, setup = winner.recipe, trainer.setup
    candidates = tuple(
        Candidate(
            each,
            score,
            validator.predictions(each).fidelity,
            setup.budget.cost(trainer.shape(each)),
            each == recipe,
        )
        for each, score in validator.scores.items()
    )
    # Under --like, no selector is asked.
    is_taught = recipe.learner == "taught" or (recipe.selector == "taught" and setup.given is None)
    return Searched(
        recipe,
        setup.task.scores(validator.predictions(recipe)),
        candidates,
        n_rows=len(winner.trainer.rows),
        n_unlabelled=len(setup.unlabelled.table) if setup.unlabelled and is_taught else 0,
        n_features=len(setup.source.selectable),
        n_privileged=len(setup.source.selectable) + len(setup.source.training_only) - recipe.k,
    )


def _check_unlabelled(rows: TrainingSet) -> None:
    if (unlabelled := rows.settings.unlabelled) is not None:
        names = [rows.source.names[column] for column in rows.columns]
        offsets = rows.scaling.offsets(rows.source.values(unlabelled.table, rows.columns))
        warn_if_unlike(names, rows.scaled, offsets * rows.scaling.scale, unlabelled.table.source)


def _warn_of_doubts(result: TrainingResult, data: Data, readings: Table, task: Task) -> None:
    model, options, recipe = result.model, result.options, result.search.recipe
    warn_of_wild_values(readings, model.inputs, task.examples(readings).splitter.strata)
    warn_of_unread_alarms(readings, model.inputs)
    warn_of_drifting_input(model, readings)
    if options.like is not None:
        warn_of_changes(options.like, model)
    if (fidelity := result.measured.fidelity) < FIDELITY and recipe.bits == 8:
        log.warning(
            f"At 8 bits only {fidelity:.1%} of answers match the float model's, even with "
            "refitted weights. --bits 16 would be more faithful, and larger"
        )
    is_open = not (options.learner or options.like or options.no_privileged)
    if is_open and not has_cvxopt() and any(map(needs_cvxopt, task.choices["learner"])):
        log.info("The search went on without SVM+, which needs `pip install cvxopt`")
    if recipe.centres < (options.centres or 0):
        log.warning(f"There are rows enough for only {recipe.centres:,} centres")
    if data.unlabelled is not None and not result.search.n_unlabelled:
        log.warning(
            f"The model learnt nothing from {data.unlabelled.source}. "
            "To insist on one that does, give --learner taught, and neither --like nor "
            "--no-privileged"
        )

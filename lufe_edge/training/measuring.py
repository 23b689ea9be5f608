"""From the search's ranking to the saved model, and its score on rows that the search never saw."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.learn.learners import TEACHER_CONTROLS
from lufe_edge.progress import Progress, silent
from lufe_edge.threads import one_thread
from lufe_edge.training.budget import Budget
from lufe_edge.training.examples import Examples, Fitted, Predictions
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Partition, search_splits, validation_folds
from lufe_edge.training.recipe import Effort, Recipe, effort_of
from lufe_edge.training.search import FIDELITY, Outcome, Search
from lufe_edge.training.sources.copies import TRIALS
from lufe_edge.training.space import Space
from lufe_edge.training.tasks import Task
from lufe_edge.training.tasks.base import ValidationFold
from lufe_edge.training.training_set import TrainingSet
from lufe_edge.training.validation import CrossValidator
from lufe_edge.workers import as_finished, keeping

log = logging.getLogger(__name__)

_INNER_TESTED_ROWS = 200  # a search within a fold takes no more folds once it tests this many


@dataclass(frozen=True)
class Measurement:
    """Answers to the same unseen rows. A reference is None if it gave no model."""

    winner: Predictions
    changed: dict[str, Predictions]  # the winner's, after each kind of change to a signal
    plain_svm: Predictions | None
    privileged: Predictions | None
    baseline: Predictions | None
    teaching: tuple[Predictions, ...]  # of the taught recipe, then of each control; or none


def measure(
    outcome: Outcome,
    rows: TrainingSet,
    folds: list[ValidationFold],
    held_out: Examples,
    effort: Effort,
) -> Measurement:
    """Trains on `rows` what a search of `folds` found, and its references."""
    task = rows.settings.task

    def predict(recipe: Recipe | None) -> Predictions | None:
        fitted = None if recipe is None else rows.fit(recipe)
        return None if fitted is None else fitted.predict(held_out)

    def teaching() -> tuple[Predictions, ...]:
        if (taught := outcome.taught) is None:
            return ()
        answers = [predict(each) for each in (taught, *map(taught.control, TEACHER_CONTROLS))]
        return tuple(filter(None, answers)) if all(answers) else ()

    fitted = next(filter(None, map(rows.fit, outcome.ranked)), None)
    winner = task.failed(held_out) if fitted is None else fitted.predict(held_out)
    changed = {
        name: fitted.predict(copier.changed(held_out, change, fitted.columns)) if fitted else winner
        for name, change in TRIALS.items()
        if (copier := rows.settings.copier) is not None and task.takes_copies
    }
    try:
        baseline = task.baseline(rows, folds, held_out, effort.settings)
        svms = predict(outcome.svm), predict(outcome.privileged)
        return Measurement(winner, changed, *svms, baseline, teaching())
    except MemoryError:
        log.warning("There is too little memory for the reference models, so they are left out")
        return Measurement(winner, changed, None, None, None, ())


def measure_whole_search(
    folds: list[ValidationFold], options: TrainingOptions, found: Outcome, progress: Progress
) -> Measurement:
    """Searches afresh within each fold's training rows, and tests each winner on the fold.

    `found` is what the search of all rows gave. It stands in only where a fold's own features are
    over the budget.
    """
    stage, done = "Testing the whole search on unseen rows", {}
    progress(stage, 0, len(folds))
    work = partial(_search_and_measure, options, found)
    for place, part in as_finished(work, list(enumerate(folds)), options.jobs, options.scheduler):
        done[place] = part
        progress(stage, len(done), len(folds))
    parts = [done[place] for place in range(len(folds))]
    has_privileged = any(part.privileged for part in parts)
    return Measurement(
        Predictions.joined([part.winner for part in parts]),
        {
            name: Predictions.joined([part.changed[name] for part in parts])
            for name in parts[0].changed
        },
        _joined([part.plain_svm for part in parts]),
        # Where privileged learning gives no model, a user is left with the plain one.
        _joined([part.privileged or part.plain_svm for part in parts]) if has_privileged else None,
        _joined([part.baseline for part in parts]),
        tuple(map(Predictions.joined, zip(*(part.teaching for part in parts), strict=False))),
    )


def _search_and_measure(
    options: TrainingOptions, outcome: Outcome, numbered: tuple[int, ValidationFold]
) -> tuple[int, Measurement]:
    place, (rows, test) = numbered
    effort, settings = effort_of(options.effort, rows.settings.signal), rows.settings
    with one_thread():
        folds = _inner_folds(rows, effort)
        with keeping(folds, 1, None) as workers, suppress(CheckFailed):
            space = Space(options, Budget.of(options), rows, settings.signal)
            validator = CrossValidator(settings.task, workers, len(folds), silent)
            outcome = Search(space, validator).run()
        return place, measure(outcome, rows, folds, test, effort)


def _inner_folds(rows: TrainingSet, effort: Effort) -> list[ValidationFold]:
    """Fewer than the real search has. That chooses a little worse, so it errs on the low side."""
    splits = search_splits(rows.originals, rows.settings, replace(effort, tested_rows=0))
    tested = np.cumsum([len(split.test) for split in splits])
    count = min(effort.inner_folds, int(np.searchsorted(tested, _INNER_TESTED_ROWS)) + 1)
    folds = validation_folds(rows.originals, splits[:count], rows.settings)
    return folds or [(rows, rows.originals)]


def _joined(parts: Sequence[Predictions | None]) -> Predictions | None:
    present = [part for part in parts if part is not None]
    return Predictions.joined(present) if len(present) == len(parts) else None


# From the search's ranking to the model that is saved, checked against the one measured.


_OWN_ROWS_FIDELITY = 0.998  # training pushes its own rows away from the boundaries
_SLIP = 0.02  # of the score; a smaller loss is not worth another model
_CHANCE = 0.05


@dataclass(frozen=True)
class Winner:
    recipe: Recipe
    rows: TrainingSet  # that it was trained on
    fitted: Fitted


def train_winner(
    ranked: list[Recipe], parts: Partition, space: Space, measured: Predictions | None
) -> Winner:
    """The first recipe that trains well on all the rows.

    `measured` holds the whole search's answers in the outer folds, if it was cross-validated.
    """
    doubtful = []
    for recipe in ranked:
        if (fitted := parts.seen.fit(recipe)) is None:
            continue
        winner = _refitted(Winner(recipe, parts.seen, fitted), parts, space)
        can_widen = recipe.bits == 8 and replace(recipe, bits=16) in ranked
        if can_widen and not _stays_faithful(fitted, winner, parts):
            log.info("Widening to 16 bits: at 8, the final model strayed from its float twin")
        elif measured and _falls_short(
            fitted, [test for _, test in parts.outer_folds], measured, parts.task
        ):
            doubtful.append(winner)
        else:
            return winner
    if doubtful:
        log.warning(
            "Trained on all the rows, the model does worse on them than the models that were "
            "measured, so the reported score is too high. Look for wrong values or labels"
        )
        return doubtful[0]
    raise LufeError(
        "Every model that was tried has all its weights at zero, so it would always give one "
        "answer",
        parts.task.advice.no_model + (", or leave out --learner" if space.options.learner else ""),
    )


def _refitted(measured: Winner, parts: Partition, space: Space) -> Winner:
    """With the held-out rows too. That selects afresh, and other features may cost more."""
    if parts.final is None or parts.held_out is None:
        return measured
    recipe, before = measured.recipe, measured.fitted.predict(parts.held_out)
    same_features = TrainingSet(parts.final.originals, parts.final.settings, parts.seen)
    for rows in (parts.final, same_features):
        fitted = rows.fit(recipe) if replace(space, rows=rows).allows(recipe) else None
        if fitted and not _falls_short(fitted, [parts.held_out], before, parts.task):
            return Winner(recipe, rows, fitted)
    log.info("Saving the model that was measured: training it again on all the rows did worse")
    return measured


def _falls_short(fitted: Fitted, tested: list[Examples], measured: Predictions, task: Task) -> bool:
    """Whether it does worse on rows that it has learnt than other models did without them."""
    own = Predictions.joined([fitted.predict(examples) for examples in tested])
    loss = task.scores(measured).score - task.scores(own).score
    # Only these rows are in question, and a few groups could never show a loss.
    by_row = (replace(each, groups=None) for each in (measured, own))
    return loss > _SLIP and task.paired_test(*by_row).p_value < _CHANCE


def _stays_faithful(measured: Fitted, winner: Winner, parts: Partition) -> bool:
    """Looks at no target, and at no test file."""
    if parts.final and parts.held_out and measured.predict(parts.held_out).fidelity < FIDELITY:
        return False
    return winner.fitted.predict(winner.rows.originals).fidelity >= _OWN_ROWS_FIDELITY

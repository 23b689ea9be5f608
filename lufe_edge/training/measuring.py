"""From the search's ranking to the model to save, and its score on rows that it never saw."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lufe_edge.data.words import listed
from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.training.examples import Examples, Fitted, Predictions
from lufe_edge.training.lengths import Lengths
from lufe_edge.training.partition import Partition, search_folds
from lufe_edge.training.preparation import cut_afresh
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.result import Measured, TestedRows
from lufe_edge.training.search import FIDELITY, Search
from lufe_edge.training.space import Space
from lufe_edge.training.tasks.base import Task
from lufe_edge.training.trainer import Setup, Trainer
from lufe_edge.training.validation import CrossValidator, Trial, trials_of
from lufe_edge.workers import keeping

log = logging.getLogger(__name__)

_INNER_TESTED_ROWS = 200  # a search within a fold takes no more folds once it tests this many
_OWN_ROWS_FIDELITY = 0.998  # training pushes its own rows away from the boundaries
_SLIP = 0.02  # of the score; a smaller loss is not worth another model


class Winner(NamedTuple):
    recipe: Recipe
    trainer: Trainer  # with the rows that it was trained on
    fitted: Fitted


class _Answers(NamedTuple):
    """To the same unseen rows."""

    winner: Predictions
    changed: dict[str, Predictions]
    baseline: Predictions | None


def winners(ranked: list[Recipe], trainer: Trainer, parts: Partition) -> Iterator[Winner]:
    """Each recipe that gives a model, trained on all the rows. It refuses if none does."""
    found = False
    for recipe in ranked:
        if (fitted := trainer.fit(recipe)) is None:
            continue
        winner = _refitted(Winner(recipe, trainer, fitted), parts)
        can_widen = recipe.bits == 8 and replace(recipe, bits=16) in ranked
        if not can_widen or _stays_faithful(trainer, winner, parts):
            found = True
            yield winner
    if not found:
        learner = trainer.setup.options.learner
        raise LufeError(
            "Every model that was tried would always give one answer, on all the rows or on the "
            "parts that test it",
            f"{trainer.task.advice.no_model}. Or record more"
            + (", or leave out --learner" if learner else ""),
        )


def measure_on_held_out(
    winner: Winner, trainer: Trainer, trials: list[Trial], parts: Partition, lengths: Lengths | None
) -> Measured:
    """`trainer` has only the rows that the search saw."""
    assert parts.held_out is not None
    _warn_of_unlearnt(trainer.task, [parts.seen])
    lengths = None if parts.whole is None else lengths  # they never saw a test file
    if afresh := cut_afresh(lengths, trainer.setup, parts.seen, parts.held_out):
        answers = _searched_on(_chosen(afresh.setup, afresh.train), winner.recipe, afresh.test)
    else:
        answers = _answers(winner.recipe, trainer, trials, parts.held_out)
    return _scored(
        answers, trainer.task, parts, [parts.held_out], refitted=winner.trainer is not trainer
    )


def measure_whole_search(
    candidates: Iterable[Winner],
    unchosen: Setup,
    recipe: Recipe,
    validator: CrossValidator,
    trials: list[Trial],
    parts: Partition,
    lengths: Lengths | None,
) -> tuple[Winner, Measured]:
    """Searches afresh within each fold, and takes the first candidate that lives up to the score.

    `unchosen` is as it was before its source chose anything by looking at all the rows. `recipe`
    stands in only where a fold's own features are over the budget.
    """
    task, firsts = unchosen.task, [each for each in trials if each.is_first]
    _warn_of_unlearnt(task, [each.trainer.rows.originals for each in firsts])
    stage = "Testing the whole search on unseen rows"
    work = partial(_search_within, unchosen, lengths, recipe)
    answers = _joined([*filter(None, validator.on_each_fold(stage, work))])
    tested, short = [each.test for each in firsts], []
    for winner in candidates:
        if not _falls_short(_predicted(winner, tested), answers.winner, task):
            return winner, _scored(answers, task, parts, tested, refitted=True)
        short.append(winner)
    # On unseen rows it can hardly do better than on its own, so that score is the one to give.
    answers = answers._replace(winner=_predicted(short[0], tested), changed={})
    return short[0], _scored(answers, task, parts, tested, refitted=True)


def cross_validated(winner: Winner, otherwise: Predictions) -> Predictions:
    """By models of nearly all the winner's rows, if those allow that."""
    setup, examples = winner.trainer.setup, winner.trainer.rows.originals
    count = setup.effort.folds * (2 if len(examples) <= setup.effort.search_rows else 1)
    found = []
    for train, test in map(examples.split, examples.splitter.folds(count, setup.options.seed)):
        if (trainer := Trainer(setup, train)).fit(winner.recipe) is not None:
            found.append(trainer.predict(winner.recipe, test))
    return Predictions.joined(found or [otherwise])


def _search_within(
    unchosen: Setup, lengths: Lengths | None, recipe: Recipe, trial: Trial
) -> _Answers | None:
    if not trial.is_first:
        return None
    trainer, rows = trial.trainer, trial.trainer.rows.originals
    if afresh := cut_afresh(lengths, trainer.setup, rows, trial.test):
        return _searched_on(_chosen(afresh.setup, afresh.train), recipe, afresh.test)
    if (own := _chosen(unchosen, rows)).setup.source.choices != trainer.setup.source.choices:
        trainer = own
    return _searched_on(trainer, recipe, trial.test)


def _chosen(unchosen: Setup, rows: Examples) -> Trainer:
    return Trainer(unchosen.chosen_on(rows), rows)


def _searched_on(trainer: Trainer, recipe: Recipe, unseen: Examples) -> _Answers:
    """With fewer folds than the real search has. That chooses worse, so it errs on the low side."""
    rows = trainer.rows.originals
    folds = search_folds(rows, trainer.setup, tested_rows=0)
    tested = np.cumsum([len(fold.test) for fold in folds])
    count = min(
        trainer.setup.effort.inner_folds, int(np.searchsorted(tested, _INNER_TESTED_ROWS)) + 1
    )
    inner = trials_of(trainer.setup, rows, folds[:count]) or [Trial(trainer, rows, is_first=True)]
    with keeping(inner, 1, None) as workers, suppress(CheckFailed):
        ranked = Search(trainer, CrossValidator(trainer.task, workers, len(inner))).run()
        recipe = next(filter(trainer.fit, ranked), recipe)
    return _answers(recipe, trainer, inner, unseen)


def _answers(recipe: Recipe, trainer: Trainer, trials: list[Trial], unseen: Examples) -> _Answers:
    task, rows, winner = trainer.task, trainer.rows, trainer.predict(recipe, unseen)
    fitted, columns = trainer.fit(recipe), rows.columns[trainer.selected(recipe)]
    changed = {
        name: fitted.predict(unseen, values) if fitted else winner
        for name, values in rows.source.changed(unseen.table, columns).items()
    }
    baseline = None
    with suppress(MemoryError):  # it is only a reference, and holds a whole kernel
        baseline = task.baseline(rows, [(each.trainer.rows, each.test) for each in trials], unseen)
    return _Answers(winner, changed, baseline)


def _joined(folds: list[_Answers]) -> _Answers:
    baselines = [each.baseline for each in folds if each.baseline is not None]
    return _Answers(
        Predictions.joined([each.winner for each in folds]),
        {
            name: Predictions.joined([each.changed[name] for each in folds])
            for name in folds[0].changed
        },
        Predictions.joined(baselines) if len(baselines) == len(folds) else None,
    )


def _scored(
    answers: _Answers, task: Task, parts: Partition, tested: list[Examples], *, refitted: bool
) -> Measured:
    is_file = parts.held_out is not None and parts.whole is None
    rows = TestedRows(
        count=sum(map(len, tested)),
        n_units=0 if is_file else sum(each.splitter.n_groups for each in tested),
        unit=parts.separation.unit,
        test_file=tested[0].table.source if is_file else None,
        reason=parts.separation.reason,
        in_turn=parts.held_out is None,
    )
    return Measured(
        rows,
        task.scores(answers.winner),
        answers.winner.fidelity,
        {name: task.scores(each) for name, each in answers.changed.items()},
        None if answers.baseline is None else task.scores(answers.baseline),
        refitted,
    )


def _refitted(measured: Winner, parts: Partition) -> Winner:
    """With the held-out rows too. That selects afresh, and other features may cost more."""
    if parts.whole is None or parts.held_out is None:
        return measured
    recipe, setup, before = (
        measured.recipe,
        measured.trainer.setup,
        _predicted(measured, [parts.held_out]),
    )
    for each in setup, replace(setup, given=measured.fitted.columns):
        trainer = Trainer(each, parts.whole)
        if Space(trainer).allows(recipe) and (fitted := trainer.fit(recipe)):
            winner = Winner(recipe, trainer, fitted)
            if not _falls_short(_predicted(winner, [parts.held_out]), before, setup.task):
                return winner
    log.debug("Saving the model that was measured: training it again on all the rows did worse")
    return measured


def _predicted(winner: Winner, parts: list[Examples]) -> Predictions:
    return Predictions.joined([winner.trainer.predict(winner.recipe, each) for each in parts])


def _falls_short(own: Predictions, measured: Predictions, task: Task) -> bool:
    """Whether it does clearly worse on rows that it has learnt than other models did without."""
    # Only these rows are in question, and a few groups could never show a loss.
    score, theirs = task.scores(own).score, task.scores(replace(measured, groups=None))
    return score < theirs.score - _SLIP and score < theirs.interval.low


def _stays_faithful(trainer: Trainer, winner: Winner, parts: Partition) -> bool:
    """Looks at no target, and at no test file."""
    if (
        parts.whole
        and parts.held_out
        and trainer.predict(winner.recipe, parts.held_out).fidelity < FIDELITY
    ):
        return False
    return _predicted(winner, [winner.trainer.rows.originals]).fidelity >= _OWN_ROWS_FIDELITY


def _warn_of_unlearnt(task: Task, seen: list[Examples]) -> None:
    if missing := sorted({name for rows in seen for name in task.unlearnt(rows)}):
        log.warning(
            f"Every row of {listed(missing)} is held out at once, so they all count as wrong. The "
            "saved model does learn them"
        )

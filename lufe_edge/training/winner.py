"""From the search's ranking to the model that is saved, checked against the one measured."""

import logging
from dataclasses import dataclass, replace

from lufe_edge.errors import LufeError
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.predictions import Fitted, Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.partition import Partition
from lufe_edge.training.search.space import Space
from lufe_edge.training.search.stages import FIDELITY
from lufe_edge.training.tasks import Task

log = logging.getLogger(__name__)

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

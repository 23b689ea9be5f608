"""How a model fares when its inputs are worse than those it was validated on."""

import numpy as np

from lufe_edge.training.examples import StandIns
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.tasks.task import Task, ValidationFold

_MOST_ROWS = 200  # of a fold
_NOISE = 0.5  # of each input's standard deviation
_LOST_INPUTS = 4  # the selector's best, which a model is likeliest to lean on


def disturbed_predictions(recipe: Recipe, fold: ValidationFold) -> list[Predictions]:
    """The answers with noise on every input, and then with each leading input missing in turn."""
    rows, test = fold
    test, n_lost = test.sample(_MOST_ROWS, rows.settings.seed), min(recipe.k, _LOST_INPUTS)
    if (fitted := rows.fit(recipe)) is None:
        return [rows.settings.task.failed(test)] * (1 + n_lost)
    values, scaling = test.values(fitted.columns), rows.scaling.take(rows.selected(recipe))
    noise = np.random.default_rng(rows.settings.seed).normal(0, _NOISE, values.shape[::-1]).T
    versions = [scaling.unapply(scaling.apply(values) + noise)]
    versions += [np.where(np.arange(recipe.k) == lost, np.nan, values) for lost in range(n_lost)]
    return [fitted.predict(StandIns.of(test, inputs)) for inputs in versions]


def robustness(task: Task, by_fold: list[list[Predictions]]) -> float:
    """The mean of two scores: under noise, which a wide margin survives, and the worst loss."""
    noisy, *lost = (
        task.scores(Predictions.joined(folds)).score for folds in zip(*by_fold, strict=True)
    )
    return (noisy + min(lost)) / 2

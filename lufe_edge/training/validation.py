"""Testing recipes on rows that they were not trained on."""

import math
from collections.abc import Iterable
from functools import partial
from statistics import fmean, stdev

import numpy as np

from lufe_edge.progress import Progress
from lufe_edge.training.examples import Predictions, StandIns
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.tasks.base import Task, ValidationFold
from lufe_edge.workers import Workers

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


# Testing recipes on rows that they were not trained on.


class CrossValidator:
    """Cross-validates recipes on the folds that `workers` keep, and remembers the outcomes."""

    def __init__(
        self, task: Task, workers: Workers[ValidationFold], n_folds: int, progress: Progress
    ) -> None:
        self._task, self._workers = task, workers
        self._n_folds, self._progress = n_folds, progress
        self._tried: set[Recipe] = set()
        self._robustness: dict[Recipe, float] = {}
        self.by_fold: dict[Recipe, list[Predictions]] = {}
        self.scores: dict[Recipe, float] = {}  # of all the folds' rows together

    def validate(self, stage: str, recipes: Iterable[Recipe]) -> list[Recipe]:
        """Returns those that gave a model on most folds."""
        recipes = list(dict.fromkeys(recipes))
        if new := [recipe for recipe in recipes if recipe not in self._tried]:
            self._progress(stage, 0, self._n_folds)
            outcomes = []
            for outcome in self._workers(partial(_try_recipes, new)):
                outcomes.append(outcome)
                self._progress(stage, len(outcomes), self._n_folds)
            self._tried.update(new)
            for recipe, folds in zip(new, zip(*outcomes, strict=True), strict=True):
                if 2 * sum(has_model for has_model, _ in folds) >= len(folds):
                    self.by_fold[recipe] = [predictions for _, predictions in folds]
                    self.scores[recipe] = self._task.scores(self.predictions(recipe)).score
        return [recipe for recipe in recipes if recipe in self.scores]

    def robustness(self, recipes: list[Recipe]) -> dict[Recipe, float]:
        """Of recipes that have been validated."""
        if new := [recipe for recipe in recipes if recipe not in self._robustness]:
            outcomes = zip(*self._workers(partial(_disturb_recipes, new)), strict=True)
            for recipe, folds in zip(new, outcomes, strict=True):
                self._robustness[recipe] = robustness(self._task, list(folds))
        return {recipe: self._robustness[recipe] for recipe in recipes}

    def leads(self, recipe: Recipe, other: Recipe, standard_errors: float) -> bool:
        """Whether its mean lead on the folds is at least so many standard errors."""
        pairs = zip(self.by_fold[recipe], self.by_fold[other], strict=True)
        leads = [self._task.scores(a).score - self._task.scores(b).score for a, b in pairs]
        error = stdev(leads) / math.sqrt(len(leads)) if len(leads) > 1 else 0
        return fmean(leads) >= standard_errors * error

    def predictions(self, recipe: Recipe) -> Predictions:
        return Predictions.joined(self.by_fold[recipe])


def _disturb_recipes(recipes: list[Recipe], fold: ValidationFold) -> list[list[Predictions]]:
    return [disturbed_predictions(recipe, fold) for recipe in recipes]


def _try_recipes(recipes: list[Recipe], fold: ValidationFold) -> list[tuple[bool, Predictions]]:
    """For each recipe, whether it gave a model, and the answers to the fold's test rows."""
    rows, test = fold
    task = rows.settings.task
    return [
        (False, task.failed(test)) if fitted is None else (True, fitted.predict(test))
        for fitted in map(rows.fit, recipes)
    ]

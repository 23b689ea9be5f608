"""Testing recipes on rows that they were not trained on."""

import math
from collections.abc import Iterable
from functools import partial
from statistics import fmean, stdev

from lufe_edge.progress import Progress
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.search.robustness import disturbed_predictions, robustness
from lufe_edge.training.tasks.task import Task, ValidationFold
from lufe_edge.workers import Workers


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

"""Testing recipes on rows that they were not trained on."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np

from lufe_edge.evaluation.splits import Fold
from lufe_edge.progress import Progress, silent
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.tasks.base import Task
from lufe_edge.training.trainer import Setup, Trainer
from lufe_edge.workers import Workers

T = TypeVar("T")

_DISTURBED_ROWS = 200  # of a fold
_NOISE = 0.5  # of each input's standard deviation
_LOST_INPUTS = 4  # the selector's best, which a model is likeliest to lean on


class Trial(NamedTuple):
    """One fold, as a worker keeps it."""

    trainer: Trainer
    test: Examples
    is_first: bool  # among the first folds, which between them test each row once


def trials_of(setup: Setup, examples: Examples, folds: list[Fold]) -> list[Trial]:
    tested = np.zeros(len(examples), bool)
    trials: list[Trial] = []
    for fold in folds:
        is_first = all(each.is_first for each in trials) and not tested[fold.test].any()
        tested[fold.test] = True
        train, test = examples.split(fold)
        trials.append(Trial(Trainer(setup, train), test, is_first))
    return trials


class CrossValidator:
    """Cross-validates recipes on the folds that `workers` keep, and remembers the outcomes."""

    def __init__(
        self, task: Task, workers: Workers[Trial], n_folds: int, progress: Progress = silent
    ) -> None:
        self._task, self._workers = task, workers
        self._n_folds, self._progress = n_folds, progress
        self._tried: set[Recipe] = set()
        self._robustness: dict[Recipe, float] = {}
        self.by_fold: dict[Recipe, list[Predictions]] = {}
        self.scores: dict[Recipe, float] = {}  # of all the folds' rows together

    def on_each_fold(self, stage: str, work: Callable[[Trial], T]) -> list[T]:
        self._progress(stage, 0, self._n_folds)
        outcomes = []
        for outcome in self._workers(work):
            outcomes.append(outcome)
            self._progress(stage, len(outcomes), self._n_folds)
        return outcomes

    def validate(self, stage: str, recipes: Iterable[Recipe]) -> list[Recipe]:
        """Returns those that gave a model on most folds."""
        recipes = list(dict.fromkeys(recipes))
        if new := [recipe for recipe in recipes if recipe not in self._tried]:
            outcomes = self.on_each_fold(stage, partial(_try_recipes, new))
            self._tried.update(new)
            for recipe, folds in zip(new, zip(*outcomes, strict=True), strict=True):
                if 2 * sum(has_model for has_model, _ in folds) >= len(folds):
                    self.by_fold[recipe] = [predictions for _, predictions in folds]
                    self.scores[recipe] = self._score(self.by_fold[recipe])
        return [recipe for recipe in recipes if recipe in self.scores]

    def robustness(self, recipes: list[Recipe]) -> dict[Recipe, float]:
        """The mean of two scores: under noise, and after the worst loss of one input."""
        if new := [recipe for recipe in recipes if recipe not in self._robustness]:
            outcomes = zip(*self._workers(partial(_disturb_recipes, new)), strict=True)
            for recipe, folds in zip(new, outcomes, strict=True):
                noisy, *lost = map(self._score, zip(*folds, strict=True))
                self._robustness[recipe] = (noisy + min(lost)) / 2
        return {recipe: self._robustness[recipe] for recipe in recipes}

    def leads(self, recipe: Recipe, other: Recipe) -> bool:
        """Whether its mean lead on the folds is at least a standard error."""
        pairs = zip(self.by_fold[recipe], self.by_fold[other], strict=True)
        leads = [self._score([ours]) - self._score([theirs]) for ours, theirs in pairs]
        return fmean(leads) >= (
            np.std(leads, ddof=1) / math.sqrt(len(leads)) if len(leads) > 1 else 0
        )

    def predictions(self, recipe: Recipe) -> Predictions:
        return Predictions.joined(self.by_fold[recipe])

    def _score(self, folds: Sequence[Predictions]) -> float:
        return self._task.scores(Predictions.joined(folds)).score


def _try_recipes(recipes: list[Recipe], trial: Trial) -> list[tuple[bool, Predictions]]:
    """For each recipe, whether it gave a model, and the answers to the fold's test rows."""
    trainer = trial.trainer
    return [(trainer.fit(each) is not None, trainer.predict(each, trial.test)) for each in recipes]


def _disturb_recipes(recipes: list[Recipe], trial: Trial) -> list[list[Predictions]]:
    test = trial.test.sample(_DISTURBED_ROWS, trial.trainer.setup.options.seed)
    return [_disturbed(recipe, trial.trainer, test) for recipe in recipes]


def _disturbed(recipe: Recipe, trainer: Trainer, test: Examples) -> list[Predictions]:
    """The answers with noise on every input, and then with each leading input missing in turn."""
    rows, n_lost = trainer.rows, min(recipe.k, _LOST_INPUTS)
    if (fitted := trainer.fit(recipe)) is None:
        return [trainer.task.failed(test)] * (1 + n_lost)
    values = rows.source.values(test.table, fitted.columns)
    scaling = rows.scaling.take(trainer.selected(recipe))
    noise = np.random.default_rng(rows.settings.seed).normal(0, _NOISE, values.shape[::-1]).T
    versions = [scaling.unapply(scaling.apply(values) + noise)]
    versions += [np.where(np.arange(recipe.k) == lost, np.nan, values) for lost in range(n_lost)]
    return [fitted.predict(test, inputs) for inputs in versions]

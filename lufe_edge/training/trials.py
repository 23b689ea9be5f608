"""Judging recipes on rows that they were not trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.decision import decide, margins
from lufe_edge.progress import Progress
from lufe_edge.training.fitting import Fitted, fit
from lufe_edge.training.lesson import Lesson
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.rows import Rows

Fold = tuple[Lesson, Rows]


@dataclass(frozen=True)
class Verdicts:
    """The integer model's answers to unseen rows."""

    truth: Ints
    answers: Ints
    margins: Floats  # in the float model's units
    faithful: Bools  # where the float model answers the same

    @property
    def right(self) -> Bools:
        return np.asarray(self.truth == self.answers)

    @property
    def fidelity(self) -> float:
        return float(self.faithful.mean())

    def score(self, balanced: bool) -> float:
        return score(self.truth, self.answers, balanced)


def score(truth: Ints, answers: Ints, balanced: bool) -> float:
    """Accuracy, or its mean over the classes."""
    right = truth == answers
    if balanced:
        return float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))
    return float(right.mean())


def judge(fitted: Fitted, rows: Rows) -> Verdicts:
    integer, parts = fitted.integer, []
    rule = integer.decision, integer.n_classes
    for values in np.array_split(rows.values(fitted.columns), len(rows) // 2048 + 1):
        scores = integer.scores(integer.conversion.from_floats(values)[0])
        answers = decide(scores, *rule)
        faithful = answers == fitted.floating.predict(values)
        parts.append((answers, margins(scores, *rule) / integer.unit, faithful))
    return Verdicts(rows.labels, *map(np.concatenate, zip(*parts, strict=True)))


class Jury:
    """Cross-validates recipes, a fold to each process, and remembers the outcomes."""

    def __init__(self, folds: Sequence[Fold], jobs: int, progress: Progress) -> None:
        self.folds, self._jobs, self._progress = list(folds), jobs, progress
        self.verdicts: dict[Recipe, Verdicts] = {}
        self._failed: set[Recipe] = set()

    def hear(self, stage: str, recipes: Iterable[Recipe]) -> list[Recipe]:
        """Returns those that gave a model on most folds."""
        recipes = list(dict.fromkeys(recipes))
        if new := [each for each in recipes if each not in self.verdicts.keys() | self._failed]:
            self._progress(stage, 0, len(self.folds))
            work = (delayed(_try_recipes)(fold, new) for fold in self.folds)
            parallel = Parallel(self._jobs, return_as="generator", max_nbytes=None)
            heard = []
            for done, (fold, verdicts) in enumerate(parallel(work)):
                self.folds[done] = fold  # another process's copy, with the work that it cached
                heard.append(verdicts)
                self._progress(stage, done + 1, len(self.folds))
            for recipe, by_fold in zip(new, zip(*heard, strict=True), strict=True):
                self._record(recipe, by_fold)
        return [recipe for recipe in recipes if recipe in self.verdicts]

    def _record(self, recipe: Recipe, by_fold: Sequence[Verdicts | None]) -> None:
        if 2 * sum(verdicts is None for verdicts in by_fold) > len(by_fold):
            self._failed.add(recipe)
            return
        filled = [
            verdicts or _all_wrong(unseen)
            for verdicts, (_, unseen) in zip(by_fold, self.folds, strict=True)
        ]
        fields = zip(*(vars(verdicts).values() for verdicts in filled), strict=True)
        self.verdicts[recipe] = Verdicts(*map(np.concatenate, fields))


def _all_wrong(rows: Rows) -> Verdicts:
    size = len(rows)
    return Verdicts(rows.labels, np.full(size, -1), np.zeros(size), np.ones(size, bool))


def _try_recipes(fold: Fold, recipes: list[Recipe]) -> tuple[Fold, list[Verdicts | None]]:
    lesson, unseen = fold
    with threadpool_limits(1):  # threads would change the order of sums, and so the model
        models = (fit(recipe, lesson) for recipe in recipes)
        return fold, [None if fitted is None else judge(fitted, unseen) for fitted in models]

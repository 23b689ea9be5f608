"""The search: each stage settles one choice, and only its best recipes go on to the next."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from scipy.stats import beta

from lufe_edge.training.like import recipe_like
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.space import Space
from lufe_edge.training.trainer import Trainer
from lufe_edge.training.validation import CrossValidator

FIDELITY = 0.995
_TIE = 0.002  # validation scores this close are equal, and the more robust model wins
_ROBUSTNESS_TIE = 0.04  # and if that is this close too, the smaller
_MANY_SELECTORS = 3  # among so many, one nearly always leads by luck


class Search:
    def __init__(self, trainer: Trainer, validator: CrossValidator) -> None:
        self._trainer, self._space, self._validator = trainer, Space(trainer), validator
        self._options, self._score = trainer.setup.options, validator.scores.__getitem__

    def run(self) -> list[Recipe]:
        """The choice, and then those to fall back on."""
        space, validate, options = self._space, self._validator.validate, self._options
        if options.like is not None:
            space.require(given := recipe_like(options.like))
            return validate("Validating the recipe", [given])
        leaders = self._leaders(self._credible(validate("Choosing a selector", space.openings())))
        leaders = self._vary("Choosing how many features", leaders, space.other_feature_counts)
        leaders = self._with_best_centre_counts(self._vary("Tuning", leaders, space.tunings))
        # A learner that was asked for may fail on one kernel, so it is tried on both.
        origins = self._ranked(leaders)[: None if options.learner else 1]
        rivals = validate("Trying other learners", chain(*map(space.rivals, origins)))
        ranked = self._ranked(
            each for each in leaders + rivals if options.learner in (None, each.learner)
        )
        return [*filter(None, map(self._narrowed, ranked[:1])), *ranked]

    def _credible(self, openings: list[Recipe]) -> list[Recipe]:
        """For each kernel its first recipe, and the others whose lead over it is more than luck."""
        if len({each.selector for each in openings}) < _MANY_SELECTORS:
            return openings
        first = {each.kernel: each for each in reversed(openings)}
        return [
            each
            for each in openings
            if each.selector == (usual := first[each.kernel]).selector
            or self._validator.leads(each, usual)
        ]

    def _vary(
        self, stage: str, leaders: list[Recipe], others: Callable[[Recipe], list[Recipe]]
    ) -> list[Recipe]:
        tried = self._validator.validate(
            stage, (other for each in leaders for other in others(each))
        )
        return self._leaders(leaders + tried)

    def _with_best_centre_counts(self, leaders: list[Recipe]) -> list[Recipe]:
        """Large models are slow to train, so the count doubles only for as long as that leads."""
        most = 0
        while leaders and (centres := self._ranked(leaders)[0].centres) > most:
            stage, most = "Choosing how many centres", centres
            leaders = self._vary(stage, leaders, self._space.other_centre_counts)
        return leaders

    def _leaders(self, recipes: list[Recipe]) -> list[Recipe]:
        """The best of each kernel."""
        kernels = dict.fromkeys(recipe.kernel for recipe in recipes)
        return [self._ranked(r for r in recipes if r.kernel == kernel)[0] for kernel in kernels]

    def _ranked(self, recipes: Iterable[Recipe]) -> list[Recipe]:
        """Best first. Of those that tie with the best, the smallest of the most robust leads."""
        recipes = list(dict.fromkeys(recipes))
        recipes = list(filter(self._faithful, recipes)) or recipes
        level = max(map(self._score, recipes), default=0) - _TIE
        tied = [recipe for recipe in recipes if self._score(recipe) >= level]
        robustness = self._validator.robustness(tied) if len(tied) > 1 else {}
        enough = max(robustness.values(), default=0) - _ROBUSTNESS_TIE

        def order(recipe: Recipe) -> tuple[float, float, int, float]:
            score, robust = self._score(recipe), robustness.get(recipe, enough)
            return -min(score, level), -min(robust, enough), self._size(recipe), -score

        return sorted(recipes, key=order)

    def _size(self, recipe: Recipe) -> int:
        return replace(self._trainer.shape(recipe), extras=()).table_bytes

    def _faithful(self, recipe: Recipe) -> bool:
        if recipe.bits == 16 or self._options.bits is not None:
            return True
        return self._validator.predictions(recipe).fidelity >= FIDELITY

    def _narrowed(self, recipe: Recipe) -> Recipe | None:
        """The 8-bit twin, if it is as accurate and surely faithful."""
        # Repeated folds test the same rows again, which makes nothing surer.
        n_rows = min(len(self._validator.predictions(recipe)), len(self._trainer.rows))
        narrow = replace(recipe, bits=8)
        if self._options.bits or recipe == narrow or _least_share(n_rows, n_rows) < FIDELITY:
            return None
        if not (self._space.allows(narrow) and self._validator.validate("Trying 8 bits", [narrow])):
            return None
        faithful = self._validator.predictions(narrow).faithful
        strayed = math.ceil((~faithful).sum() * n_rows / len(faithful))
        is_faithful = _least_share(n_rows - strayed, n_rows) >= FIDELITY
        return narrow if is_faithful and self._score(narrow) >= self._score(recipe) - _TIE else None


def _least_share(successes: int, trials: int) -> float:
    """Clopper and Pearson's lower bound, at 99% confidence."""
    return float(beta.ppf(0.01, successes, trials - successes + 1))

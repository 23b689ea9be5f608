"""The recipes that the user's flags and the budget allow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from lufe_edge.codegen.cost import ConversionShape, Cost, Shape, front_shape
from lufe_edge.learn.kernels import Kernel
from lufe_edge.model import Bits, Columns, Front, Signal
from lufe_edge.training.budget import Budget
from lufe_edge.training.guard import with_smallest_guard
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.recipe import Effort, Recipe, effort_of
from lufe_edge.training.tasks.base import Recipes
from lufe_edge.training.training_set import TrainingSet

T = TypeVar("T")

_FIRST_K, _FIRST_CENTRES, _FEWEST_CENTRES = 16, 32, 2


@dataclass(frozen=True)
class Space:
    options: TrainingOptions
    budget: Budget
    rows: TrainingSet  # whose features stand for a recipe's when it is costed
    signal: Signal | None

    @property
    def recipes(self) -> Recipes:
        return self.rows.settings.task.recipes(self.options, self.signal)

    @property
    def effort(self) -> Effort:
        return effort_of(self.options.effort, self.signal)

    def shape(self, recipe: Recipe) -> Shape:
        n_curved = int(np.count_nonzero(self.rows.scaling.knee[self.rows.selected(recipe)]))
        conversion = ConversionShape(recipe.k, recipe.bits, n_curved)
        front = self._once("shape", recipe, lambda: front_shape(self._front(recipe), recipe.k))
        return self.rows.settings.task.shape(recipe, front, conversion)

    def cost(self, recipe: Recipe) -> Cost:
        return self.budget.cost(self.shape(recipe))

    def allows(self, recipe: Recipe) -> bool:
        """A board's memory is shared with a guard. The user's own limits go to the model first."""
        if not self.budget.allows(self.shape(recipe)):
            return False
        return not self._leaves_room_for_guard or self._fits_with_guard(recipe)

    def given_recipe(self) -> Recipe | None:
        """That of the model named by --like."""
        if (like := self.options.like) is None:
            return None
        if not self.allows(like.recipe):
            raise self.budget.refusal([self.shape(like.recipe)])
        return like.recipe

    def openings(self) -> list[Recipe]:
        """For each selector and kernel, the recipe nearest a middling size that fits."""
        # Selectors differ only where they must leave something out.
        middling = min(_FIRST_K, len(self.rows.columns) // 2)
        counts = [k for k in self._feature_counts if k <= max(middling, self._feature_counts[0])]
        openings = []
        for selector in self._selectors:
            learners = self.recipes.first_learners(selector)
            for kernel in self._kernels:
                sizes = (self._shrunk(self._first(selector, kernel, k)) for k in counts[::-1])
                if (recipe := next(filter(None, sizes), None)) is not None:
                    openings += [replace(recipe, learner=each) for each in learners]
        if not openings:
            raise self.budget.refusal(map(self.shape, self._smallest()))
        return openings

    def other_feature_counts(self, recipe: Recipe) -> list[Recipe]:
        centres = self._first(recipe.selector, recipe.kernel, recipe.k).centres
        counts = (k for k in self._feature_counts if not centres or k in self.effort.rbf_features)
        sizes = (self._shrunk(replace(recipe, k=k, centres=centres)) for k in counts)
        return list(filter(None, sizes))

    def other_centre_counts(self, recipe: Recipe) -> list[Recipe]:
        """The usual counts up to twice its own, and the most that the budget allows of those."""
        if recipe.kernel == "linear" or self.options.centres is not None:
            return []
        usual = self.effort.centre_counts
        most = 2 * max(recipe.centres, usual[0])
        counts = sorted({self._at_most_rows(count) for count in usual if count <= most})
        recipes = [self._fitted(replace(recipe, centres=count)) for count in counts]
        for bits in self._bits:
            largest = self._most_centres(replace(recipe, centres=counts[-1], bits=bits))
            recipes.append(largest and self._fitted(largest))
        return list(filter(None, recipes))

    def plain_svms(self, recipe: Recipe) -> list[Recipe]:
        return self.recipes.plain_svms(recipe, self.allows)

    def privileged_twins(self, svm: Recipe) -> list[Recipe]:
        if self.options.no_privileged:
            return []
        return self.recipes.privileged_twins(svm, self.rows.has_privileged(svm))

    def _front(self, recipe: Recipe) -> Front:
        if self.signal is None:
            return Columns()
        columns = self.rows.columns[self.rows.selected(recipe)].tolist()
        return self._once("front", recipe, partial(self.signal.keeping, columns))

    def _once(self, name: str, recipe: Recipe, work: Callable[[], T]) -> T:
        """For all recipes with the same features. A window is slow to price."""
        return self.rows.once((name, recipe.selector, recipe.k), work)

    @cached_property
    def _leaves_room_for_guard(self) -> bool:
        is_asked = self.options.wants_guard and self.budget.must_fit_board
        allowed = (each for each in self._smallest() if self.budget.allows(self.shape(each)))
        return is_asked and self.options.like is None and any(map(self._fits_with_guard, allowed))

    def _fits_with_guard(self, recipe: Recipe) -> bool:
        guarded = with_smallest_guard(self.shape(recipe), self._front(recipe))
        front = self._once("watching", recipe, lambda: guarded.front)
        return self.budget.misfit(replace(guarded, front=front)) is None

    @property
    def _kernels(self) -> list[Kernel]:
        return [kernel for kernel in self.options.kernels if kernel in self.recipes.kernels]

    @property
    def _selectors(self) -> tuple[str, ...]:
        if self.options.selector is not None:
            return (self.options.selector,)
        keeps_all = self._feature_counts == (len(self.rows.columns),)
        return self.recipes.selectors[: 1 if keeps_all else None]

    @property
    def _feature_counts(self) -> tuple[int, ...]:
        return self.rows.settings.feature_counts

    @property
    def _bits(self) -> tuple[Bits, ...]:
        return (16, 8) if self.options.bits is None else (self.options.bits,)

    def _first(self, selector: str, kernel: Kernel, k: int) -> Recipe:
        centres = min(
            self.options.centres
            or self._at_most_rows(min(_FIRST_CENTRES, self.effort.centre_counts[-1])),
            len(self.rows),
        )
        return self.recipes.first(selector, k, centres if kernel == "rbf" else 0)

    def _smallest(self) -> Iterator[Recipe]:
        for selector in self._selectors:
            for kernel in self._kernels:
                recipe = self._first(selector, kernel, self._feature_counts[0])
                if recipe.centres and self.options.centres is None:
                    recipe = replace(recipe, centres=_FEWEST_CENTRES)
                yield from (replace(recipe, bits=bits) for bits in self._bits)

    def _at_most_rows(self, centres: int) -> int:
        return min(centres, max(_FEWEST_CENTRES, len(self.rows) // 2))

    def _fitted(self, recipe: Recipe) -> Recipe | None:
        """At the most bits that fit."""
        return next(filter(self.allows, (replace(recipe, bits=bits) for bits in self._bits)), None)

    def _shrunk(self, recipe: Recipe) -> Recipe | None:
        """Made to fit by giving up centres, or failing that, bits."""
        if not recipe.centres or self.options.centres is not None:
            return self._fitted(recipe)
        sizes = (self._most_centres(replace(recipe, bits=bits)) for bits in self._bits)
        return next(filter(None, sizes), None)

    def _most_centres(self, recipe: Recipe) -> Recipe | None:
        sizes = [replace(recipe, centres=n) for n in range(recipe.centres, _FEWEST_CENTRES - 1, -1)]
        return next(filter(self.allows, sizes), None)

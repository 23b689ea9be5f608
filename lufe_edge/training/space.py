"""The recipes that the user's flags and the budget allow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from lufe_edge.learn.solver import has_cvxopt
from lufe_edge.model import Bits
from lufe_edge.training.recipe import Recipe, needs_cvxopt
from lufe_edge.training.trainer import Setup, Trainer

_BITS: tuple[Bits, ...] = (16, 8)
_FIRST_K, _FIRST_CENTRES, _FEWEST_CENTRES = 16, 32, 2


@dataclass(frozen=True)
class Space:
    trainer: Trainer  # whose features stand for a recipe's when it is costed

    def allows(self, recipe: Recipe) -> bool:
        """A board's memory is shared with a guard. The user's own limits go to the model first."""
        if not self._setup.budget.allows(self.trainer.shape(recipe)):
            return False
        return not self._leaves_room_for_guard or self.trainer.fits_with_guard(recipe)

    def require(self, recipe: Recipe) -> None:
        if not self.allows(recipe):
            raise self._setup.budget.refusal([self.trainer.shape(recipe)])

    def openings(self) -> list[Recipe]:
        """For each selector and kernel, the recipe nearest a middling size that fits."""
        # Selectors differ only where they must leave something out.
        middling = self._setup.menu.fixed_k or min(_FIRST_K, len(self.trainer.rows.columns) // 2)
        counts = [
            k
            for k in self._setup.feature_counts
            if k <= max(middling, self._setup.feature_counts[0])
        ]
        openings: list[Recipe] = []
        for selector, settings in product(self._selectors, self._setup.first_settings):
            sizes = (self._shrunk(self._first(settings, selector, k)) for k in counts[::-1])
            if (opening := self._opening(filter(None, sizes))) is not None:
                openings.append(opening)
        if not openings:
            raise self._setup.budget.refusal(map(self.trainer.shape, self._smallest()))
        return openings

    def other_feature_counts(self, recipe: Recipe) -> list[Recipe]:
        if self._setup.menu.fixed_k:
            return []
        centres = self._first(recipe, recipe.selector, recipe.k).centres
        counts = (
            k
            for k in self._setup.feature_counts
            if not centres or k in self._setup.effort.rbf_features
        )
        sizes = (self._shrunk(replace(recipe, k=k, centres=centres)) for k in counts)
        return list(filter(None, sizes))

    def other_centre_counts(self, recipe: Recipe) -> list[Recipe]:
        """The usual counts up to twice its own, and the most that the budget allows of those."""
        if recipe.kernel == "linear" or self._setup.options.centres is not None:
            return []
        usual = self._setup.effort.centre_counts
        fewest = 0 if self._setup.menu.tries_fewer_centres else recipe.centres
        supported = max(recipe.centres, len(self.trainer.rows) // self._setup.menu.rows_per_centre)
        most = min(2 * max(recipe.centres, usual[0]), supported)
        counts = sorted({recipe.centres, *(count for count in usual if fewest <= count <= most)})
        recipes = [self._fitted(replace(recipe, centres=count)) for count in counts]
        for bits in self._bits:
            largest = self._most_centres(replace(recipe, centres=counts[-1], bits=bits))
            recipes.append(largest and self._fitted(largest))
        return list(filter(None, recipes))

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        """The same size, with other settings."""
        menu = self._setup.menu
        tuned = (
            replace(recipe, smoothing=each.smoothing, C=each.C, head=each.head)
            for each in (menu.rbf if recipe.centres else menu.linear)
        )
        return [each for each in tuned if self.allows(each)]

    def rivals(self, recipe: Recipe) -> list[Recipe]:
        """The same features and size, with other learners."""
        options = self._setup.options
        if options.learner == recipe.learner:
            return []
        rivals = self._setup.task.rivals(recipe, options, self.allows)
        if options.learner is not None:
            return [each for each in rivals if each.learner == options.learner]
        rows, selected = self.trainer.rows, self.trainer.selected(recipe)
        if options.no_privileged or not rows.has_privileged(selected):
            return [each for each in rivals if not each.is_privileged]
        if self._setup.unlabelled is not None:
            rivals += [replace(recipe, learner=name) for name in ("softmax", "taught")]
        return [each for each in rivals if has_cvxopt() or not needs_cvxopt(each.learner)]

    @cached_property
    def _leaves_room_for_guard(self) -> bool:
        is_asked = self._setup.wants_guard and self._setup.budget.must_fit_board
        allowed = (
            each for each in self._smallest() if self._setup.budget.allows(self.trainer.shape(each))
        )
        return (
            is_asked
            and self._setup.options.like is None
            and any(map(self.trainer.fits_with_guard, allowed))
        )

    @property
    def _selectors(self) -> tuple[str, ...]:
        if self._setup.options.selector is not None:
            return (self._setup.options.selector,)
        # No other selector makes use of unlabelled rows.
        selectors = ("taught",) * (self._setup.unlabelled is not None) + self._setup.menu.selectors
        keeps_all = self._setup.feature_counts == (len(self.trainer.rows.columns),)
        return selectors[: 1 if keeps_all else None]

    @property
    def _setup(self) -> Setup:
        return self.trainer.setup

    @property
    def _bits(self) -> tuple[Bits, ...]:
        asked = tuple(bits for bits in _BITS if bits == self._setup.options.bits)
        return asked or self._setup.menu.bits

    def _opening(self, fitting: Iterator[Recipe]) -> Recipe | None:
        """The largest. But where no other k will be tried, good features beat many cheap ones."""
        chosen = largest = next(fitting, None)
        while largest and chosen and self._setup.menu.fixed_k and self.trainer.is_squeezed(chosen):
            if (fewer := next(fitting, None)) is None or 2 * fewer.k < largest.k:
                break
            chosen = fewer
        return chosen

    def _first(self, settings: Recipe, selector: str, k: int) -> Recipe:
        usual = self._at_most_rows(min(_FIRST_CENTRES, self._setup.effort.centre_counts[-1]))
        centres = (
            min(self._setup.options.centres or usual, len(self.trainer.rows))
            if settings.centres
            else 0
        )
        is_taught = "taught" in (selector, self._setup.options.learner)
        learner = (
            "taught"
            if is_taught and self._setup.options.learner in (None, "taught")
            else settings.learner
        )
        return replace(settings, selector=selector, k=k, centres=centres, learner=learner)

    def _smallest(self) -> Iterator[Recipe]:
        for selector, settings in product(self._selectors, self._setup.first_settings):
            recipe = self._first(settings, selector, self._setup.feature_counts[0])
            if recipe.centres and self._setup.options.centres is None:
                recipe = replace(recipe, centres=_FEWEST_CENTRES)
            yield from (replace(recipe, bits=bits) for bits in self._bits)

    def _at_most_rows(self, centres: int) -> int:
        return min(centres, max(_FEWEST_CENTRES, len(self.trainer.rows) // 2))

    def _fitted(self, recipe: Recipe) -> Recipe | None:
        """At the most bits that fit."""
        return next(filter(self.allows, (replace(recipe, bits=bits) for bits in self._bits)), None)

    def _shrunk(self, recipe: Recipe) -> Recipe | None:
        """Made to fit by giving up centres, or failing that, bits."""
        if not recipe.centres or self._setup.options.centres is not None:
            return self._fitted(recipe)
        sizes = (self._most_centres(replace(recipe, bits=bits)) for bits in self._bits)
        return next(filter(None, sizes), None)

    def _most_centres(self, recipe: Recipe) -> Recipe | None:
        sizes = [replace(recipe, centres=n) for n in range(recipe.centres, _FEWEST_CENTRES - 1, -1)]
        return next(filter(self.allows, sizes), None)

"""From a recipe to a model of some rows, and to what that model would cost."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeVar

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.codegen.cost import ConversionShape, Shape, front_shape
from lufe_edge.data.words import counted
from lufe_edge.errors import LufeError
from lufe_edge.learn.selectors import SELECTORS_BLIND_TO_COSTS, SELECTORS_FOR_ONE_K, no_discounts
from lufe_edge.model.fronts import AnyFront
from lufe_edge.training.adapter import with_room_for_adapter
from lufe_edge.training.allowance import Allowance, Selection
from lufe_edge.training.budget import Budget
from lufe_edge.training.examples import Examples, Fitted, Predictions
from lufe_edge.training.guard import with_smallest_guard
from lufe_edge.training.options import Options
from lufe_edge.training.quantise import TooFewBits
from lufe_edge.training.recipe import Effort, Menu, Recipe
from lufe_edge.training.sources.base import FeatureSource
from lufe_edge.training.sources.sensors import Judge
from lufe_edge.training.tasks.base import Task
from lufe_edge.training.training_set import FitSettings, TrainingSet
from lufe_edge.training.unlabelled import UnlabelledRows

T = TypeVar("T")

_USUAL_K = 16  # at which a source compares its choices, when the user leaves k open
_SMALL_RBF = 8  # centres


@dataclass(frozen=True)
class Setup:
    """What holds for every model of one search, whichever rows it is trained on."""

    task: Task
    options: Options
    budget: Budget
    source: FeatureSource
    given: Ints | None = None  # the features of --like's model
    unlabelled: UnlabelledRows | None = None

    def chosen_on(self, rows: Examples) -> Self:
        """With the source's own choices made from these rows. Itself, if it has none to make."""
        source = self.source.chosen_on(rows, self.judge)
        return self if source is self.source else replace(self, source=source)

    @property
    def judge(self) -> Judge:
        return partial(self.task.quick_score, k=self.options.k or _USUAL_K)

    @cached_property
    def effort(self) -> Effort:
        return self.source.effort(self.options.effort)

    @cached_property
    def menu(self) -> Menu:
        return self.task.menu(self.options, self.source)

    @property
    def wants_guard(self) -> bool:
        return self.task.needs.guard and not self.options.no_unknown

    @cached_property
    def feature_counts(self) -> tuple[int, ...]:
        """The values of k to try, rising."""
        n_features = len(self.source.selectable)
        k = self.options.k if self.given is None else len(self.given)
        if k is not None and k > n_features:
            raise LufeError(
                f"k is {k:,}, but there is a choice of only {counted(n_features, 'feature')}",
                f"Give -k {n_features} or less, or leave it out",
            )
        most = min(n_features, self.menu.fixed_k or n_features)
        return (
            (k,) if k else tuple(sorted({min(each, most) for each in self.effort.feature_counts}))
        )

    @cached_property
    def first_settings(self) -> list[Recipe]:
        """For each kernel that the flags and the task allow, the most generally useful."""
        kernel = "rbf" if self.options.centres else self.options.kernel
        linear = self.menu.linear[:1] if kernel != "rbf" else ()
        rbf = self.menu.rbf[:1] if kernel != "linear" else ()
        return [
            *linear,
            *(replace(each, centres=self.options.centres or _SMALL_RBF) for each in rbf),
        ]

    @cached_property
    def allowance(self) -> Allowance | None:
        if (prices := self.source.prices(guarded=self.wants_guard)) is None:
            return None
        # The search leaves room for a guard only on a named board.
        is_guarded = self.wants_guard and self.budget.must_fit_board
        return Allowance(prices, self.budget, is_guarded, self._smallest)

    def with_room(self, shape: Shape) -> Shape:
        """With the adapter, if one is asked for."""
        if not self.options.adaptable:
            return shape
        return with_room_for_adapter(shape, self.options.task, self.budget)

    def _smallest(self, columns: Ints, is_guarded: bool) -> Shape:
        k, front = len(columns), self.source.front(columns)
        recipe = replace(self.first_settings[0], k=k)
        conversion = ConversionShape(k, recipe.bits, n_curved=k)
        shape = self.with_room(self.task.shape(recipe, front_shape(front, k), conversion))
        return with_smallest_guard(shape, front) if is_guarded else shape


class Trainer:
    """Fits recipes to one training set, and remembers all that it has worked out."""

    def __init__(self, setup: Setup, examples: Examples) -> None:
        self.setup, self.task = setup, setup.task
        settings = FitSettings(
            setup.effort,
            setup.options.seed,
            balanced=setup.task.metric == "balanced",
            most_k=setup.feature_counts[-1],
            given=setup.given,
            unlabelled=setup.unlabelled,
        )
        self.rows = TrainingSet(examples, setup.source, settings)

    def selected(self, recipe: Recipe) -> Ints:
        """The recipe's features, best first, as places in `rows.columns`."""
        return self._selection(recipe).ranking[: recipe.k]

    def is_squeezed(self, recipe: Recipe) -> bool:
        return self._selection(recipe).is_squeezed

    def fit(self, recipe: Recipe) -> Fitted | None:
        """None if the recipe gives no usable model of these rows."""

        def fit() -> Fitted | None:
            with suppress(TooFewBits):
                return self.task.fit(recipe, self.rows, self.selected(recipe))
            return None

        return self.rows.once(recipe, fit)

    def predict(self, recipe: Recipe, examples: Examples) -> Predictions:
        if (fitted := self.fit(recipe)) is None:
            return self.task.failed(examples)
        return fitted.predict(examples, self.rows.source.values(examples.table, fitted.columns))

    def front(self, recipe: Recipe) -> AnyFront:
        columns = self.rows.columns[self.selected(recipe)]
        return self._for_features("front", recipe, partial(self.rows.source.front, columns))

    def shape(self, recipe: Recipe) -> Shape:
        n_curved = int(np.count_nonzero(self.rows.scaling.knee[self.selected(recipe)]))
        conversion = ConversionShape(recipe.k, recipe.bits, n_curved)
        front = self._for_features(
            "shape", recipe, lambda: front_shape(self.front(recipe), recipe.k)
        )
        return self.setup.with_room(self.task.shape(recipe, front, conversion))

    def fits_with_guard(self, recipe: Recipe) -> bool:
        guarded = with_smallest_guard(self.shape(recipe), self.front(recipe))
        front = self._for_features("watching", recipe, lambda: guarded.front)
        return self.setup.budget.misfit(replace(guarded, front=front)) is None

    def _selection(self, recipe: Recipe) -> Selection:
        rows, setup, selector, k = self.rows, self.setup, recipe.selector, recipe.k
        if setup.given is not None:
            return Selection(np.searchsorted(rows.columns, setup.given))
        rank = partial(self.task.rank, selector, rows)
        if setup.allowance is None or selector in SELECTORS_BLIND_TO_COSTS:
            counts = (k,) if selector in SELECTORS_FOR_ONE_K else setup.feature_counts
            ranking = partial(rank, counts, no_discounts)
            return Selection(rows.once(("ranking", selector, counts), ranking))
        # The more features must share the board, the cheaper each has to be.
        select = partial(setup.allowance.select, k, rows.columns, partial(rank, (k,)))
        return rows.once(("ranking", selector, k), select)

    def _for_features(self, name: str, recipe: Recipe, work: Callable[[], T]) -> T:
        """Once for all recipes with the same features, since a window is slow to price."""
        return self.rows.once((name, recipe.selector, recipe.k), work)

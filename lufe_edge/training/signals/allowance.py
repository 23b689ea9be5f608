"""Selecting window features within what the board can afford.

Features share work: a second band of one spectrum is nearly free, and the first is not. So a greedy
selector asks at each step what every feature would add to the cost of those that it has chosen.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, Shape, front_shape
from lufe_edge.codegen.cost.fronts.window_needs import needs
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model import Signal
from lufe_edge.training.guard import with_smallest_guard
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.search.budget import Budget
from lufe_edge.training.tasks import Task

# Where the rate sets no lower limit, a model still aims to leave the processor to the sketch.
_USUAL_SECONDS, _FEWEST_COUNTED = 12e-6, 16  # on each sample, for each of at least so many features
_THRIFT = 0.1  # the share of its gain that a feature must add for each even share of the room
_TIGHTENINGS = (1, 0.85, 0.7, 0.5, 0.3)  # of the room, since the prices are only estimates
_OVER = 1e-6  # the discount on a feature for which there is no room


@dataclass(frozen=True)
class Allowance:
    bank: Signal
    task: Task
    options: TrainingOptions
    needs: csr_array  # features x needs, with a 1 where the feature has the need
    prices: Floats  # needs x (bytes of flash, bytes of RAM, cycles for each sample)

    @classmethod
    def of(cls, bank: Signal, task: Task, options: TrainingOptions) -> Self:
        """A guard watches every channel that a model reads, which adds to the channel's price."""
        of = partial(needs, window=bank.window, hop=bank.hop)
        watched = bank.watching().watched if options.wants_guard else ()
        of_guard = [(feature.channels, of(feature)) for feature in watched]
        numbers: dict[Hashable, int] = {}
        prices: list[tuple[float, float, float]] = []
        cells = []
        for row, feature in enumerate(bank.features):
            found, channels = of(feature), feature.channels
            for more in (more for read, more in of_guard if read <= channels):
                found |= more
            for need, price in found.items():
                if numbers.setdefault(need, len(numbers)) == len(prices):
                    prices.append((price.code, price.state + price.stack, price.time))
                cells.append((row, numbers[need]))
        matrix = csr_array((np.ones(len(cells)), np.transpose(cells)))
        return cls(bank, task, options, matrix, np.array(prices))

    def select(self, k: int, columns: Ints, rank: Callable[[Discounts], Ints]) -> Ints:
        """What `rank` makes of `columns`, with ever less room until its first k fit the budget."""
        candidates = self.needs[columns]
        alone = candidates @ self.prices
        cheapest = int((alone / alone.mean(axis=0)).sum(axis=1).argmin())
        least = self._shape(k, columns[[cheapest] * k], guarded=self.options.wants_guard)
        guarded = self.options.wants_guard and self._budget.allows(least)
        if not guarded:
            least = self._shape(k, columns[[cheapest] * k], guarded=False)
        limits = np.array(self._budget.room(least)).clip(min=0) + alone[cheapest]
        seconds = _USUAL_SECONDS * max(k, _FEWEST_COUNTED)
        aims = np.minimum(limits, [np.inf, np.inf, seconds * self._budget.board.clock_hz])
        for share in _TIGHTENINGS if self._budget.allows(least) else _TIGHTENINGS[:1]:
            ranking = rank(partial(self._discounts, candidates, k, share * aims, share * limits))
            if self._budget.allows(self._shape(k, columns[ranking[:k]], guarded=guarded)):
                break
        return ranking

    def _discounts(
        self, candidates: csr_array, k: int, aims: Floats, limits: Floats, chosen: Sequence[int]
    ) -> Floats:
        """What is left is spread over the features still to come, so thrift grows as it shrinks."""
        paid = np.zeros(len(self.prices), bool)
        for row in chosen:
            paid[candidates.indices[candidates.indptr[row] : candidates.indptr[row + 1]]] = True
        spent, more = paid @ self.prices, candidates @ (self.prices * ~paid[:, None])
        even_share = np.maximum((aims - spent) / (k - len(chosen)), aims / (20 * k))
        discounts: Floats = 1 / (1 + _THRIFT * (more / even_share).sum(axis=1))
        is_over = (spent + more > limits).any(axis=1)
        discounts[is_over] = _OVER * discounts[is_over] ** 4
        return discounts

    @property
    def _budget(self) -> Budget:
        return Budget.of(self.options)

    def _shape(self, k: int, columns: Ints, *, guarded: bool) -> Shape:
        """Of the smallest model that the flags allow on these features."""
        options, recipes = self.options, self.task.recipes(self.options, self.bank)
        is_linear = "linear" in options.kernels and "linear" in recipes.kernels
        recipe = recipes.first(recipes.selectors[0], k, 0 if is_linear else options.centres or 8)
        front = self.bank.keeping(columns.tolist())
        conversion = ConversionShape(k, recipe.bits, n_curved=k)
        shape = self.task.shape(recipe, front_shape(front, k), conversion)
        return with_smallest_guard(shape, front) if guarded else shape

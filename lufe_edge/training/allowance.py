"""Selecting window features within what the board can afford.

Features share work: a second band of one spectrum is nearly free, and the first is not. So a greedy
selector asks at each step what every feature would add to the cost of those that it has chosen.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, Shape, front_shape
from lufe_edge.codegen.cost.window import needs
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model import Signal
from lufe_edge.training.budget import Budget
from lufe_edge.training.guard import with_smallest_guard
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.tasks import Task

# Where the rate sets no lower limit, a model still aims to leave the processor to the sketch.
_USUAL_SECONDS, _FEWEST_COUNTED = 12e-6, 16  # on each sample, for each of at least so many features
_THRIFT = 0.1  # the share of its gain that a feature must add for each even share of the room
_TIGHTENINGS = (1, 0.8, 0.6, 0.35)  # of the room, since the prices are only estimates
_OVER = 1e-6  # the discount on a feature for which there is no room


class _Room(NamedTuple):
    """For k features: bytes of flash, bytes of RAM, and cycles for each sample."""

    aims: Floats
    limits: Floats
    is_guarded: bool  # whether a guard's needs have been set aside
    is_binding: bool  # false if any features would fit, or none


@dataclass(frozen=True)
class Allowance:
    bank: Signal
    task: Task
    options: TrainingOptions
    needs: csr_array  # features x needs, with a 1 where the feature has the need
    prices: Floats  # needs x (bytes of flash, bytes of RAM, cycles for each sample)
    _rooms: dict[int, _Room] = field(default_factory=dict)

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
        if k not in self._rooms:
            self._rooms[k] = self._room(k)
        room, candidates = self._rooms[k], self.needs[columns]
        for share in _TIGHTENINGS:
            aims, limits = share * room.aims, share * room.limits
            ranking = rank(partial(self._discounts, candidates, k, aims, limits))
            if not room.is_binding or self._fits(columns[ranking[:k]], guarded=room.is_guarded):
                break
        return ranking

    def _room(self, k: int) -> _Room:
        """Found from a model that has the cheapest feature k times over."""
        alone, budget = self.needs @ self.prices, self._budget
        cheapest = np.full(k, (alone / alone.mean(axis=0)).sum(axis=1).argmin())
        is_guarded = self._wants_guard and self._fits(cheapest, guarded=True)
        least = self._shape(cheapest, guarded=is_guarded)
        limits = np.array(budget.room(least)).clip(min=0) + alone[cheapest[0]]
        cycles = _USUAL_SECONDS * max(k, _FEWEST_COUNTED) * budget.board.clock_hz
        aims = np.minimum(limits, [np.inf, np.inf, cycles])
        is_limited = np.isfinite(limits).any() or budget.max_latency is not None
        return _Room(aims, limits, is_guarded, bool(is_limited) and budget.allows(least))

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

    @property
    def _wants_guard(self) -> bool:
        """The search leaves room for one only on a named board."""
        return self.options.wants_guard and self.options.board is not None

    def _fits(self, columns: Ints, *, guarded: bool) -> bool:
        return self._budget.allows(self._shape(columns, guarded=guarded))

    def _shape(self, columns: Ints, *, guarded: bool) -> Shape:
        """Of the smallest model that the flags allow on these features."""
        options, k = self.options, len(columns)
        recipes = self.task.recipes(options, self.bank)
        is_linear = "linear" in options.kernels and "linear" in recipes.kernels
        recipe = recipes.first(recipes.selectors[0], k, 0 if is_linear else options.centres or 8)
        front = self.bank.keeping(columns.tolist())
        conversion = ConversionShape(k, recipe.bits, n_curved=k)
        shape = self.task.shape(recipe, front_shape(front, k), conversion)
        return with_smallest_guard(shape, front) if guarded else shape

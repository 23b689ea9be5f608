"""Selecting features within what the board can afford.

Features share work: a second band of one spectrum is nearly free, and the first is not. So a greedy
selector asks at each step what every feature would add to the cost of those that it has chosen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import Shape
from lufe_edge.learn.selectors import Discounts
from lufe_edge.training.budget import Budget
from lufe_edge.training.sources.base import Prices

# Where the rate sets no lower limit, a model still aims to leave the processor to the sketch.
_USUAL_SECONDS, _FEWEST_COUNTED = 12e-6, 16  # on each sample, for each of at least so many features
_THRIFT = 0.1  # the share of its gain that a feature must add for each even share of the room
_TIGHTENINGS = (1, 0.8, 0.6, 0.35)  # of the room, since the prices are only estimates
_OVER = 1e-6  # the discount on a feature for which there is no room


class Selection(NamedTuple):
    ranking: Ints
    is_squeezed: bool = False  # whether the selector's first choice did not fit


class _Room(NamedTuple):
    """For k features: bytes of flash, bytes of RAM, and cycles for each sample."""

    aims: Floats
    limits: Floats
    is_guarded: bool  # whether a guard's needs have been set aside
    is_binding: bool  # false if any features would fit, or none


@dataclass(frozen=True)
class Allowance:
    prices: Prices
    budget: Budget
    wants_guard: bool
    smallest: Callable[[Ints, bool], Shape]  # model of these features, with a guard or without
    _rooms: dict[int, _Room] = field(default_factory=dict)

    def select(self, k: int, columns: Ints, rank: Callable[[Discounts], Ints]) -> Selection:
        """What `rank` makes of `columns`, with ever less room until its first k fit the budget."""
        if k not in self._rooms:
            self._rooms[k] = self._room(k)
        room, candidates = self._rooms[k], self.prices.uses[columns]
        for share in _TIGHTENINGS:
            aims, limits = share * room.aims, share * room.limits
            ranking = rank(partial(self._discounts, candidates, k, aims, limits))
            if not room.is_binding or self._fits(columns[ranking[:k]], guarded=room.is_guarded):
                break
        return Selection(ranking, is_squeezed=share < 1)

    def _room(self, k: int) -> _Room:
        """Found from a model that has the cheapest feature k times over."""
        alone, budget = self.prices.uses @ self.prices.costs, self.budget
        cheapest = np.full(k, (alone / alone.mean(axis=0)).sum(axis=1).argmin())
        is_guarded = self.wants_guard and self._fits(cheapest, guarded=True)
        least = self.smallest(cheapest, is_guarded)
        limits = np.array(budget.room(least)).clip(min=0) + alone[cheapest[0]]
        cycles = _USUAL_SECONDS * max(k, _FEWEST_COUNTED) * budget.board.clock_hz
        aims = np.minimum(limits, [np.inf, np.inf, cycles])
        is_limited = np.isfinite(limits).any() or budget.max_latency is not None
        return _Room(aims, limits, is_guarded, bool(is_limited) and budget.allows(least))

    def _discounts(
        self, candidates: csr_array, k: int, aims: Floats, limits: Floats, chosen: Sequence[int]
    ) -> Floats:
        """What is left is spread over the features still to come, so thrift grows as it shrinks."""
        paid = np.zeros(len(self.prices.costs), bool)
        for row in chosen:
            paid[candidates.indices[candidates.indptr[row] : candidates.indptr[row + 1]]] = True
        spent, more = paid @ self.prices.costs, candidates @ (self.prices.costs * ~paid[:, None])
        even_share = np.maximum((aims - spent) / (k - len(chosen)), aims / (20 * k))
        discounts: Floats = 1 / (1 + _THRIFT * (more / even_share).sum(axis=1))
        is_over = (spent + more > limits).any(axis=1)
        discounts[is_over] = _OVER * discounts[is_over] ** 4
        return discounts

    def _fits(self, columns: Ints, *, guarded: bool) -> bool:
        return self.budget.allows(self.smallest(columns, guarded))

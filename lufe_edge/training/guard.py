"""Giving a trained model a guard, in the room that its budget has left."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Self, TypeVar

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, Shape, front_shape
from lufe_edge.codegen.cost.guard import GuardShape
from lufe_edge.codegen.cost.scorers import CentresShape
from lufe_edge.data import Table
from lufe_edge.evaluation.anomaly import threshold_for
from lufe_edge.evaluation.separation import separate
from lufe_edge.evaluation.splits import Fold, Splitter
from lufe_edge.evaluation.wild import wild_rows
from lufe_edge.model import Bits, Columns, Events, Front, Model, Scaling
from lufe_edge.model.conversion import compand
from lufe_edge.model.flags import Flag
from lufe_edge.model.fronts import Features
from lufe_edge.model.guard import PLACE_BITS, ChannelDetector, Guard, NoveltyDetector
from lufe_edge.model.scorers import MAX_SCORE, largest
from lufe_edge.model.scorers.nearest import Nearest
from lufe_edge.training.budget import Budget
from lufe_edge.training.clusters import fit_clusters_within
from lufe_edge.training.quantise import linear_conversion, round_centres
from lufe_edge.training.scaling import CURVED_REACH, HUGE
from lufe_edge.training.sources.copies import remounted
from lufe_edge.training.sources.cutting import TAKES_FOR_A_GUARD

log = logging.getLogger(__name__)

Detector = TypeVar("Detector", bound=NoveltyDetector)

_FALSE_ALARMS = 0.01  # of held-out rows
_CHANNEL_MARGIN = 1.5  # on that threshold, since the channels are watched only for gross faults
_ENOUGH_EVENTS = 20  # fewer understate how much events vary, so the threshold rises to match
_FOLDS = 4
_MOST_WILD = 0.25  # of the answers; more are what this data is like
_CENTRES_PER_STRATUM, _USUAL_CENTRES, _FEWEST_CENTRES = 3, 8, 2
_CENTRE_BYTES = 400  # which keeps a usual guard within 1 KB, unless it needs one for each stratum
_CHANNEL_CENTRES = 16
_SLOWER = 1.5  # the most by which it should multiply the time of an answer

# A sensor may be remounted or replaced, so small changes are never taken as telling.
_LEAST_SHARE = 0.25  # of an input's whole spread, or for a level, of its channel's usual spread
_LEAST_DOUBLINGS = 0.15
_LEVEL_REACH = 12  # standard deviations


def with_guard(
    model: Model,
    bare: Shape,
    table: Table,
    strata: Ints,
    budget: Budget,
    seed: int,
    like: Guard | None = None,
) -> Model:
    """The model with the largest usual guard that fits, or as it was if none does.

    `table` holds the rows or samples that the model was trained on, and `strata` is for each.
    `bare` is its shape, with any adapter that is to come. `like` sets the numbers of centres.
    """
    watching = model.replace(front=model.front.watching())
    size = _Size.usual(len(model.features), len(np.unique(strata)))
    while size.is_slow_beside(replace(bare, extras=())):
        size = replace(size, inputs=size.inputs - 1)
    while not budget.allows(size.added_to(bare, watching.front)):
        if size.inputs == size.channels == _FEWEST_CENTRES:
            log.warning(
                "The budget has no room for a guard, so no answer will be flagged as unknown. "
                "Raise the budget or lower -k to get one; --no-unknown silences this"
            )
            return model
        size = size.halved()

    def features_of(rows: Table) -> Features:
        values = rows.as_inputs(model.inputs).values
        return watching.front.extract(values, rows.starts(), model.conversion)

    seen = features_of(table)
    strata = strata[seen.rows]
    folds = _folds(model, table, seen, strata, seed)
    tame = _tame(seen, strata, model.floating.scaling.fill)
    fitting = _Fitting(strata, folds, tame, model.bits, seed)
    moved = [] if seen.watched is None else [*map(features_of, remounted(table))]
    least = np.hypot(
        _LEAST_SHARE * seen.inputs.std(axis=0), _shift(seen, moved, attrgetter("inputs"))
    )

    def sized(fit: Callable[[int], Detector], count: int, earlier: Detector | None) -> Detector:
        found = fit(count)
        if earlier is None:
            return found
        if len(found.scorer.centres) > (count := len(earlier.scorer.centres)):
            found = fit(count)
        return found.replace(scorer=found.scorer.padded(count))

    shortfall = _ENOUGH_EVENTS * TAKES_FOR_A_GUARD / len(strata)
    margin = max(1, shortfall) if isinstance(model.front, Events) else 1
    of_inputs = partial(fitting.detector, seen.inputs, least.clip(min=1), margin=margin)
    guard = Guard(inputs=sized(of_inputs, size.inputs, like.inputs if like else None))
    if seen.watched is not None:
        least = _shift(seen, moved, attrgetter("watched"))
        of_channels = partial(fitting.channel_detector, seen.watched, least)
        channels = sized(of_channels, size.channels, like.channels if like else None)
        guard = guard.replace(channels=channels)
    return watching.replace(guard=guard)


def _tame(seen: Features, strata: Ints, fill: Floats) -> Bools:
    """The answers to take as usual. At the end of a range, a wild value would hide all beyond."""
    values = np.where(np.abs(seen.values) < HUGE, seen.values, fill)
    is_wild = wild_rows(values, strata) & (seen.flags & Flag.SATURATED > 0)
    return np.asarray(~is_wild | (is_wild.mean() > _MOST_WILD))


def _shift(seen: Features, moved: list[Features], part: Callable[[Features], Ints]) -> Floats:
    """How far each value of that part of an answer typically moves when a sensor is remounted."""
    squares = np.zeros(part(seen).shape[1])
    for each in moved:
        # A trigger may fire at other samples, so each answer is paired with the next one due.
        pairs = np.searchsorted(seen.rows, each.rows).clip(max=len(seen.rows) - 1)
        squares += np.median(abs(part(each) - part(seen)[pairs]), axis=0) ** 2 if len(pairs) else 0
    return np.sqrt(squares)


def _folds(model: Model, table: Table, seen: Features, strata: Ints, seed: int) -> list[Fold]:
    """Of the answers. Only with next to none does one fold test on the rows that it fits."""
    marked = replace(table, stretches=np.cumsum(table.starts())).take(seen.rows)
    answers = replace(marked, names=model.features, values=seen.values, privileged=frozenset())
    apart = separate(answers, strata, overlap=model.front.overlapping).table
    splitter, everything = Splitter.of(apart, strata), np.arange(len(strata))
    return (
        splitter.folds(_FOLDS, seed)
        or splitter.folds_in_order(_FOLDS, 0)
        or [Fold(everything, everything)]
    )


def with_smallest_guard(shape: Shape, front: Front) -> Shape:
    """What a search should leave room for."""
    return _Size(_FEWEST_CENTRES, _FEWEST_CENTRES).added_to(shape, front.watching())


@dataclass(frozen=True)
class _Size:
    """The centres of each detector."""

    inputs: int
    channels: int
    least: int = _FEWEST_CENTRES  # of `inputs`, unless the budget leaves no choice

    @classmethod
    def usual(cls, n_features: int, n_strata: int) -> Self:
        wanted = max(_USUAL_CENTRES, _CENTRES_PER_STRATUM * n_strata)
        least = max(_FEWEST_CENTRES, n_strata)
        affordable = max(least, _CENTRE_BYTES // n_features)
        return cls(min(wanted, affordable), min(wanted, _CHANNEL_CENTRES), least)

    def halved(self) -> Self:
        return type(self)(*(max(_FEWEST_CENTRES, n // 2) for n in (self.inputs, self.channels)))

    def is_slow_beside(self, shape: Shape) -> bool:
        """Judged on an AVR whatever the board, so that the same model gets the same guard."""
        if self.inputs <= self.least or shape.front.keeps_samples:  # whose samples take the time
            return False
        guarded = self.added_to(shape, Columns())
        slower, bare = (each.bound("avr").time for each in (guarded, shape))
        return slower > _SLOWER * bare

    def added_to(self, shape: Shape, watching: Front) -> Shape:
        k, bits, n_watched = shape.conversion.n_inputs, shape.conversion.bits, watching.n_watched
        conversion = ConversionShape(n_watched, bits, n_curved=n_watched // 2)
        channels = conversion, CentresShape(n_watched, self.channels, PLACE_BITS, bits)
        inputs = CentresShape(k, self.inputs, PLACE_BITS, bits)
        guard = GuardShape(inputs, channels if n_watched else None)
        return replace(shape, front=front_shape(watching, k), extras=(guard, *shape.extras))


def _watch_scaling(watched: Ints, least_level_spread: Floats) -> Scaling:
    """For columns of a level and a spread in turn. Spreads go on a logarithmic curve."""
    levels, spreads = watched[:, 0::2], watched[:, 1::2]
    # Well below the stillest window, so that a stuck sensor lies apart from a resting one.
    knee = 2 ** np.floor(np.log2(np.quantile(spreads, 0.01, axis=0).clip(min=16) / 16))
    doublings = compand(spreads.astype(np.float64), knee)
    low, high = np.quantile(doublings, [0.01, 0.99], axis=0)
    level_spread = np.hypot(levels.std(axis=0), least_level_spread)
    level_reach = np.ptp(levels, axis=0) / 2 + _LEVEL_REACH * level_spread

    def in_turn(for_levels: Floats | float, for_spreads: Floats | float) -> Floats:
        return np.column_stack(np.broadcast_arrays(for_levels, for_spreads, knee)[:2]).ravel()

    return Scaling(
        fill=in_turn(0.0, 0.0),
        knee=in_turn(0.0, knee),
        centre=in_turn((levels.min(axis=0) + levels.max(axis=0)) / 2, (low + high) / 2),
        reach=in_turn(level_reach, CURVED_REACH),
        scale=in_turn(1.0, 1.0),
    )


@dataclass(frozen=True)
class _Fitting:
    """What both of a guard's detectors are fitted with."""

    strata: Ints
    folds: list[Fold]
    tame: Bools
    bits: Bits
    seed: int

    def detector(
        self, inputs: Ints, least: Floats, count: int, margin: float = 1
    ) -> NoveltyDetector:
        """Its threshold comes from the distances of rows that the centres were not fitted to."""

        def fit(rows: Ints) -> Nearest:
            rows = rows[self.tame[rows]] if self.tame[rows].any() else rows
            X, strata = inputs[rows].astype(np.float64), self.strata[rows]
            clusters = fit_clusters_within(X, strata, count, self.seed, least)
            return round_centres(clusters.centres, clusters.weights, self.bits, PLACE_BITS)

        def distances(fold: Fold) -> Floats:
            scorer = fit(fold.train)
            return np.asarray(
                scorer.scores(inputs[fold.test])[self.tame[fold.test], 0] / scorer.unit
            )

        held_out = np.concatenate([*map(distances, self.folds)])
        scorer = fit(np.arange(len(inputs)))
        threshold = margin * threshold_for(held_out, _FALSE_ALARMS) * scorer.unit
        return NoveltyDetector(scorer=scorer, threshold=min(max(1, round(threshold)), MAX_SCORE))

    def channel_detector(self, watched: Ints, shifts: Floats, count: int) -> ChannelDetector:
        least = np.full(len(shifts), _LEAST_DOUBLINGS)
        least[0::2] = shifts[0::2] + _LEAST_SHARE * watched[:, 1::2].mean(axis=0) + 1
        scaling, top = _watch_scaling(watched, least[0::2]), largest(self.bits)
        conversion = linear_conversion(scaling, top)
        inputs, _ = conversion.from_integers(watched)
        found = self.detector(inputs, least / scaling.reach * top, count, _CHANNEL_MARGIN)
        return ChannelDetector(conversion=conversion, **dict(found))

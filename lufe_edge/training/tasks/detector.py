"""From a recipe to an anomaly detector, and the scores that it is judged by."""

import math
from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.evaluation.anomaly import AlarmScores, auroc, threshold_for
from lufe_edge.evaluation.scores import Interval, resampled_interval
from lufe_edge.model import FloatModel, Scaling
from lufe_edge.model.flags import Flag
from lufe_edge.model.heads.anomaly import SATURATED_SCORE
from lufe_edge.model.scorers.nearest import FloatNearest
from lufe_edge.training.clusters import fit_clusters
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.quantise import Quantised, inverse, quantise
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.scaling import CURVED_REACH, HUGE
from lufe_edge.training.tasks.normal import far_values
from lufe_edge.training.training_set import TrainingSet

_HEADROOM = 6  # standard deviations beyond the normal range, in which a fault can still grow
_STILL, _STILL_AT_ZERO = 1e-5, 1e-6  # a still column's range: as a share of it, and at least
_FAITHFUL = 0.05  # of a usual distance, or of a longer one
_SHARE_CHANGED = (0.05, 0.5)  # of the columns, in a simulated fault
_OFFSET = 3  # times the usual difference between two rows


@dataclass(frozen=True)
class Detector:
    columns: Ints
    floating: FloatModel
    integer: Quantised
    usual: float  # the mean distance of its own rows, in the integer model's units
    nudges: Floats  # by which a simulated fault moves each still column; 0 for the others

    def predict(self, examples: Examples, values: Floats) -> Predictions:
        """Answers are distances, as multiples of `usual`.

        The evidence has three columns: whether the row saturates, and then the distance and the
        same for a copy of it with a simulated fault.
        """
        faults = with_faults(values, self.columns, self.nudges)
        distances = self._distances(values)
        exact = self.floating.scores(values)[:, 0] * self.integer.scorer.unit / self.usual
        evidence = self._saturates(values), self._distances(faults), self._saturates(faults)
        return Predictions(
            examples.targets,
            distances,
            np.column_stack(evidence),
            np.abs(distances - exact) <= _FAITHFUL * np.maximum(1, exact),
            examples.splitter.groups,
        )

    def _distances(self, values: Floats) -> Floats:
        return self.integer.scores(values)[:, 0] / self.usual

    def _saturates(self, values: Floats) -> Bools:
        return np.asarray(self.integer.conversion.from_floats(values)[1] & Flag.SATURATED > 0)


def fit_detector(recipe: Recipe, rows: TrainingSet, selected: Ints) -> Detector | None:
    """From the normal rows alone. None if there are none, or if nothing in them varies."""
    is_normal = rows.examples.targets == 0
    if not is_normal.any():
        return None
    scaling, columns = rows.scaling.take(selected), rows.columns[selected]
    source, is_still = rows.source, np.isin(selected, still_places(rows))
    normal = rows.examples.values(columns)[is_normal]
    known = np.where(np.abs(normal) < HUGE, normal, scaling.fill)
    normal = np.where(is_still, resting := np.median(known, axis=0), normal)

    overlap = source.bank.overlapping or 0
    judged = np.where(is_still, resting, known)
    has_far, is_wild = far_values(judged, rows.strata[is_normal], overlap)
    normal = normal[~is_wild] if is_wild.mean() < 1 / 2 else normal
    scaling = _with_headroom(scaling, normal, has_far)
    # A window's level is a whole number.
    reach = 0.5 if source.is_made else np.maximum(_STILL * np.abs(resting), _STILL_AT_ZERO)
    scaling = _where(is_still, scaling, fill=resting, knee=0, centre=resting, reach=reach, scale=0)

    clusters = fit_clusters(scaling.apply(normal), recipe.centres, rows.settings.seed)
    scaling = scaling.replace(scale=scaling.scale * clusters.weights)
    # A still column's end lies as far out as any, so that it is named as the cause.
    furthest = max(_HEADROOM, (scaling.reach * scaling.scale).max())
    floating = FloatModel(
        scaling=_where(is_still, scaling, scale=furthest / scaling.reach),
        scorer=FloatNearest(centres=clusters.centres * clusters.weights),
    )
    integer = quantise(floating, recipe.bits)
    usual = float(integer.scores(normal[:: len(normal) // 1000 + 1])[:, 0].mean()) + 1
    return Detector(columns, floating, integer, usual, 2 * scaling.reach * is_still)


def still_places(rows: TrainingSet) -> Ints:
    """Among `rows.columns`, those that normal running never moves. Any that a fault did lead."""

    def find() -> Ints:
        place_of = {column: place for place, column in enumerate(rows.columns.tolist())}
        levels = map(rows.source.level_of, rows.examples.table.still)
        places = np.array([place_of[each] for each in levels if each in place_of], np.int64)
        is_fault, scaled = rows.examples.targets == 1, rows.scaled[:, places]
        moved = (scaled[is_fault] != np.median(scaled[~is_fault], axis=0)).sum(axis=0)
        return np.asarray(places[np.argsort(-moved, kind="stable")])

    return rows.once("still", find)


def _with_headroom(scaling: Scaling, normal: Floats, has_far: Bools) -> Scaling:
    """A column with far values takes its range from these rows: all of them, and no others."""
    offsets = scaling.offsets(normal).clip(-HUGE, HUGE)
    low, high = offsets.min(axis=0), offsets.max(axis=0)
    has_far = has_far & (low < high)
    centre, reach = scaling.centre + (low + high) / 2, (high - low) / 2
    spread = np.where(has_far, offsets.std(axis=0), inverse(scaling.scale))
    reach = np.where(has_far, reach, scaling.reach) + _HEADROOM * spread
    reach = np.where(scaling.knee > 0, reach.clip(max=CURVED_REACH), reach)
    return _where(has_far, scaling.replace(reach=reach), centre=centre)


def _where(columns: Bools, scaling: Scaling, **fields: Floats | float) -> Scaling:
    changed = {name: np.where(columns, new, getattr(scaling, name)) for name, new in fields.items()}
    return scaling.replace(**changed)


def with_faults(values: Floats, columns: Ints, nudges: Floats | float = 0) -> Floats:
    """Each row with some columns changed: to suit another row's others, or by a plain offset.

    A column gets the same changes whichever others are selected, so all recipes meet one test.
    """
    rng, n_rows = np.random.default_rng(0), len(values)
    share = rng.permutation(np.geomspace(*_SHARE_CHANGED, n_rows))
    draws = np.array([np.random.default_rng([1, each]).random(n_rows) for each in columns.tolist()])
    finite = np.where(np.isfinite(values), values, np.nan)
    towards_another = np.nan_to_num(finite[rng.permutation(n_rows)] - finite)
    offset = _OFFSET * np.abs(towards_another).mean(axis=0) * rng.choice([-1, 1], (n_rows, 1))
    changes = np.where(rng.random((n_rows, 1)) < 0.5, towards_another, offset)
    return np.asarray(values + (changes + nudges) * (draws < share).T)


# What the search for a detector goes by.


_SATURATES, _FAULT, _FAULT_SATURATES = range(3)  # the columns of a detector's evidence


@dataclass(frozen=True)
class DetectorScores:
    """The AUROC against simulated faults, averaged with that against real ones if there are any.

    Known faults never decide alone, because the next fault may be of another kind.
    """

    predictions: Predictions
    false_alarms: float  # the share that was asked for
    margin: float

    @property
    def n_rows(self) -> int:
        return len(self.predictions)

    @property
    def score(self) -> float:
        return self._score(np.arange(self.n_rows))

    @property
    def interval(self) -> Interval:
        found = resampled_interval(self._score, self.n_rows, self.predictions.groups)
        return found or Interval(0, 1)

    @property
    def threshold(self) -> float:
        """The distance that the share `false_alarms` of these normal rows pass, with the margin.

        Those that saturate raise an alarm anyway. They use up to half of that share, and no more,
        so that they cannot push the threshold out.
        """
        found = self.predictions
        normal = found.answers[found.truth == 0]
        if not len(normal):
            return math.inf
        saturates = found.evidence[found.truth == 0, _SATURATES] > 0
        share = max(self.false_alarms - float(saturates.mean()), self.false_alarms / 2)
        return self.margin * threshold_for(normal if saturates.all() else normal[~saturates], share)

    def simulated_caught(self, threshold: float) -> float | None:
        faults = self.predictions.evidence[self.predictions.truth == 0]
        distances = _as_answered(faults[:, _FAULT], faults[:, _FAULT_SATURATES], threshold)
        return float(np.mean(distances > threshold)) if len(faults) else None

    def at(self, threshold: float) -> AlarmScores:
        found = self.predictions
        distances = _as_answered(found.answers, found.evidence[:, _SATURATES], threshold)
        return AlarmScores(found.truth == 1, distances, threshold, found.groups)

    def _score(self, rows: Ints) -> float:
        found = self.predictions
        normal, anomalous = (rows[found.truth[rows] == truth] for truth in (0, 1))
        faults = found.evidence[normal, _FAULT], found.answers[anomalous]
        areas = [auroc(found.answers[normal], each) for each in faults]
        known = [area for area in areas if not math.isnan(area)]
        return float(np.mean(known)) if known else 0.5


def _as_answered(distances: Floats, saturates: Floats, threshold: float) -> Floats:
    return np.where(saturates, distances.clip(min=SATURATED_SCORE * threshold), distances)

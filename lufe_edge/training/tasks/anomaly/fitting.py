"""From a recipe and a training set to a float detector and its integer twin."""

from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model import FloatModel
from lufe_edge.model.scorers.nearest import FloatNearest
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.clusters import fit_clusters
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.fitting.scaling import CURVED_REACH
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.quantise import Quantised, TooFewBits, quantise

_HEADROOM = 6  # standard deviations beyond the normal range, in which a fault can still grow
_FAITHFUL = 0.05  # of a usual distance, or of a longer one
_SHARE_CHANGED = (0.05, 0.5)  # of the columns, in a simulated fault
_OFFSET = 3  # times the usual difference between two rows


@dataclass(frozen=True)
class Detector:
    columns: Ints
    floating: FloatModel
    integer: Quantised
    usual: float  # the mean distance of its own rows, in the integer model's units

    def predict(self, examples: Examples) -> Predictions:
        """Answers are distances, as multiples of `usual`.

        The evidence is the same for a copy of each row with a simulated fault.
        """
        values = examples.values(self.columns)
        distances = self._distances(values)
        exact = self.floating.scores(values)[:, 0] * self.integer.scorer.unit / self.usual
        return Predictions(
            examples.targets,
            distances,
            self._distances(with_faults(values, self.columns)),
            np.abs(distances - exact) <= _FAITHFUL * np.maximum(1, exact),
            examples.splitter.groups,
        )

    def _distances(self, values: Floats) -> Floats:
        return self.integer.scores(values)[:, 0] / self.usual


def fit_detector(recipe: Recipe, rows: TrainingSet) -> Detector | None:
    """From the normal rows alone. None if there are none, or if nothing in them varies."""
    selected, is_normal = rows.selected(recipe), rows.examples.targets == 0
    if not is_normal.any():
        return None
    scaling, columns = rows.scaling.take(selected), rows.columns[selected]
    spread = np.divide(1, scaling.scale, out=np.zeros(len(selected)), where=scaling.scale > 0)
    reach = scaling.reach + _HEADROOM * spread
    scaling = scaling.replace(reach=np.where(scaling.knee > 0, reach.clip(max=CURVED_REACH), reach))

    normal = rows.examples.values(columns)[is_normal]
    clusters = fit_clusters(scaling.apply(normal), recipe.centres, rows.settings.seed)
    floating = FloatModel(
        scaling=scaling.replace(scale=scaling.scale * clusters.weights),
        scorer=FloatNearest(centres=clusters.centres * clusters.weights),
    )
    try:
        integer = quantise(floating, recipe.bits)
    except TooFewBits:
        return None
    sample = normal[:: len(normal) // 1000 + 1]
    return Detector(columns, floating, integer, float(integer.scores(sample)[:, 0].mean()) + 1)


def with_faults(values: Floats, columns: Ints) -> Floats:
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
    return np.asarray(values + changes * (draws < share).T)

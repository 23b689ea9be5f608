"""The task of detecting anomalies. Its target is 1 for a known fault, and most tables hold none."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import JsonValue

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import AnomalyShape
from lufe_edge.codegen.cost.scorers import CentresShape, NearestShape
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import auroc
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.model.scorers import MAX_SCORE
from lufe_edge.model.scorers.nearest import nearest_centre
from lufe_edge.training.clusters import fit_clusters
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import Menu, Recipe
from lufe_edge.training.sources.base import FeatureSource, Needs
from lufe_edge.training.tasks import anomaly_features
from lufe_edge.training.tasks.base import Advice, Task, Unseen
from lufe_edge.training.tasks.detector import (
    Detector,
    DetectorScores,
    fit_detector,
    still_places,
    with_faults,
)
from lufe_edge.training.tasks.normal import KnownStates, examined
from lufe_edge.training.training_set import TrainingSet

LEARNER = "k-means"


_USUAL_FALSE_ALARMS = 1.0  # percent
_QUICK_CENTRES = 8
# A held-out recording has neighbours in time among the fitted ones, and a later one will have none.
_RECORDINGS_MARGIN = 1.2


@dataclass(frozen=True)
class DetectAnomalies(Task):
    states: KnownStates
    false_alarms: float  # the share of normal rows that may raise an alarm
    margin: float  # on the threshold

    metric: str = "auroc"
    needs: ClassVar[Needs] = Needs(steady=True)  # no copies: a small change may be the very fault
    choices: ClassVar[dict[str, tuple[str, ...]]] = {
        "selector": anomaly_features.SELECTORS,
        "learner": (LEARNER,),
        "metric": ("auroc",),
    }
    advice: ClassVar[Advice] = Advice(
        too_few_rows="Record the machine for longer while it runs normally",
        too_few_groups="Record normal running in more groups",
        no_model="Check that the sensors were connected, and that the normal rows vary",
    )

    @staticmethod
    def prepared(table: Table, options: Options, *, is_signal: bool) -> tuple[Table, Options]:
        """`--normal all` becomes the labels, so that --like never takes a new one as normal."""
        states = DetectAnomalies.of(table, options).states
        table = examined(table, ~states.faults(table), states.strata(table), is_signal=is_signal)
        return table, replace(options, normal=options.normal and states.normal)

    @classmethod
    def of(cls, table: Table, options: Options) -> Self:
        if options.kernel is not None:
            raise LufeError("An anomaly detector has no kernel", "Leave out --kernel")
        percent = _USUAL_FALSE_ALARMS if options.false_alarms is None else options.false_alarms
        has_recordings = table.recordings is not None and bool(np.ptp(table.recordings))
        margin = _RECORDINGS_MARGIN if has_recordings else 1
        return cls(KnownStates.of(table, options.normal), percent / 100, margin)

    def examples(self, table: Table) -> Examples:
        targets = self.states.faults(table).astype(np.int64)
        return Examples(table, targets, Splitter.of(table, self.states.strata(table)))

    def menu(self, options: Options, source: FeatureSource) -> Menu:
        selectors = ("steady", "contrast") if self.states.has_faults else ("steady",)
        return Menu(selectors, (), (Recipe("", 0, 0, None, "alarm", learner=LEARNER),))

    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        is_normal = rows.examples.targets == 0
        if not is_normal.any():
            return np.arange(counts[-1])  # no detector will be fitted to these rows
        first = np.flatnonzero(np.isin(rows.columns, rows.source.strengths()))
        seed, still, k = rows.settings.seed, still_places(rows), counts[-1]
        X = np.where(np.isin(np.arange(len(rows.columns)), still), 0, rows.scaled)
        ranking = anomaly_features.rank(selector, X, is_normal, first, k, seed, discounts)
        return anomaly_features.in_turn(still, ranking)[:k]

    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape:
        scorer = NearestShape(CentresShape(recipe.k, recipe.centres, recipe.bits, recipe.bits))
        return Shape(front, conversion, scorer, AnomalyShape())

    def fit(self, recipe: Recipe, rows: TrainingSet, selected: Ints) -> Detector | None:
        return fit_detector(recipe, rows, selected)

    def head(self, fitted: Detector, unseen: Unseen, table: Table, options: Options) -> AnomalyHead:
        if not (unseen.searched.truth == 0).any():
            raise LufeError(
                f"{table.source} has too few normal rows to both train on and set a threshold by",
                self.advice.too_few_rows,
            )
        threshold = math.ceil(self.scores(unseen.searched).threshold * fitted.usual)
        return AnomalyHead(
            threshold=min(max(1, threshold), MAX_SCORE),
            normal=self.states.normal,
            saturation_alarms=True,
        )

    def scores(self, predictions: Predictions) -> DetectorScores:
        return DetectorScores(predictions, self.false_alarms, self.margin)

    def failed(self, examples: Examples) -> Predictions:
        zeros, size = np.zeros(len(examples)), len(examples)
        return Predictions(
            examples.targets,
            zeros,
            np.zeros((size, 3)),
            np.ones(size, bool),
            examples.splitter.groups,
        )

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        is_normal = train.targets == 0
        if not is_normal.any():
            return 0
        best = anomaly_features.rank("contrast", X, is_normal, np.empty(0, np.int64), k, seed=0)
        modes = fit_clusters(X[is_normal][:, best], _QUICK_CENTRES, seed=0)

        def distances(rows: Floats) -> Floats:
            found = nearest_centre(rows * modes.weights, modes.centres * modes.weights)
            return np.asarray(found[:, 0])

        normal, faults = (new_X[new.targets == truth][:, best] for truth in (0, 1))
        faults = faults if len(faults) else with_faults(normal, best)
        return float(np.nan_to_num(auroc(distances(normal), distances(faults)))) * len(new)

    def summary(self, scores: DetectorScores) -> dict[str, JsonValue]:
        area = scores.at(scores.threshold).auroc
        return {
            "auroc": None if area is None else round(area, 4),
            "false_alarms_asked": self.false_alarms,
        }

"""The task of detecting anomalies. Its target is 1 for a known fault, and most tables hold none."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import JsonValue

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import AnomalyShape
from lufe_edge.codegen.cost.scorers import CentresShape, NearestShape
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import auroc
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn.kernels import Kernel
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model import Model, Signal
from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.model.scorers import MAX_SCORE
from lufe_edge.model.scorers.nearest import nearest_centre
from lufe_edge.training.clusters import fit_clusters
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.tasks import anomaly_features
from lufe_edge.training.tasks.base import Advice, PairedTest, ValidationFold, assemble
from lufe_edge.training.tasks.detector import (
    Detector,
    DetectorScores,
    fit_detector,
    paired_test,
    still_places,
    with_faults,
)
from lufe_edge.training.tasks.normal import KnownStates, examined
from lufe_edge.training.training_set import TrainingSet

LEARNER = "k-means"


@dataclass(frozen=True)
class DetectorRecipes:
    knows_faults: bool

    kernels: tuple[Kernel, ...] = ("rbf",)  # the search's word for any model with centres
    selector_lead: float = 0

    @property
    def selectors(self) -> tuple[str, ...]:
        return ("steady", "contrast") if self.knows_faults else ("steady",)

    def first_learners(self, selector: str) -> tuple[str, ...]:
        return (LEARNER,)

    def first(self, selector: str, k: int, centres: int) -> Recipe:
        return Recipe(selector, k, centres, smoothing=None, head="alarm", learner=LEARNER)

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        return []

    def other_learners(self, recipe: Recipe) -> list[Recipe]:
        return []

    def plain_svms(self, recipe: Recipe, fits: Callable[[Recipe], bool]) -> list[Recipe]:
        return []

    def privileged_twins(self, svm: Recipe, has_privileged: bool) -> list[Recipe]:
        return []


# The anomaly task. Its target is 1 for a known fault, and most tables hold none.


if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions

log = logging.getLogger(__name__)

_USUAL_FALSE_ALARMS = 1.0  # percent
_QUICK_CENTRES = 8
# A held-out recording has neighbours in time among the fitted ones, and a later one will have none.
_RECORDINGS_MARGIN = 1.2


@dataclass(frozen=True)
class DetectAnomalies:
    states: KnownStates
    false_alarms: float  # the share of normal rows that may raise an alarm
    margin: float  # on the threshold

    metric: ClassVar[str] = "auroc"
    own_options: ClassVar[tuple[str, ...]] = ("false_alarms", "normal")
    takes_copies: ClassVar[bool] = False  # a small change may be the very fault to find
    is_guarded: ClassVar[bool] = False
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
    def prepared(
        table: Table, options: "TrainingOptions", *, is_signal: bool
    ) -> tuple[Table, "TrainingOptions"]:
        """`--normal all` becomes the labels, so that --like never takes a new one as normal."""
        states = DetectAnomalies.of(table, options).states
        table = examined(table, ~states.faults(table), states.strata(table), is_signal=is_signal)
        return table, replace(options, normal=options.normal and states.normal)

    @classmethod
    def of(cls, table: Table, options: "TrainingOptions") -> Self:
        if options.kernel is not None:
            raise LufeError("An anomaly detector has no kernel", "Leave out --kernel")
        percent = _USUAL_FALSE_ALARMS if options.false_alarms is None else options.false_alarms
        has_recordings = table.recordings is not None and bool(np.ptp(table.recordings))
        margin = _RECORDINGS_MARGIN if has_recordings else 1
        return cls(KnownStates.of(table, options.normal), percent / 100, margin)

    def examples(self, table: Table) -> Examples:
        targets = self.states.faults(table).astype(np.int64)
        return Examples(table, targets, Splitter.of(table, self.states.strata(table)))

    def weights(self, examples: Examples) -> Floats:
        return np.ones(len(examples))

    def check_seen(self, seen: Examples) -> None:
        """A normal state that is held out whole raises alarms, which the figures then show."""

    @staticmethod
    def candidates(signal: Signal) -> Bools:
        return anomaly_features.watchable(signal)

    def recipes(self, options: "TrainingOptions", signal: Signal | None) -> DetectorRecipes:
        return DetectorRecipes(self.states.has_faults)

    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        signal, is_normal = rows.settings.signal, rows.examples.targets == 0
        if not is_normal.any():
            return np.arange(counts[-1])  # no detector will be fitted to these rows
        first = np.flatnonzero(
            [] if signal is None else anomaly_features.strengths(signal)[rows.columns]
        )
        seed, still, k = rows.settings.seed, still_places(rows), counts[-1]
        X = np.where(np.isin(np.arange(len(rows.columns)), still), 0, rows.scaled)
        ranking = anomaly_features.rank(selector, X, is_normal, first, k, seed, discounts)
        return anomaly_features.in_turn(still, ranking)[:k]

    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape:
        scorer = NearestShape(CentresShape(recipe.k, recipe.centres, recipe.bits, recipe.bits))
        return Shape(front, conversion, scorer, AnomalyShape())

    def fit(self, recipe: Recipe, rows: TrainingSet) -> Detector | None:
        return fit_detector(recipe, rows)

    def model(
        self, fitted: Detector, validation: Predictions, table: Table, options: "TrainingOptions"
    ) -> Model:
        if not (validation.truth == 0).any():
            raise LufeError(
                f"{table.source} has too few normal rows to both train on and set a threshold by",
                self.advice.too_few_rows,
            )
        threshold = math.ceil(self.scores(validation).threshold * fitted.usual)
        head = AnomalyHead(
            threshold=min(max(1, threshold), MAX_SCORE),
            normal=self.states.normal,
            saturation_alarms=True,
        )
        return assemble(table, fitted.columns, fitted.floating, fitted.integer, head)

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

    def paired_test(self, first: Predictions, second: Predictions) -> PairedTest:
        return paired_test(first, second)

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

    def baseline(
        self, rows: TrainingSet, folds: list[ValidationFold], held_out: Examples, settings: int
    ) -> None:
        return None

    def summary(self, scores: DetectorScores) -> dict[str, JsonValue]:
        area = scores.at(scores.threshold).auroc
        return {
            "auroc": None if area is None else round(area, 4),
            "false_alarms_asked": self.false_alarms,
        }

"""Classification, as the search and the pipeline see it."""

import logging
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self, cast

import numpy as np
from pydantic import JsonValue
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import ClassShape
from lufe_edge.codegen.cost.scorers import LinearShape, RbfShape
from lufe_edge.data import Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.classification import (
    ClassScores,
    Metric,
    class_numbers,
    mcnemar,
    row_weights,
)
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn import DEPLOYABLE, SELECTORS, selectors
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model import ClassHead, Model, Signal
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.tasks.assembly import assemble
from lufe_edge.training.tasks.classify.baseline import all_features_svm
from lufe_edge.training.tasks.classify.calibration import calibrate
from lufe_edge.training.tasks.classify.fitting import Classifier, fit_classifier, teacher
from lufe_edge.training.tasks.classify.recipes import ClassifierRecipes, decision_of
from lufe_edge.training.tasks.task import Advice, PairedTest, ValidationFold

if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions

log = logging.getLogger(__name__)

_DOMINANT_SHARE = 0.75
_DOMINANT_RATIO = 10
_FEW_ROWS = 10  # a smaller class is too small to steer the search


@dataclass(frozen=True)
class Classify:
    """Its targets are indices into the classes, and -1 for a label that training did not see."""

    classes: tuple[str, ...]
    metric: Metric

    choices: ClassVar[dict[str, tuple[str, ...]]] = {
        "selector": SELECTORS,
        "learner": DEPLOYABLE,
        "metric": ("accuracy", "balanced"),
    }
    own_options: ClassVar[tuple[str, ...]] = ("unsure_below",)
    takes_copies: ClassVar[bool] = True
    is_guarded: ClassVar[bool] = True
    advice: ClassVar[Advice] = Advice(
        too_few_rows="Record at least 5 rows of each class; 50 or more give useful figures",
        too_few_groups="Record each class in more groups",
        no_model="Check that the features tell the classes apart",
    )

    @staticmethod
    def prepared(
        table: Table, options: "TrainingOptions", *, is_signal: bool
    ) -> tuple[Table, "TrainingOptions"]:
        return table, options

    @classmethod
    def of(cls, table: Table, options: "TrainingOptions") -> Self:
        if table.labels is None:
            raise LufeError(f"{table.source} has no labels", "Name their column with --label")
        names, counts = np.unique(table.labels, return_counts=True)
        classes = tuple(names.tolist())
        return cls(classes, cast("Metric | None", options.metric) or _metric(counts, classes))

    def examples(self, table: Table) -> Examples:
        assert table.labels is not None
        labels = class_numbers(table.labels, self.classes)
        return Examples(table, labels, Splitter.of(table, labels, len(self.classes)))

    def weights(self, examples: Examples) -> Floats:
        return row_weights(examples.targets, self._balanced)

    def check_seen(self, seen: Examples) -> None:
        if missing := np.setdiff1d(range(len(self.classes)), seen.targets).tolist():
            log.warning(
                f"Every row of {listed(self.classes[index] for index in missing)} is held out at "
                "once, so they all count as wrong. The saved model does learn them"
            )

    @staticmethod
    def candidates(signal: Signal) -> Bools:
        return np.ones(len(signal.features), bool)

    def recipes(self, options: "TrainingOptions", signal: Signal | None) -> ClassifierRecipes:
        return ClassifierRecipes(len(self.classes), options, signal)

    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        problem = selectors.SelectionProblem(
            rows.scaled,
            rows.strata,
            counts,
            rows.weights,
            rows.settings.seed,
            is_scaled=True,
            teacher=teacher(rows) if selector == "teacher" else None,
            discounts=discounts,
            student_rows=rows.student_rows,
        )
        return selectors.rank(selectors.RANKERS[selector], problem)

    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape:
        head = ClassShape.of_labels(self.classes, decision_of(recipe), len(self.classes))
        scorer = (
            RbfShape(recipe.k, recipe.centres, head.n_scores, recipe.bits)
            if recipe.centres
            else LinearShape(recipe.k, head.n_scores, recipe.bits)
        )
        return Shape(front, conversion, scorer, head)

    def fit(self, recipe: Recipe, rows: TrainingSet) -> Classifier | None:
        return fit_classifier(recipe, rows, len(self.classes), self._balanced)

    def model(
        self, fitted: Classifier, validation: Predictions, table: Table, options: "TrainingOptions"
    ) -> Model:
        counts = np.bincount(self.examples(table).targets, minlength=len(self.classes))
        calibration = calibrate(
            validation, counts, fitted.integer.scorer.unit, options.unsure_below
        )
        head = ClassHead(classes=self.classes, decision=fitted.decision, calibration=calibration)
        return assemble(table, fitted.columns, fitted.floating, fitted.integer, head)

    def scores(self, predictions: Predictions) -> ClassScores:
        return ClassScores(
            predictions.truth,
            predictions.answers,
            len(self.classes),
            self.metric,
            predictions.groups,
        )

    def failed(self, examples: Examples) -> Predictions:
        return _bare(examples, np.full(len(examples), -1))

    def paired_test(self, first: Predictions, second: Predictions) -> PairedTest:
        ours, theirs = self.scores(first), self.scores(second)
        p_value = mcnemar(ours.right, theirs.right, first.groups)
        return PairedTest(ours.accuracy - theirs.accuracy, p_value)

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        best = selectors.rank_features("forward", X, train.targets, k)[:k]
        with warnings.catch_warnings(action="ignore"):  # of classes with a single row
            learner = LinearDiscriminantAnalysis("lsqr", shrinkage=0.05)
            learner.fit(X[:, best], train.targets)
        return float(np.sum(learner.predict(new_X[:, best]) == new.targets))

    def baseline(
        self, rows: TrainingSet, folds: list[ValidationFold], held_out: Examples, settings: int
    ) -> Predictions:
        return _bare(held_out, all_features_svm(rows, folds, held_out, settings, self._balanced))

    def summary(self, scores: ClassScores) -> dict[str, JsonValue]:
        return {
            "accuracy": round(scores.accuracy, 4),
            "balanced_accuracy": round(scores.balanced_accuracy, 4),
        }

    @property
    def _balanced(self) -> bool:
        return self.metric == "balanced"


def _bare(examples: Examples, answers: Ints) -> Predictions:
    """Answers with no margins, and no float model to differ from."""
    size = len(examples)
    return Predictions(
        examples.targets, answers, np.zeros(size), np.ones(size, bool), examples.table.groups
    )


def _metric(counts: Ints, classes: tuple[str, ...]) -> Metric:
    share = counts.max() / counts.sum()
    smallest = counts[counts >= _FEW_ROWS].min(initial=counts.max())
    if share < _DOMINANT_SHARE and counts.max() < _DOMINANT_RATIO * smallest:
        return "accuracy"
    log.info(
        f"The classes are imbalanced ({listed([classes[counts.argmax()]])} has {share:.0%} of the "
        "rows), so the search goes by balanced accuracy. --metric accuracy overrides this"
    )
    return "balanced"

"""Regression, as the search and the pipeline see it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import JsonValue
from sklearn.linear_model import Ridge

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import ValueShape
from lufe_edge.codegen.cost.scorers import LinearShape, RbfLinearShape
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.evaluation.statistics import paired_rows
from lufe_edge.learn.learners import REGRESSORS
from lufe_edge.learn.selectors import Discounts
from lufe_edge.learn.selectors.regression import SELECTORS, rank_for_target
from lufe_edge.model import Model, Signal
from lufe_edge.training.effort import EFFORTS
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.tasks.assembly import assemble
from lufe_edge.training.tasks.regress.baseline import all_features_svr
from lufe_edge.training.tasks.regress.calibration import interval_width
from lufe_edge.training.tasks.regress.fitting import Regressor, fit_regressor
from lufe_edge.training.tasks.regress.recipes import CURVED, RegressorRecipes
from lufe_edge.training.tasks.regress.scores import RegressorScores, evidence
from lufe_edge.training.tasks.regress.target import has_heavy_tail, is_tame
from lufe_edge.training.tasks.task import Advice, PairedTest, ValidationFold

if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions


@dataclass(frozen=True)
class Regress:
    """Its targets are in the user's own units, and all its rows are of one stratum."""

    may_curve: bool

    metric: ClassVar[str] = "r2"
    own_options: ClassVar[tuple[str, ...]] = ()
    is_guarded: ClassVar[bool] = True
    takes_copies: ClassVar[bool] = False  # a copy that is louder or faster has another target
    choices: ClassVar[dict[str, tuple[str, ...]]] = {
        "selector": SELECTORS,
        "learner": tuple(REGRESSORS),
        "metric": ("r2",),
    }
    advice: ClassVar[Advice] = Advice(
        too_few_rows="Record at least 10 rows; 100 or more give useful figures",
        too_few_groups="Record more groups",
        no_model="Check that the target varies, and that the features follow it",
    )

    @staticmethod
    def prepared(
        table: Table, options: "TrainingOptions", *, is_signal: bool
    ) -> tuple[Table, "TrainingOptions"]:
        return table, options

    @classmethod
    def of(cls, table: Table, options: "TrainingOptions") -> Self:
        if table.targets is None:
            raise LufeError(f"{table.source} has no target", "Name its column with --label")
        return cls(has_heavy_tail(table.targets))

    def examples(self, table: Table) -> Examples:
        assert table.targets is not None
        return Examples(table, table.targets, Splitter.of(table))

    def weights(self, examples: Examples) -> Floats:
        return np.ones(len(examples))

    def check_seen(self, seen: Examples) -> None:
        """Values beyond those seen are answered by the trend, and the figures show how well."""

    @staticmethod
    def candidates(signal: Signal) -> Bools:
        return np.ones(len(signal.features), bool)

    def recipes(self, options: "TrainingOptions", signal: Signal | None) -> RegressorRecipes:
        return RegressorRecipes(options, self.may_curve)

    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        tame = is_tame(rows.examples.targets)
        X, targets = rows.scaled[tame], rows.examples.targets[tame]
        return rank_for_target(
            selector, X, targets, counts, seed=rows.settings.seed, discounts=discounts
        )

    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape:
        head = ValueShape(curved=recipe.head == CURVED)
        scorer = (
            RbfLinearShape(recipe.k, recipe.centres, head.n_scores, recipe.bits)
            if recipe.centres
            else LinearShape(recipe.k, head.n_scores, recipe.bits)
        )
        return Shape(front, conversion, scorer, head)

    def fit(self, recipe: Recipe, rows: TrainingSet) -> Regressor | None:
        return fit_regressor(recipe, rows)

    def model(
        self, fitted: Regressor, validation: Predictions, table: Table, options: "TrainingOptions"
    ) -> Model:
        head = fitted.head(interval_width(fitted, validation, EFFORTS[options.effort]))
        return assemble(table, fitted.columns, fitted.floating, fitted.integer, head)

    def scores(self, predictions: Predictions) -> RegressorScores:
        return RegressorScores.of(predictions)

    def failed(self, examples: Examples) -> Predictions:
        return _bare(examples, np.full(len(examples), examples.targets.mean()))

    def paired_test(self, first: Predictions, second: Predictions) -> PairedTest:
        gains = np.square(self.scores(second).errors) - np.square(self.scores(first).errors)
        gains /= first.truth.var() or 1
        p_value = np.nan_to_num(paired_rows(gains[None], first.groups), nan=1)
        return PairedTest(float(gains.mean()), float(p_value))

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        best = rank_for_target("forward", X, train.targets, (k,))[:k]
        answers = Ridge().fit(X[:, best], train.targets).predict(new_X[:, best])
        return float(np.sum(1 - np.square(answers - new.targets) / (train.targets.var() or 1)))

    def baseline(
        self, rows: TrainingSet, folds: list[ValidationFold], held_out: Examples, settings: int
    ) -> Predictions:
        return _bare(held_out, all_features_svr(rows, folds, held_out, settings))

    def summary(self, scores: RegressorScores) -> dict[str, JsonValue]:
        return {
            "r2": round(scores.score, 4),
            "mae": float(f"{scores.mae:.4g}"),
            "rmse": float(f"{scores.rmse:.4g}"),
        }


def _bare(examples: Examples, answers: Floats) -> Predictions:
    """Answers with no interval, and no float model to differ from."""
    size = len(examples)
    unknown = evidence(examples, np.full(size, np.nan))
    return Predictions(
        examples.targets, answers, unknown, np.ones(size, bool), examples.table.groups
    )

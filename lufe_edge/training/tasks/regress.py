"""The task of predicting a number: its targets, the recipes to try, and its scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import JsonValue
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import ValueShape
from lufe_edge.codegen.cost.scorers import LinearShape, RbfLinearShape
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.scores import width_for
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.learners import REGRESSORS
from lufe_edge.learn.selectors import Discounts
from lufe_edge.learn.selectors.regression import SELECTORS, rank_for_target
from lufe_edge.model.heads.value import COVERAGE, ValueHead
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import EFFORTS, Menu, Recipe
from lufe_edge.training.sources.base import FeatureSource, Needs
from lufe_edge.training.tasks.base import Advice, Task, Unseen
from lufe_edge.training.tasks.regressor import (
    CURVED,
    STRAIGHT,
    Regressor,
    RegressorScores,
    evidence,
    fit_regressor,
)
from lufe_edge.training.tasks.target import has_heavy_tail, is_tame
from lufe_edge.training.training_set import TrainingSet

_SELECTORS = {
    "quick": ("forward",),
    "normal": ("forward", "trees"),
    "thorough": ("forward", "trees", "anova", "bahsic"),
}
_SMOOTHINGS = (
    CentreSettings(gamma=1, C=1),
    CentreSettings(gamma=1, C=30, patience=2),
    CentreSettings(gamma=1, C=0.03),
    CentreSettings(gamma=4, C=0.3),
    CentreSettings(gamma=0.3, C=1),
    CentreSettings(gamma=2, C=300, patience=2),
    CentreSettings(gamma=1, C=0.005),
    CentreSettings(gamma=4, C=5),
)
_LINEAR_CS = (1.0, 0.01, 0.1, 100.0, 0.001, 0.03, 10.0, 0.3)
_PRIVILEGED_SETTINGS = ((1.0, 10.0), (4.0, 3.0), (1.0, 100.0), (16.0, 0.3))  # delta, and C


_BASELINE_ROWS, _TUNING_ROWS = 4000, 1000
_BASELINE_SETTINGS = ((1.0, 3.0), (0.1, 3.0), (1.0, 0.3), (0.3, 30.0))  # gamma x features, and C


@dataclass(frozen=True)
class Regress(Task):
    """Its targets are in the user's own units, and all its rows are of one stratum."""

    may_curve: bool

    metric: str = "r2"
    needs: ClassVar[Needs] = Needs(guard=True)  # a louder or faster copy has another target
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

    @classmethod
    def of(cls, table: Table, options: Options) -> Self:
        if table.targets is None:
            raise LufeError(f"{table.source} has no target", "Name its column with --label")
        return cls(has_heavy_tail(table.targets))

    def examples(self, table: Table) -> Examples:
        assert table.targets is not None
        return Examples(table, table.targets, Splitter.of(table))

    def menu(self, options: Options, source: FeatureSource) -> Menu:
        count = EFFORTS[options.effort].settings
        heads = (STRAIGHT, CURVED) if self.may_curve else (STRAIGHT,)
        blanks = [Recipe("", 0, 0, None, head, learner="ridge") for head in heads]
        return Menu(
            _SELECTORS[options.effort],
            tuple(replace(blank, C=C) for blank in blanks for C in _LINEAR_CS[:count]),
            tuple(
                replace(blank, smoothing=each, C=each.C)
                for blank in blanks
                for each in _SMOOTHINGS[:count]
            ),
        )

    def rivals(
        self, leader: Recipe, options: Options, fits: Callable[[Recipe], bool]
    ) -> list[Recipe]:
        svr = replace(leader, learner="svr")
        settings = _PRIVILEGED_SETTINGS[: max(1, EFFORTS[options.effort].settings // 2)]
        return [
            svr,
            *(replace(svr, learner="svr+", delta=delta, privileged_C=C) for delta, C in settings),
        ]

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

    def fit(self, recipe: Recipe, rows: TrainingSet, selected: Ints) -> Regressor | None:
        return fit_regressor(recipe, rows, selected)

    def head(self, fitted: Regressor, unseen: Unseen, table: Table, options: Options) -> ValueHead:
        """The search's folds train on far fewer rows than the saved model, and would make its
        interval too wide."""
        widths = RegressorScores.of(unseen.afresh()).widths
        return fitted.head(width_for(widths[~np.isnan(widths)], COVERAGE))

    def scores(self, predictions: Predictions) -> RegressorScores:
        return RegressorScores.of(predictions)

    def failed(self, examples: Examples) -> Predictions:
        return _bare(examples, np.full(len(examples), examples.targets.mean()))

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        best = rank_for_target("forward", X, train.targets, (k,))[:k]
        answers = Ridge().fit(X[:, best], train.targets).predict(new_X[:, best])
        return float(np.sum(1 - np.square(answers - new.targets) / (train.targets.var() or 1)))

    def baseline(
        self, rows: TrainingSet, folds: list[tuple[TrainingSet, Examples]], unseen: Examples
    ) -> Predictions:
        """An RBF SVR, tuned on the first fold."""
        (train, test), grid = folds[0], _BASELINE_SETTINGS[: rows.settings.effort.settings]

        def error(setting: tuple[float, float]) -> float:
            return float(
                np.square(_svr_answers(train, test, *setting, _TUNING_ROWS) - test.targets).sum()
            )

        best = min(grid, key=error) if len(grid) > 1 else grid[0]
        return _bare(unseen, _svr_answers(rows, unseen, *best, _BASELINE_ROWS))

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


def _svr_answers(rows: TrainingSet, unseen: Examples, gamma: float, C: float, most: int) -> Floats:
    taken = sample_rows(len(rows), most)
    X, targets = rows.scaled[taken], rows.examples.targets[taken]
    mean, spread = targets.mean(), targets.std() or 1
    svr = SVR(C=C, gamma=gamma / X.shape[1]).fit(X, (targets - mean) / spread)
    return np.asarray(mean + spread * svr.predict(rows.scaled_like(unseen.table)))

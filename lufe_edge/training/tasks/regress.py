"""The task of predicting a number: its targets, the recipes to try, and its scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import JsonValue
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import ValueShape
from lufe_edge.codegen.cost.scorers import LinearShape, RbfLinearShape
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.regression import width_for
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.evaluation.statistics import paired_rows
from lufe_edge.learn.kernels import KERNELS, Kernel, sample_rows
from lufe_edge.learn.learners import REGRESSORS
from lufe_edge.learn.selectors import Discounts
from lufe_edge.learn.selectors.regression import SELECTORS, rank_for_target
from lufe_edge.learn.solver import has_cvxopt
from lufe_edge.model import Model, Signal
from lufe_edge.model.heads.value import COVERAGE
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.recipe import EFFORTS, Effort, Recipe
from lufe_edge.training.tasks.base import Advice, PairedTest, ValidationFold, assemble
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

if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions


_SELECTORS = {
    "quick": ("forward",),
    "normal": ("forward", "trees"),
    "thorough": ("forward", "trees", "anova", "forest", "bahsic"),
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


@dataclass(frozen=True)
class RegressorRecipes:
    options: "TrainingOptions"
    may_curve: bool

    kernels: tuple[Kernel, ...] = KERNELS
    selector_lead: float = 0

    @property
    def selectors(self) -> tuple[str, ...]:
        return _SELECTORS[self.options.effort]

    def first_learners(self, selector: str) -> tuple[str, ...]:
        return ("ridge",)

    def first(self, selector: str, k: int, centres: int) -> Recipe:
        return self.tunings(Recipe(selector, k, centres, None, STRAIGHT, learner="ridge"))[0]

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        if recipe.centres:
            tuned = [replace(recipe, smoothing=s, C=s.C) for s in _SMOOTHINGS[: self._settings]]
        else:
            tuned = [replace(recipe, C=C) for C in _LINEAR_CS[: self._settings]]
        return tuned + [replace(each, head=CURVED) for each in tuned if self.may_curve]

    def other_learners(self, recipe: Recipe) -> list[Recipe]:
        return []

    def plain_svms(self, recipe: Recipe, fits: Callable[[Recipe], bool]) -> list[Recipe]:
        return [replace(recipe, learner="svr")] if has_cvxopt() else []

    def privileged_twins(self, svm: Recipe, has_privileged: bool) -> list[Recipe]:
        asked = replace(svm, learner=self.options.learner or "svr+")
        if not asked.is_privileged:
            return []
        if not has_privileged:  # it is then a plain SVR
            return [asked] if self.options.learner else []
        settings = _PRIVILEGED_SETTINGS[: max(1, self._settings // 2)]
        return [replace(asked, delta=delta, privileged_C=C) for delta, C in settings]

    @property
    def _settings(self) -> int:
        return EFFORTS[self.options.effort].settings


# An ordinary SVR that reads every feature: what selecting k of them is measured against.


_MOST_ROWS, _TUNING_ROWS = 4000, 1000
_SETTINGS = ((1.0, 3.0), (0.1, 3.0), (1.0, 0.3), (0.3, 30.0))  # gamma x features, and C


def all_features_svr(
    rows: TrainingSet, folds: list[ValidationFold], unseen: Examples, settings: int
) -> Floats:
    """The answers to `unseen` of an RBF SVR, tuned on the first fold."""
    train, test = folds[0]

    def error(setting: tuple[float, float]) -> float:
        return float(np.square(_answers(train, test, *setting, _TUNING_ROWS) - test.targets).sum())

    best = min(_SETTINGS[:settings], key=error) if settings > 1 else _SETTINGS[0]
    return _answers(rows, unseen, *best, _MOST_ROWS)


def _answers(rows: TrainingSet, unseen: Examples, gamma: float, C: float, most: int) -> Floats:
    taken = sample_rows(len(rows), most)
    X, targets = rows.scaled[taken], rows.examples.targets[taken]
    mean, spread = targets.mean(), targets.std() or 1
    svr = SVR(C=C, gamma=gamma / X.shape[1]).fit(X, (targets - mean) / spread)
    return np.asarray(mean + spread * svr.predict(rows.scaling.apply(unseen.values(rows.columns))))


# How wide a regressor's interval must be, from the errors of models like it on unseen rows.


def interval_width(fitted: Regressor, validation: Predictions, effort: Effort) -> float:
    """The half-width, as a multiple of the error that the model foretells.

    The search's own folds train on far fewer rows than the saved model, and would make it too
    wide. So the recipe is cross-validated afresh on all its rows, if they allow that.
    """
    examples, settings = fitted.rows.examples, fitted.rows.settings
    n_folds = effort.folds * (2 if len(examples) <= effort.search_rows else 1)
    found = []
    for train, test in map(examples.split, examples.splitter.folds(n_folds, settings.seed)):
        if (twin := TrainingSet(train, settings).fit(fitted.recipe)) is not None:
            found.append(twin.predict(test))
    widths = RegressorScores.of(Predictions.joined(found or [validation])).widths
    return width_for(widths[~np.isnan(widths)], COVERAGE)


# Regression, as the search and the pipeline see it.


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

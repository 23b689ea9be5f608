"""From a recipe to a float regressor and its integer twin."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV

from lufe_edge.arrays import Floats, Ints
from lufe_edge.evaluation.scores import ValueScores
from lufe_edge.learn.learners import is_sound, make_learner
from lufe_edge.model import FloatLinear, FloatModel
from lufe_edge.model.heads.value import ValueHead
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers.rbf_linear import FloatRbfLinear
from lufe_edge.training.centres import WhitenedBasis, learn_value_centres
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.quantise import Quantised, quantise, quantised_basis
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.tasks.target import TargetScale, is_tame, scale_of
from lufe_edge.training.training_set import TrainingSet

STRAIGHT, CURVED = "straight", "curved"  # a recipe's `head`: how the target is scaled


def evidence(examples: Examples, widths: Floats) -> Floats:
    """For `Predictions`: the fields `widths` and `times` of `RegressorScores`."""
    table = examples.table
    orders = table.timeline, table.row_numbers, np.arange(len(table))
    return np.column_stack([widths, next(each for each in orders if each is not None)])


@dataclass(frozen=True, kw_only=True)
class RegressorScores(ValueScores):
    widths: Floats  # each error, as a multiple of the size that was foretold; NaN with no model
    times: Floats  # which put the rows back in the order that they were logged

    @classmethod
    def of(cls, found: Predictions) -> Self:
        widths, times = found.evidence.T
        return cls(found.truth, found.answers, found.groups, widths=widths, times=times)


_ROWS_AT_ONCE = 2048
_TUBE = 0.5  # an SVR's epsilon, as a share of the usual error
_ERROR_PENALTIES = (1e6, 1e3, 100, 10, 1)  # the first foretells the same error everywhere
_LEAST_ERROR = 0.1  # of the mean; no interval is narrower than this asks
_FINEST_ERROR = 1e-4  # of the target's spread, so that even a perfect fit has an interval


@dataclass(frozen=True)
class Regressor:
    """Its first score is the target on `scale`, and its second foretells the size of the error."""

    columns: Ints
    floating: FloatModel
    integer: Quantised
    scale: TargetScale
    least_error: float

    def head(self, width: float = 1) -> ValueHead:
        return self.scale.head(self.integer.scorer.unit, self.least_error, width)

    def predict(self, examples: Examples, values: Floats) -> Predictions:
        head, unit = self.head(), self.integer.scorer.unit
        parts = np.array_split(values, len(examples) // _ROWS_AT_ONCE + 1)
        scores = np.vstack([self.integer.scores(part) for part in parts])
        exact = nearest(np.vstack([self.floating.scores(part) for part in parts]) * unit)
        ours, theirs = (
            head.answer(each, np.zeros(len(each), np.int64)) for each in (scores, exact)
        )
        answers = head.predictions(ours)
        errors = np.abs(self.scale.scores(answers) - self.scale.scores(examples.targets))
        widths = errors / (scores[:, 1] / unit).clip(min=self.least_error)
        faithful = head.agrees(ours, theirs)
        return Predictions(
            examples.targets, answers, evidence(examples, widths), faithful, examples.table.groups
        )


def fit_regressor(recipe: Recipe, rows: TrainingSet, selected: Ints) -> Regressor | None:
    """None if the target is constant, or the learner collapses."""
    tame = rows.once("tame", lambda: np.flatnonzero(is_tame(rows.examples.targets)))
    if not np.ptp(rows.examples.targets[tame]):
        return None
    columns, values = rows.columns[selected], rows.examples.targets[tame]
    scale = scale_of(values, recipe.head == CURVED)
    targets = scale.scores(values)
    blank, centres, units = _blank_model(recipe, rows, selected, tame, targets)
    # The weights are fitted to the inputs and kernel values as the device will round them.
    rounded = quantised_basis(blank, recipe.bits, rows.examples.values(columns)[tame])
    basis = WhitenedBasis.of(rounded / units, centres)
    ridge = RidgeCV([1 / recipe.C], store_cv_results=True).fit(basis.X, targets)
    errors = np.sqrt(ridge.cv_results_[:, 0]) + _FINEST_ERROR  # of each row, had it been left out
    plane: tuple[Floats, float] | None = ridge.coef_, ridge.intercept_
    if recipe.learner != "ridge":
        Z = rows.privileged(selected, n_scores=1) if recipe.is_privileged else None
        plane = _svr(recipe, basis.X, targets, None if Z is None else Z[tame], errors.mean())
    if plane is None or not plane[0].any():
        return None
    sizes = RidgeCV(_ERROR_PENALTIES).fit(basis.X, errors)
    least = float(max(np.quantile(sizes.predict(basis.X), 0.1), _LEAST_ERROR * sizes.intercept_))
    weights, biases = basis.restore(
        np.array([plane[0], sizes.coef_]), np.array([plane[1], sizes.intercept_])
    )
    floating = blank.replace(scorer=blank.scorer.replace(weights=weights / units, biases=biases))
    return Regressor(columns, floating, quantise(floating, recipe.bits), scale, least)


def _blank_model(
    recipe: Recipe, rows: TrainingSet, selected: Ints, tame: Ints, targets: Floats
) -> tuple[FloatModel, Floats | None, Floats]:
    """A model with its scaling but no weights yet, its centres if any, and each term's unit.

    In those units an input's weight is penalised alike however wide the kernel is along it.
    """
    settings, biases = rows.settings, np.zeros(2)
    scaling = rows.scaling.take(selected)
    if not recipe.centres:
        linear = FloatLinear(weights=np.zeros((2, recipe.k)), biases=biases)
        return FloatModel(scaling=scaling, scorer=linear), None, np.ones(recipe.k)
    assert recipe.smoothing is not None
    X, how = rows.scaled[np.ix_(tame, selected)], (recipe.centres, recipe.smoothing)
    learn = partial(learn_value_centres, X, targets, *how, settings.effort.steps, settings.seed)
    centres = rows.once(("centres", selected.tobytes(), *how, recipe.head), learn)
    places = centres.places * centres.scales
    rbf = FloatRbfLinear(centres=places, weights=np.zeros((2, sum(places.shape))), biases=biases)
    scaling = scaling.replace(scale=scaling.scale * centres.scales)
    return (
        FloatModel(scaling=scaling, scorer=rbf),
        places,
        np.append(np.ones(len(places)), centres.scales),
    )


def _svr(
    recipe: Recipe, X: Floats, targets: Floats, Z: Floats | None, usual_error: float
) -> tuple[Floats, float] | None:
    """C is scaled so that a usual error pulls as hard as it does in ridge regression."""
    delta = 0 if Z is None else recipe.delta
    learner = make_learner(
        recipe.learner,
        C=recipe.C * usual_error / (1 + delta),  # unexplained slack costs what the plain SVR's does
        epsilon=_TUBE * usual_error,
        delta=delta,
        privileged_reg=recipe.C / recipe.privileged_C,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        learner.fit(X, targets, Z)
    return (learner.coef_, learner.intercept_) if is_sound(learner) else None

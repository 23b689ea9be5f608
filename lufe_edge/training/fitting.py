"""From a recipe and a lesson to a float model and its integer twin."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from sklearn.exceptions import ConvergenceWarning

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.learners import make_learner, parameters_of
from lufe_edge.learn.softmax import fit_softmax
from lufe_edge.learn.teacher import mimic
from lufe_edge.model import FloatModel, IntegerModel
from lufe_edge.model.decision import Decision, score_count
from lufe_edge.model.floating import squared_distances
from lufe_edge.training.centres import RIDGE
from lufe_edge.training.lesson import Lesson
from lufe_edge.training.quantise import TooFewBits, quantise, quantised_basis
from lufe_edge.training.recipe import Recipe

_SOFTMAX_STEPS = 100
_SAFE_DELTA = 0.1  # where classes overlap much, SVM+ collapses at a larger one
_FLAT = 1e-6  # scores that vary less than this are rounding noise


@dataclass(frozen=True)
class Fitted:
    columns: Ints  # of the table
    floating: FloatModel
    integer: IntegerModel


def fit(recipe: Recipe, lesson: Lesson) -> Fitted | None:
    """None if the learner collapses to w = 0, its solver stops short, or the bits are too few."""
    try:
        return _fit(recipe, lesson)
    except TooFewBits:
        return None


def _fit(recipe: Recipe, lesson: Lesson) -> Fitted | None:
    selected = lesson.selected(recipe)
    columns = lesson.columns[selected]
    blank = _blank_model(recipe, lesson)
    # The weights are fitted to the inputs and kernel values as the device will round them.
    basis = quantised_basis(blank, recipe.bits, lesson.rows.values(columns))
    root = _penalty_root(blank)
    whitened = solve_triangular(root, basis.T, lower=True).T
    mean = whitened.mean(axis=0)
    if (plane := _learn(recipe, lesson, whitened - mean)) is None:
        return None
    weights, biases = plane
    if np.ptp(whitened @ weights.T, axis=0).max() < _FLAT:
        return None
    biases = biases - weights @ mean
    weights = solve_triangular(root, weights.T, lower=True, trans="T").T
    weights, biases = _for_all_classes(weights, biases, lesson, recipe.decision)
    floating = blank.replace(weights=weights, biases=biases)
    return Fitted(columns, floating, quantise(floating, recipe.bits))


def _blank_model(recipe: Recipe, lesson: Lesson) -> FloatModel:
    """The scaling and the centres, with no weights yet."""
    scaling, places = lesson.scaling.take(lesson.selected(recipe)), None
    if recipe.centres:
        centres = lesson.centres(recipe)
        places = centres.places * centres.scales
        scaling = scaling.replace(scale=scaling.scale * centres.scales)
    n_scores = score_count(recipe.decision, lesson.rows.n_classes)
    return FloatModel(
        scaling=scaling,
        centres=places,
        weights=np.zeros((n_scores, recipe.k if places is None else len(places))),
        biases=np.zeros(n_scores),
        decision=recipe.decision,
        n_classes=lesson.rows.n_classes,
    )


def _penalty_root(model: FloatModel) -> Floats:
    """Dividing the basis by this makes a linear learner's penalty the kernel's own norm."""
    if model.centres is None:
        return np.eye(model.weights.shape[1])
    among = np.exp(-squared_distances(model.centres, model.centres).clip(min=0))
    return np.asarray(cholesky(among + RIDGE * np.eye(len(among)), lower=True))


def _learn(recipe: Recipe, lesson: Lesson, X: Floats) -> tuple[Floats, Floats] | None:
    if recipe.learner in ("softmax", "mimic"):
        costs = recipe.C * lesson.weights
        if recipe.learner == "mimic":
            rows = mimic(X, lesson.teacher, costs)
        else:
            rows = fit_softmax(X, lesson.labels, costs, _SOFTMAX_STEPS)
        rows = rows[1:] - rows[:1] if len(rows) == 2 else rows
        return rows[:, :-1], rows[:, -1]
    Z = lesson.privileged(recipe) if recipe.is_privileged else None
    has_delta = Z is not None and "delta" in parameters_of(recipe.learner)
    for delta in (recipe.delta, _SAFE_DELTA) if has_delta else (0,):
        learner = make_learner(
            recipe.learner,
            C=recipe.C / (1 + delta),  # so that unexplained slack costs what the plain SVM's does
            delta=delta,
            privileged_reg=recipe.C / recipe.privileged_C,
            teacher_C=recipe.privileged_C,
            class_weight="balanced" if lesson.terms.balanced else None,
            multi_class="ovo" if recipe.decision == "votes" else "ovr",
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner.fit(X, lesson.labels, Z)
        if learner.converged_ and not learner.collapsed_:
            return learner.coef_, learner.intercept_
    return None


def _for_all_classes(
    weights: Floats, biases: Floats, lesson: Lesson, decision: Decision
) -> tuple[Floats, Floats]:
    """Add scores by which a class that the lesson lacks always loses."""
    present = lesson.rows.counts > 0
    if present.all():
        return weights, biases
    if decision == "votes":
        first, second = np.triu_indices(len(present), 1)
        learnt = present[first] & present[second]
        all_biases = np.where(present[second], 1.0, -1.0) * (1 + np.abs(biases).max())
    else:
        if len(weights) == 1:
            weights, biases = np.vstack([-weights, weights]), np.append(-biases, biases)
        # With scores that sum to zero, the best is never negative.
        weights, biases = weights - weights.mean(axis=0), biases - biases.mean()
        learnt, all_biases = present, np.full(len(present), -1.0)
    all_weights = np.zeros((len(learnt), weights.shape[1]))
    all_weights[learnt], all_biases[learnt] = weights, biases
    return all_weights, all_biases

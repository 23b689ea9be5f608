"""From a recipe to a float classifier, its integer twin, and its confidence."""

import math
import warnings
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.learn.learners import is_sound, make_learner, parameters_of
from lufe_edge.learn.softmax import as_scores
from lufe_edge.learn.teaching import SoftLabels, fit_student
from lufe_edge.model import Calibration, FloatLinear, FloatModel, FloatRbf
from lufe_edge.model.heads.classes import (
    N_POINTS,
    STEP_BITS,
    Decision,
    decide,
    margins,
    score_count,
)
from lufe_edge.model.rounding import nearest
from lufe_edge.training.centres import Centres, WhitenedBasis, learn_centres
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.quantise import Quantised, quantise, quantised_basis
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.training_set import TrainingSet

_SAFE_DELTA = 0.1  # where classes overlap much, SVM+ collapses at a larger one
_STUDENT_C = 5  # times the recipe's: synthetic rows smooth a model as a small C would
_FLAT = 1e-6  # scores that vary less than this are rounding noise
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Classifier:
    columns: Ints
    floating: FloatModel
    integer: Quantised
    decision: Decision
    n_classes: int

    def predict(self, examples: Examples, values: Floats) -> Predictions:
        """The evidence is each winner's margin, in the float model's units."""
        integer, parts = self.integer, []
        rule = self.decision, self.n_classes
        n_parts = len(examples) // _ROWS_AT_ONCE + 1
        for part in np.array_split(values, n_parts):
            scores = integer.scores(part)
            answers = decide(scores, *rule)
            faithful = answers == decide(self.floating.scores(part), *rule)
            parts.append((answers, margins(scores, *rule) / integer.scorer.unit, faithful))
        answers, evidence, faithful = map(np.concatenate, zip(*parts, strict=True))
        return Predictions(examples.targets, answers, evidence, faithful, examples.table.groups)


def decision_of(recipe: Recipe) -> Decision:
    return cast("Decision", recipe.head)


def fit_classifier(
    recipe: Recipe, rows: TrainingSet, selected: Ints, n_classes: int
) -> Classifier | None:
    """None if the rows are of one class, or the learner collapses to w = 0 or stops short."""
    if not rows.strata.any():
        return None
    columns, soft = rows.columns[selected], _soft_labels(recipe, rows)
    blank, centres = _blank_model(recipe, rows, selected, n_classes)
    values = (
        rows.examples.values(columns)
        if soft is None
        else rows.scaling.take(selected).unapply(rows.student_rows.values(selected, soft))
    )
    # The weights are fitted to the inputs and kernel values as the device will round them.
    basis = WhitenedBasis.of(quantised_basis(blank, recipe.bits, values), centres)
    if soft is None:
        plane = _learn(recipe, rows, selected, basis.X)
    else:
        plane = as_scores(fit_student(basis.X, soft, _STUDENT_C * recipe.C))
    if plane is None or np.ptp(basis.X @ plane[0].T, axis=0).max() < _FLAT:
        return None
    present = np.bincount(rows.examples.targets, minlength=n_classes) > 0
    weights, biases = _for_all_classes(*basis.restore(*plane), present, decision_of(recipe))
    floating = blank.replace(scorer=blank.scorer.replace(weights=weights, biases=biases))
    integer = quantise(floating, recipe.bits)
    return Classifier(columns, floating, integer, decision_of(recipe), n_classes)


def _soft_labels(recipe: Recipe, rows: TrainingSet) -> SoftLabels | None:
    """Of `rows.student_rows`; None if the recipe learns from the real rows alone."""
    return rows.student_rows.taught if recipe.learner == "taught" else None


def _blank_model(
    recipe: Recipe, rows: TrainingSet, selected: Ints, n_classes: int
) -> tuple[FloatModel, Floats | None]:
    """A model with its scaling but no weights yet, and its centres if it has any."""
    scaling = rows.scaling.take(selected)
    biases = np.zeros(score_count(decision_of(recipe), n_classes))
    if not recipe.centres:
        linear = FloatLinear(weights=np.zeros((len(biases), recipe.k)), biases=biases)
        return FloatModel(scaling=scaling, scorer=linear), None
    centres = _centres(recipe, rows, selected)
    places = centres.places * centres.scales
    rbf = FloatRbf(centres=places, weights=np.zeros((len(biases), len(places))), biases=biases)
    scaling = scaling.replace(scale=scaling.scale * centres.scales)
    return FloatModel(scaling=scaling, scorer=rbf), places


def _centres(recipe: Recipe, rows: TrainingSet, selected: Ints) -> Centres:
    assert recipe.smoothing is not None
    settings = rows.settings
    how = recipe.centres, recipe.smoothing, settings.effort.steps, settings.seed

    def learn() -> Centres:
        if (soft := _soft_labels(recipe, rows)) is None:
            weights = rows.worth * rows.weights
            return learn_centres(rows.scaled[:, selected], rows.strata, weights, *how)
        X = rows.student_rows.values(selected, soft)
        return learn_centres(X, soft.probabilities, _STUDENT_C * soft.weights, *how)

    return rows.once(("centres", selected.tobytes(), recipe.learner == "taught", how), learn)


def _learn(
    recipe: Recipe, rows: TrainingSet, selected: Ints, X: Floats
) -> tuple[Floats, Floats] | None:
    parameters, Z = parameters_of(recipe.learner), None
    if recipe.is_privileged:
        Z = rows.privileged(selected, n_scores=int(rows.strata.max()))
    C, privileged_C = rows.worth * recipe.C, rows.worth * recipe.privileged_C
    for delta in (recipe.delta, _SAFE_DELTA) if Z is not None and "delta" in parameters else (0,):
        learner = make_learner(
            recipe.learner,
            C=C / (1 + delta),  # so that unexplained slack costs what the plain SVM's does
            delta=delta,
            privileged_reg=recipe.C / recipe.privileged_C,
            teacher_C=privileged_C,
            class_weight="balanced" if rows.settings.balanced else None,
            multi_class="ovo" if recipe.head == "votes" else "ovr",
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner.fit(X, rows.strata, Z)
        if is_sound(learner):
            return learner.coef_, learner.intercept_
    return None


def _for_all_classes(
    weights: Floats, biases: Floats, present: Bools, decision: Decision
) -> tuple[Floats, Floats]:
    """Add scores by which a class that the training set lacks always loses."""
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


# From a margin to the chance of being right, learnt from answers to unseen rows.


_SURE = 0.995
_MAX_SHIFT = 24
_TOSS_UPS = 2  # imagined rows with no margin, half of them right

# A curve is the log odds at no margin, and the weights of the margin and of its square root.
# These are how far each is expected to lie from zero, and a class's from the shared curve's.
_SHARED_SPREAD = np.array([10.0, 10.0, 3.0])
_CLASS_SPREAD = np.array([1.0, 2.0, 1.0])


def calibrate(validation: Predictions, counts: Ints, unit: float, unsure_below: int) -> Calibration:
    """Platt's scaling for each predicted class, with a second term that lets the curve bend.

    `counts` are the classes' rows in the data, and `unit` is the model's. A class that was seldom
    the answer stays near the curve of all classes together.
    """
    answered = validation.answers >= 0
    truth, answers = validation.truth[answered], validation.answers[answered]
    right, weights = truth == answers, _real_shares(truth, counts)
    span = float(np.quantile(validation.evidence[answered], 0.95)) or 1.0
    terms = _terms(validation.evidence[answered] / span)
    shared = _fit_curve(terms, right, weights, np.zeros(3), _SHARED_SPREAD)
    members = (answers == label for label in range(len(counts)))
    curves = np.array(
        [_fit_curve(terms[own], right[own], weights[own], shared, _CLASS_SPREAD) for own in members]
    )

    # The points go where a curve still rises.
    grid = np.linspace(0, 1, 65)[1:]
    sure = (expit(curves @ _terms(grid).T) >= _SURE).all(axis=0)
    last = span * unit * (grid[sure.argmax()] if sure.any() else 1)
    steps = (N_POINTS - 1) << STEP_BITS
    shift = min(_MAX_SHIFT, max(0, math.ceil(math.log2(last / steps))))
    points = np.arange(N_POINTS) * 2.0 ** (shift + STEP_BITS) / unit
    # Laplace's rule: a few rows that are all right cannot promise certainty.
    chances = expit(curves @ _terms(points / span).T).clip(max=1 - 1 / (weights.sum() + 2))
    return Calibration(
        shift=shift,
        percent=nearest(100 * chances).ravel(),
        n_curves=len(curves),
        unsure_below=unsure_below,
    )


def accepting(
    percent: float, calibration: Calibration, unseen: Predictions, unit: float, other: int | None
) -> Calibration:
    """With the lowest threshold at which no more than this share of rows are wrongly obeyed.

    The rows are those of the class `other`, which gets no answer; or all, if there is none.
    """
    rows = (unseen.answers >= 0) & ((unseen.truth == other) | (other is None))
    truth, answers = unseen.truth[rows], unseen.answers[rows]
    confidence = calibration.confidence(nearest(unseen.evidence[rows] * unit), answers)
    wrong = np.sort(confidence[answers != truth])[::-1]
    allowed = int(len(truth) * percent / 100)
    threshold = min(100, int(wrong[allowed]) + 1) if allowed < len(wrong) else 0
    return calibration.replace(unsure_below=threshold)


def _real_shares(truth: Ints, counts: Ints) -> Floats:
    """Weights that undo a sample's favour for rare classes, and count a row tested twice once."""
    weights = counts[truth] / np.bincount(truth)[truth]
    return np.asarray(weights * min(1, len(truth) / weights.sum()))


def _terms(margins: Floats) -> Floats:
    margins = margins.clip(max=1)  # there is little evidence beyond
    return np.column_stack([np.ones_like(margins), margins, np.sqrt(margins)])


def _fit_curve(
    terms: Floats, right: Bools, weights: Floats, expected: Floats, spread: Floats
) -> Floats:
    """The toss-ups keep the curve rising with the margin, even where every row is right."""
    terms = np.vstack([terms, _terms(np.zeros(1))])
    targets, weights = np.append(right, 0.5), np.append(weights, _TOSS_UPS)

    def loss(curve: Floats) -> tuple[float, Floats]:
        logits, away = terms @ curve, (curve - expected) / spread
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + away @ away / 2
        return float(value), (weights * (expit(logits) - targets)) @ terms + away / spread

    rising = [(None, None), (0, None), (0, None)]
    return np.asarray(minimize(loss, expected, jac=True, method="L-BFGS-B", bounds=rising).x)

"""From a margin to the chance of being right, learnt from answers to unseen rows."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model import Calibration
from lufe_edge.model.heads.classes import N_POINTS, STEP_BITS
from lufe_edge.model.rounding import nearest
from lufe_edge.training.fitting.predictions import Predictions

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

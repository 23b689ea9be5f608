"""From a margin to the chance of being right, learnt from answers to unseen rows."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lufe_edge.arrays import Bools, Floats
from lufe_edge.model import Calibration
from lufe_edge.model.heads.confidence import N_POINTS, STEP_BITS
from lufe_edge.model.rounding import nearest

_SURE = 0.995
_MAX_SHIFT = 24


def calibrate(margins: Floats, right: Bools, unit: float, unsure_below: int) -> Calibration:
    """Platt's scaling, with a second term that lets the curve bend. `unit` is the model's."""
    span = float(np.quantile(margins, 0.95)) or 1.0
    curve = _fit_curve(_terms(margins / span), right)

    # The points go where the curve still rises.
    grid = np.linspace(0, 1, 65)[1:]
    sure = expit(_terms(grid) @ curve) >= _SURE
    last = span * unit * (grid[sure.argmax()] if sure.any() else 1)
    steps = (N_POINTS - 1) << STEP_BITS
    shift = min(_MAX_SHIFT, max(0, math.ceil(math.log2(last / steps))))
    points = np.arange(N_POINTS) * 2.0 ** (shift + STEP_BITS) / unit
    percent = nearest(100 * expit(_terms(points / span) @ curve))
    return Calibration(shift=shift, percent=percent, unsure_below=unsure_below)


def _terms(margins: Floats) -> Floats:
    margins = margins.clip(max=1)  # there is little evidence beyond
    return np.column_stack([np.ones_like(margins), margins, np.sqrt(margins)])


def _fit_curve(terms: Floats, right: Bools) -> Floats:
    # Softened targets keep a few rows that are all right from promising certainty.
    targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def loss(curve: Floats) -> tuple[float, Floats]:
        logits = terms @ curve
        value = (np.logaddexp(0, logits) - targets * logits).sum()
        return value, (expit(logits) - targets) @ terms

    rising = [(None, None), (0, None), (0, None)]
    return np.asarray(minimize(loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=rising).x)

"""The chance of a label y, Phi(y f / exp(g / 2)), averaged over Gaussian beliefs in f and g.

Every array here has a row for f and a row for g, and a column for each label.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from lufe_edge.arrays import Floats

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())[:, None]
_LARGEST_G = 50.0  # keeps exp(g) finite


@dataclass(frozen=True)
class Average:
    """The log of the average chance, and its derivatives by the beliefs' means.

    Once the label is seen, a belief with mean m and variance v has the mean m + v slope and the
    variance v - v^2 curvature. Unlike those moments, the derivatives also exist where v is 0.
    """

    log_chance: Floats
    slope: Floats
    curvature: Floats  # minus the second derivative


def average(y: Floats, means: Floats, variances: Floats) -> Average:
    """The integral over f has a closed form. That over g is by Gauss-Hermite quadrature."""
    g = means[1] + np.sqrt(variances[1]) * _NODES[:, None]
    noise = np.exp(g.clip(-_LARGEST_G, _LARGEST_G))
    total = variances[0] + noise
    z_by_f = y / np.sqrt(total)
    z, noise_share = means[0] * z_by_f, noise / total
    z_by_g = -z * noise_share / 2
    z_by_g_twice = z_by_g * (1 - 1.5 * noise_share)

    terms = _LOG_WEIGHTS + log_ndtr(z)
    largest = terms.max(axis=0)
    log_chance = largest + np.log(np.exp(terms - largest).sum(axis=0))
    density = np.exp(_LOG_WEIGHTS - z * z / 2 - log_chance) / np.sqrt(2 * np.pi)
    first = (density * np.array([z_by_f, z_by_g])).sum(axis=1)
    second = (density * np.array([-z * z_by_f**2, z_by_g_twice - z * z_by_g**2])).sum(axis=1)
    return Average(log_chance, first, first**2 - second)

"""Expectation propagation for two latent functions, the score f and the log of the noise g.

Each function is a design matrix times weights with a standard normal prior. Each row's likelihood
is stood in for by a site, exp(shift x - precision x^2 / 2), in each function's value x there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lufe_edge.arrays import Floats
from lufe_edge.learn.gp import likelihood

_MOST_SWEEPS = 200
_FIRST_STEP, _LEAST_STEP = 0.8, 0.01  # shares of the way to the sites that match the moments
_TOLERANCE = 1e-4  # in standard deviations


@dataclass(frozen=True)
class Weights:
    """A Gaussian belief in one function's weights. Its covariance is root @ root.T."""

    mean: Floats
    root: Floats
    log_mass: float  # of the prior times the sites

    @classmethod
    def given(cls, design: Floats, precisions: Floats, shifts: Floats) -> "Weights":
        system = (design.T * precisions) @ design + np.eye(design.shape[1])
        upper, improper = lapack.dpotrf(system)
        if improper:
            raise ArithmeticError("The sites give the weights a negative variance")
        root = lapack.dtrtri(upper)[0]
        half = shifts @ design @ root
        return cls(root @ half, root, float(half @ half / 2 + np.log(root.diagonal()).sum()))

    def at(self, design: Floats) -> tuple[Floats, Floats]:
        """The function's mean and variance at each row."""
        return design @ self.mean, np.square(design @ self.root).sum(axis=1)

    @property
    def evidence_slopes(self) -> Floats:
        """The log evidence's derivative by the log of each weight's prior variance."""
        return np.asarray((self.mean**2 + np.square(self.root).sum(axis=1) - 1) / 2)


@dataclass(frozen=True)
class Posterior:
    score: Weights
    noise: Weights
    sites: Floats  # (precision and shift, f and g, rows)
    matching: Floats  # the sites that would match each row's moments, were the others to stay
    mismatch: float  # the most that this would move a mean or a variance, relative to its size
    log_evidence: float

    @property
    def converged(self) -> bool:
        return self.mismatch < _TOLERANCE


def propagate(
    designs: tuple[Floats, Floats], y: Floats, counts: Floats, sites: Floats | None = None
) -> tuple[Posterior, int]:
    """The posterior, and how many sweeps it took. Each row stands for `counts` rows, at least 1.

    All sites move at once. The likelihood is not log-concave, so a site's precision may be
    negative, and a step that would leave any variance negative is shortened.
    """
    flat = np.zeros((2, 2, len(y)))
    try:
        current = _posterior(designs, y, counts, flat if sites is None else sites)
    except ArithmeticError:
        current = _posterior(designs, y, counts, flat)
    step, sweeps, previous = _FIRST_STEP, 0, flat
    while not current.converged and sweeps < _MOST_SWEEPS and step > _LEAST_STEP:
        sweeps += 1
        move = current.matching - current.sites
        swings = np.vdot(move, previous) < -0.5 * np.vdot(previous, previous)
        step = step * 0.7 if swings else min(step * 1.1, _FIRST_STEP)
        try:
            current, previous = _posterior(designs, y, counts, current.sites + step * move), move
        except ArithmeticError:
            step /= 2
    return current, sweeps


def _posterior(
    designs: tuple[Floats, Floats], y: Floats, counts: Floats, sites: Floats
) -> Posterior:
    precisions, shifts = sites
    score, noise = map(Weights.given, designs, counts * precisions, counts * shifts)
    means, variances = np.stack([score.at(designs[0]), noise.at(designs[1])], axis=1)

    # The cavity is the belief at a row without that row's site.
    kept = 1 - precisions * variances
    if kept.min() <= 0:
        raise ArithmeticError("A cavity has a negative variance")
    cavity_means, cavity_variances = (means - shifts * variances) / kept, variances / kept
    seen = likelihood.average(y, cavity_means, cavity_variances)
    narrowing = (1 - cavity_variances * seen.curvature).clip(min=1e-3)  # quadrature can overshoot
    matching = np.array([seen.curvature, seen.slope + cavity_means * seen.curvature]) / narrowing

    by_precision, by_shift = matching - sites
    mismatch = max(
        np.abs(by_precision * variances).max(),
        np.abs((by_shift - by_precision * means) * np.sqrt(variances)).max(),
    )
    exponent = shifts * (shifts * cavity_variances + 2 * cavity_means)
    exponent -= precisions * cavity_means**2
    site_masses = (kept * exponent + np.log(kept)).sum(axis=0) / 2
    evidence = score.log_mass + noise.log_mass + counts @ (seen.log_chance - site_masses)
    return Posterior(score, noise, sites, matching, float(mismatch), float(evidence))

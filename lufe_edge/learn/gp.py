"""GPC+: a Gaussian process classifier whose noise is a function of the privileged features."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr
from sklearn.utils.metaestimators import available_if

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import kernels, validation
from lufe_edge.learn.privileged import Privileged
from lufe_edge.learn.solver import Problem, Solution

# The chance of a label y, Phi(y f / exp(g / 2)), averaged over Gaussian beliefs in f and g.
#
# Every array here has a row for f and a row for g, and a column for each label.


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


# Expectation propagation for two latent functions, the score f and the log of the noise g.
#
# Each function is a design matrix times weights with a standard normal prior. Each row's likelihood
# is stood in for by a site, exp(shift x - precision x^2 / 2), in each function's value x there.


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
    seen = average(y, cavity_means, cavity_variances)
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


# A two-class GPC+ problem, and the prior variances under which its labels are most probable.


BIAS_VARIANCE = 100.0  # against a noise of 1, this leaves the bias nearly free
_RANGES = (1e-4, 1e4), (1e-3, 10.0)  # within which the two variances are tuned
_MOST_TRIALS = 20


@dataclass(frozen=True)
class PriorFit:
    """The posterior under one pair of prior variances: of the score's weights, and the noise's."""

    variances: Floats
    posterior: Posterior
    sweeps: int

    @property
    def gradient(self) -> Floats:
        """Of the log evidence, by the logs of the variances."""
        score, noise = self.posterior.score, self.posterior.noise
        return np.array([score.evidence_slopes[:-1].sum(), noise.evidence_slopes.sum()])

    def score_scales(self) -> Floats:
        """The prior's standard deviation for each of the score's weights, and then its bias."""
        return _scales(self.variances[0], len(self.posterior.score.mean) - 1)


@dataclass(frozen=True)
class Labelled:
    """The score is linear in X, with a bias. The log of the noise is linear in Z, with none."""

    X: Floats
    y: Floats  # -1 or +1
    Z: Floats
    counts: Floats

    def trial(self, variances: Floats, near: PriorFit | None = None) -> PriorFit:
        score = np.column_stack([self.X, np.ones(len(self.X))])
        score *= _scales(variances[0], self.X.shape[1])
        designs = score, self.Z * np.sqrt(variances[1])
        sites = None if near is None else near.posterior.sites
        return PriorFit(variances, *propagate(designs, self.y, self.counts, sites))

    def best_trial(self, start: Floats, tuned: tuple[bool, bool]) -> PriorFit:
        """Climbs the evidence from `start`, in the variances that are `tuned`."""
        if not any(tuned):
            return self.trial(start)
        best: PriorFit | None = None

        def loss(logs: Floats) -> tuple[float, Floats]:
            nonlocal best
            trial = self.trial(np.exp(logs), best)
            best = trial if best is None else max(best, trial, key=_merit)
            if trial.posterior.converged:
                return -trial.posterior.log_evidence, -trial.gradient
            # It fails where the noise may vary widely, so this leads towards less of that.
            return len(self.y) * (20 + logs[1]), np.array([0.0, len(self.y)])

        ranges = [r if free else (v, v) for r, free, v in zip(_RANGES, tuned, start, strict=True)]
        options = {"gtol": 0.05, "ftol": 1e-5, "maxfun": _MOST_TRIALS}
        bounds = np.log(ranges)
        minimize(loss, np.log(start), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        assert best is not None
        return best


def _merit(trial: PriorFit) -> tuple[bool, float]:
    return trial.posterior.converged, trial.posterior.log_evidence


def _scales(variance: float, width: int) -> Floats:
    return np.asarray(np.sqrt(np.append(np.full(width, variance), BIAS_VARIANCE)))


# GPC+ as an estimator. Its mean has an SVM's shape, so it is scored and deployed as one.


_TUNED = {"none": (False, False), "noise": (False, True), "both": (True, True)}
_NOISE_LEVELS = 16  # quantiles of the training rows' noise, which stand for a new row's


@dataclass(frozen=True, kw_only=True)
class _Belief(Solution):
    """The mean plane, with what it takes to say how sure that is."""

    trial: PriorFit
    centre: Floats
    directions: Floats  # orthonormal columns that span the centred training rows
    noise: Floats

    def chance(self, X: Floats, squared_lengths: Floats) -> Floats:
        """Of the positive class. `squared_lengths` is the kernel between each row and itself."""
        inside = (X - self.centre) @ self.directions
        design = np.column_stack([inside, np.ones(len(X))]) * self.trial.score_scales()
        mean, variance = self.trial.posterior.score.at(design)
        # In the directions where no training row lies, the prior's variance remains.
        outside = squared_lengths - (2 * X - self.centre) @ self.centre - (inside**2).sum(axis=1)
        variance += self.trial.variances[0] * outside.clip(min=0)
        return np.asarray(ndtr(mean / np.sqrt(variance + self.noise[:, None])).mean(axis=0))


def _has_two_classes(estimator: "GPCPlus") -> bool:
    return len(estimator.classes_) == 2


@dataclass(repr=False, eq=False, kw_only=True)
class GPCPlus(Privileged):
    """GPC+ (Hernández-Lobato et al. 2014): the privileged features say how noisy each label is.

    A label is the sign of f(x) plus Gaussian noise of variance exp(g(z)), and both f and g are
    Gaussian processes. With `X_star=None` the variance is 1, which is the ordinary probit
    classifier. Nothing is scaled. `SVM` and `SVMPlus` list the other parameters and attributes.

    Parameters
    ----------
    C : multiplies the kernel of f. As in an SVM, a larger one follows the rows more closely.
    noise_variance : the prior variance of g, averaged over the rows.
    tune : "noise" moves `noise_variance` to where the labels are most probable, "both" moves `C`
        as well, and "none" takes them as given.

    Attributes
    ----------
    C_, noise_variance_ : (scores,) the values that were used.
    log_evidence_ : (scores,) the log of the labels' probability under the model.
    """

    noise_variance: float = 1.0
    tune: Literal["none", "noise", "both"] = "noise"
    # Every sweep costs rows x rank^2, and a fit takes dozens.
    max_rank: int | None = 300
    privileged_rank: int | None = 100

    @available_if(_has_two_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability. It exists once two classes have been fitted."""
        X = validation.new_data(self, X)
        if self._basis is None:
            chance = self._belief.chance(X, np.square(X).sum(axis=1))
        else:
            chance = self._belief.chance(self._basis.factor(X), np.ones(len(X)))
        return np.column_stack([1 - chance, chance])

    def _solve_plainly(self, X: Floats, labels: Ints, cost: Floats) -> list[Solution]:
        return [
            self._solve(Problem(X[rows], signs, cost[rows]), np.zeros((len(signs), 1)))
            for rows, signs in self._subproblems(labels)
        ]

    def _solve(self, plain: Problem, Z: Floats) -> Solution:
        centre = plain.X.mean(axis=0)
        X, Z = plain.X - centre, _standardised(Z)
        directions = np.linalg.qr(X.T)[0] if X.shape[1] > len(X) else np.eye(X.shape[1])
        labelled = Labelled(X @ directions, plain.y, Z, plain.cost / plain.cost.min())
        tune_C, tune_noise = _TUNED[self.tune]
        start = np.array([self.C, self.noise_variance], float)
        trial = labelled.best_trial(start, (tune_C, tune_noise and bool(Z.any())))

        posterior = trial.posterior
        plane = posterior.score.mean * trial.score_scales()
        w = directions @ plane[:-1]
        g = Z @ posterior.noise.mean * np.sqrt(trial.variances[1])
        noise = np.exp(np.quantile(g, (np.arange(_NOISE_LEVELS) + 0.5) / _NOISE_LEVELS))
        return _Belief(
            *(w, float(plane[-1] - w @ centre), "propagation", trial.sweeps, posterior.converged),
            trial=trial,
            centre=centre,
            directions=directions,
            noise=noise,
        )

    def _keep(self, solutions: list[Solution], basis: kernels.Basis | None) -> None:
        super()._keep(solutions, basis)
        beliefs = [each for each in solutions if isinstance(each, _Belief)]
        self.C_, self.noise_variance_ = np.array([each.trial.variances for each in beliefs]).T
        self.log_evidence_ = np.array([each.trial.posterior.log_evidence for each in beliefs])
        self._belief, self._basis = beliefs[0], basis

    def _check_parameters(self) -> None:
        super()._check_parameters()
        validation.require_positive(noise_variance=self.noise_variance)
        validation.require_among(_TUNED, tune=self.tune)


def _standardised(Z: Floats) -> Floats:
    """Centred rows of mean squared length 1. The noise's overall level is left to `C`."""
    centred = Z - Z.mean(axis=0)
    spread = np.linalg.norm(centred)
    if spread <= 1e-10 * np.linalg.norm(Z):
        return np.zeros((len(Z), 1))
    return kernels.narrowed(centred * (np.sqrt(len(Z)) / spread))

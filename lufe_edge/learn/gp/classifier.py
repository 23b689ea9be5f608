"""GPC+ as an estimator. Its mean has an SVM's shape, so it is scored and deployed as one."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr
from sklearn.utils.metaestimators import available_if

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import kernels, validation
from lufe_edge.learn.gp.evidence import Labelled, PriorFit
from lufe_edge.learn.privileged import Privileged
from lufe_edge.learn.solver import Problem, Solution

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

"""A two-class GPC+ problem, and the prior variances under which its labels are most probable."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from lufe_edge.arrays import Floats
from lufe_edge.learn.gp.propagation import Posterior, propagate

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

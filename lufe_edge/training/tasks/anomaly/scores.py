"""What the search for a detector goes by."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from lufe_edge.arrays import Floats, Ints
from lufe_edge.evaluation.anomaly import AlarmScores, auroc, threshold_for
from lufe_edge.evaluation.intervals import Interval, resampled_interval
from lufe_edge.model.heads.anomaly import SATURATED_SCORE
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.tasks.task import PairedTest

_SATURATES, _FAULT, _FAULT_SATURATES = range(3)  # the columns of a detector's evidence


@dataclass(frozen=True)
class DetectorScores:
    """The AUROC against simulated faults, averaged with that against real ones if there are any.

    Known faults never decide alone, because the next fault may be of another kind.
    """

    predictions: Predictions
    false_alarms: float  # the share that was asked for
    margin: float

    @property
    def n_rows(self) -> int:
        return len(self.predictions)

    @property
    def score(self) -> float:
        return self._score(np.arange(self.n_rows))

    @property
    def interval(self) -> Interval:
        found = resampled_interval(self._score, self.n_rows, self.predictions.groups)
        return found or Interval(0, 1)

    @property
    def threshold(self) -> float:
        """The distance that the share `false_alarms` of these normal rows pass, with the margin.

        Those that saturate raise an alarm anyway. They use up to half of that share, and no more,
        so that they cannot push the threshold out.
        """
        found = self.predictions
        normal = found.answers[found.truth == 0]
        if not len(normal):
            return math.inf
        saturates = found.evidence[found.truth == 0, _SATURATES] > 0
        share = max(self.false_alarms - float(saturates.mean()), self.false_alarms / 2)
        return self.margin * threshold_for(normal if saturates.all() else normal[~saturates], share)

    def simulated_caught(self, threshold: float) -> float | None:
        faults = self.predictions.evidence[self.predictions.truth == 0]
        distances = _as_answered(faults[:, _FAULT], faults[:, _FAULT_SATURATES], threshold)
        return float(np.mean(distances > threshold)) if len(faults) else None

    def at(self, threshold: float) -> AlarmScores:
        found = self.predictions
        distances = _as_answered(found.answers, found.evidence[:, _SATURATES], threshold)
        return AlarmScores(found.truth == 1, distances, threshold, found.groups)

    def _score(self, rows: Ints) -> float:
        found = self.predictions
        normal, anomalous = (rows[found.truth[rows] == truth] for truth in (0, 1))
        faults = found.evidence[normal, _FAULT], found.answers[anomalous]
        areas = [auroc(found.answers[normal], each) for each in faults]
        known = [area for area in areas if not math.isnan(area)]
        return float(np.mean(known)) if known else 0.5


def _as_answered(distances: Floats, saturates: Floats, threshold: float) -> Floats:
    return np.where(saturates, distances.clip(min=SATURATED_SCORE * threshold), distances)


def paired_test(first: Predictions, second: Predictions) -> PairedTest:
    """A sign test of which more often ranks a row's simulated fault above the row."""
    ours, theirs = (each.evidence[:, _FAULT] > each.answers for each in (first, second))
    wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    p_value = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return PairedTest((wins - losses) / len(first), float(p_value))

"""What the search for a detector goes by."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from lufe_edge.arrays import Ints
from lufe_edge.evaluation.anomaly import AlarmScores, auroc, threshold_for
from lufe_edge.evaluation.intervals import Interval, resampled_interval
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.tasks.task import PairedTest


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
        """The distance that the share `false_alarms` of these normal rows pass, with the margin."""
        found = self.predictions
        normal = found.answers[found.truth == 0]
        return self.margin * threshold_for(normal, self.false_alarms) if len(normal) else math.inf

    def simulated_caught(self, threshold: float) -> float | None:
        faults = self.predictions.evidence[self.predictions.truth == 0]
        return float(np.mean(faults > threshold)) if len(faults) else None

    def at(self, threshold: float) -> AlarmScores:
        found = self.predictions
        return AlarmScores(found.truth == 1, found.answers, threshold, found.groups)

    def _score(self, rows: Ints) -> float:
        found = self.predictions
        normal, anomalous = (rows[found.truth[rows] == truth] for truth in (0, 1))
        faults = found.evidence[normal], found.answers[anomalous]
        areas = [auroc(found.answers[normal], each) for each in faults]
        known = [area for area in areas if not math.isnan(area)]
        return float(np.mean(known)) if known else 0.5


def paired_test(first: Predictions, second: Predictions) -> PairedTest:
    """A sign test of which more often ranks a row's simulated fault above the row."""
    ours, theirs = (each.evidence > each.answers for each in (first, second))
    wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    p_value = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return PairedTest((wins - losses) / len(first), float(p_value))

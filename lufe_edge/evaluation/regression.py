"""How well a regressor answered."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.evaluation.intervals import Interval, resampled_interval

_FEWEST_UNITS = 5  # to resample; fewer can agree by chance


def r2(truth: Floats, answers: Floats) -> float:
    """The share of the truth's variance that the answers explain. NaN if it has none."""
    if not np.ptp(truth):
        return math.nan
    return float(1 - np.mean(np.square(answers - truth)) / truth.var())


def width_for(needed: Floats, coverage: float) -> float:
    """The least width that covers this share of new rows, if they are like these.

    `needed` holds the width that each held-out row needed. This is split conformal prediction.
    """
    return float(np.sort(needed)[min(math.ceil((len(needed) + 1) * coverage), len(needed)) - 1])


@dataclass(frozen=True)
class ValueScores:
    """A regressor's answers to rows that it has not seen, beside the true values."""

    truth: Floats
    answers: Floats
    groups: Ints | None = None  # of rows whose errors may go together

    @property
    def n_rows(self) -> int:
        return len(self.truth)

    @property
    def errors(self) -> Floats:
        return self.answers - self.truth

    @property
    def r2(self) -> float:
        return r2(self.truth, self.answers)

    @property
    def mae(self) -> float:
        return float(np.abs(self.errors).mean())

    @property
    def rmse(self) -> float:
        return math.sqrt(np.square(self.errors).mean())

    @property
    def score(self) -> float:
        """R², and 0 where that has no meaning."""
        return 0 if math.isnan(self.r2) else self.r2

    @cached_property
    def interval(self) -> Interval:
        """For `score`. It has no lower end if the rows are too few to tell."""

        def figure(rows: Ints) -> float:
            return r2(self.truth[rows], self.answers[rows])

        units = self.n_rows if self.groups is None else len(np.unique(self.groups))
        found = (
            resampled_interval(figure, self.n_rows, self.groups) if units >= _FEWEST_UNITS else None
        )
        return found or Interval(-math.inf, 1)

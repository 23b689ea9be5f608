"""When an event begins, exactly as the C runtime decides it."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.fields import Part, require
from lufe_edge.model.fronts.window import SAMPLE_LIMIT
from lufe_edge.model.recordings import first_rows

MAX_BASELINE = 64
MAX_REST = 2**16 - 1
MAX_THRESHOLD = 2 * SAMPLE_LIMIT


class Trigger(Part):
    """A sample is active if some channel lies further from its baseline than its threshold.

    The baseline is the mean of the samples just before, so no resting level has to be known.
    """

    thresholds: tuple[int, ...]  # for each channel, in its steps; 0 where it starts no event
    baseline: int = Field(ge=1, le=MAX_BASELINE)  # samples in that mean
    before: int = Field(ge=0)  # samples of the window that precede the first active one
    rest: int = Field(ge=0, le=MAX_REST)  # samples with no activity that must precede an event

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(any(self.thresholds), "no channel can start an event")
        require(all(0 <= t <= MAX_THRESHOLD for t in self.thresholds), "a threshold is too big")
        require(self.before <= self.baseline, "the window begins before the baseline")
        return self

    @property
    def channels(self) -> list[int]:
        return [channel for channel, threshold in enumerate(self.thresholds) if threshold]

    def active(self, samples: Ints, starts: Bools) -> Bools:
        away = departures(samples[:, self.channels], starts, self.baseline)
        return np.asarray((away > np.array(self.thresholds)[self.channels]).any(axis=1))

    def onsets(self, samples: Ints, starts: Bools, window: int) -> Ints:
        """The rows at which an event begins. None does while another's window is filling."""
        rows, firsts = np.flatnonzero(self.active(samples, starts)), first_rows(starts)
        previous = np.append(-1, rows)[:-1]
        onsets: list[int] = []
        for row in rows[(previous < firsts[rows]) | (rows - previous > self.rest)].tolist():
            if not onsets or onsets[-1] < firsts[row] or row - onsets[-1] >= window:
                onsets.append(row)
        return np.array(onsets, np.int64)


def departures(samples: Ints | Floats, starts: Bools, baseline: int) -> Floats:
    """How far each lies from its baseline. A recording's first stands in for those before it."""
    rows, firsts = np.arange(len(samples)), first_rows(starts)
    totals = np.cumsum(samples, axis=0) - samples
    oldest = np.maximum(rows - baseline, firsts)
    sums = totals - totals[oldest] + (baseline - (rows - oldest))[:, None] * samples[firsts]
    return np.asarray(np.abs(baseline * samples - sums) / baseline)

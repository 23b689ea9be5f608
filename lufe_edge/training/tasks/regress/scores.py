"""A regressor's held-out answers, with what its interval is fitted to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.evaluation.regression import ValueScores
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.predictions import Predictions


def evidence(examples: Examples, widths: Floats) -> Floats:
    """For `Predictions`: the fields `widths` and `times` of `RegressorScores`."""
    table = examples.table
    orders = table.timeline, table.row_numbers, np.arange(len(table))
    return np.column_stack([widths, next(each for each in orders if each is not None)])


@dataclass(frozen=True, kw_only=True)
class RegressorScores(ValueScores):
    widths: Floats  # each error, as a multiple of the size that was foretold; NaN with no model
    times: Floats  # which put the rows back in the order that they were logged

    @classmethod
    def of(cls, found: Predictions) -> Self:
        widths, times = found.evidence.T
        return cls(found.truth, found.answers, found.groups, widths=widths, times=times)

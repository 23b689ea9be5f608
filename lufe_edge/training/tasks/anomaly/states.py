"""Which of a table's labels, if it has any, are normal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data import Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import are_anomalies, normal_labels
from lufe_edge.learn.multiclass import class_means

_FEWEST_ROWS = 10  # of a state, for splits to share it out evenly
_MOST_STRATA = 20
_FEW_RECORDINGS = 10
_APART, _COLUMNS_APART = 4, 0.1  # unlike recordings differ by so many spreads, in such a share


@dataclass(frozen=True)
class KnownStates:
    normal: tuple[str, ...]  # as the table spells them
    has_faults: bool
    common: tuple[str, ...]  # that splits should put on both sides

    @classmethod
    def of(cls, table: Table, named: tuple[str, ...]) -> Self:
        """A label is normal only if it is named, says so by itself, or is the only one."""
        normal = normal_labels(table, named)
        if table.labels is None:
            return cls(normal, has_faults=False, common=())
        names, counts = np.unique(table.labels, return_counts=True)
        normal = normal or _only_label(names.tolist(), table.source)
        common = names[counts >= _FEWEST_ROWS].tolist()
        has_faults = bool(are_anomalies(table.labels, normal).any())
        return cls(normal, has_faults, tuple(common) if len(common) <= _MOST_STRATA else ())

    def faults(self, table: Table) -> Bools:
        if table.labels is None:
            return np.zeros(len(table), bool)
        return are_anomalies(table.labels, self.normal or normal_labels(table))

    def strata(self, table: Table) -> Ints:
        if table.labels is None or len(self.common) < 2:
            return _recordings_as_states(table)
        return np.searchsorted(self.common, table.labels).clip(max=len(self.common) - 1)


def _only_label(names: list[str], source: str) -> tuple[str, ...]:
    """Rows with no label count as one more, since those that have one may be the faults."""
    if len(names) > 1:
        raise LufeError(
            f"Nothing says which labels of {source} are normal: {listed(names)}",
            "Name each normal one with --normal, and the others are known faults. If none is a "
            "fault, give --normal all"
            + ". If only the faults are labelled, give --normal ''"
            * ("" in names),
        )
    return tuple(filter(None, names))


def _recordings_as_states(table: Table) -> Ints:
    """One stratum, unless one of a few recordings is like no other.

    That is a way of running that was recorded once, such as one speed of a fan. Held out whole, it
    would lie so far from the rest that the threshold would miss every fault.
    """
    one_stratum = np.zeros(len(table), np.int64)
    if table.recordings is None or not 1 < len(np.unique(table.recordings)) <= _FEW_RECORDINGS:
        return one_stratum
    numbers, values = np.unique(table.recordings, return_inverse=True)[1], table.dense()
    if np.bincount(numbers).min() < _FEWEST_ROWS:
        return one_stratum
    values = np.where(np.isfinite(values), values, 0)
    means = class_means(values, numbers)
    spread = (values - means[numbers]).std(axis=0)
    apart = np.abs(means[:, None] - means) > _APART * spread
    unlike = (apart.mean(axis=2) >= _COLUMNS_APART) | np.eye(len(means), dtype=bool)
    return numbers if unlike.all(axis=1).any() else one_stratum

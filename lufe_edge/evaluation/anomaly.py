"""How well scores, where higher is stranger, tell anomalies from normal rows."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data import Table
from lufe_edge.data.labelling import EVERY_LABEL
from lufe_edge.data.labels import label_key
from lufe_edge.data.words import listed, words_in
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.scores import Interval, share_interval

_NORMAL_WORDS = ("normal", "healthy", "ok", "good")
_NO, _YES = ("false", "0"), ("true", "1")


def normal_labels(table: Table, named: Collection[str] = ()) -> tuple[str, ...]:
    """The table's labels that the user `named`, or else those that say so by themselves."""
    present = [] if table.labels is None else np.unique(table.labels).tolist()
    keys = set(map(label_key, present))
    if EVERY_LABEL in named and EVERY_LABEL not in keys:
        return tuple(filter(None, present))
    if unknown := [name for name in named if label_key(name) not in keys]:
        raise LufeError(
            f"--normal names {listed(unknown)}, but no row of {table.source} has such a label",
            f"Choose among {listed(present)}"
            if present
            else "Name the column of labels 'label', or leave out --normal",
        )
    # In a column called `fault`, 0 is normal, but in one called `healthy`, 1 is.
    *before, last = words_in(table.roles.label or "") or [""]
    is_negated = not {"not", "no", "non"}.isdisjoint(before)
    asks_if_normal = last in (*_NORMAL_WORDS, "pass", "passed") and not is_negated
    wanted = set(map(label_key, named or (*_NORMAL_WORDS, *(_YES if asks_if_normal else _NO))))
    return tuple(name for name in present if label_key(name) in wanted)


def normal_beside(known: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """`known` and the table's labels that say so by themselves, which 0 does not if 1 is known."""
    usual = normal_labels(table)
    if any(map(_is_code, known)):
        usual = tuple(name for name in usual if not _is_code(name))
    return *known, *usual


def _is_code(label: str) -> bool:
    key = label_key(label)
    return isinstance(key, float) or key in ("true", "false")


def are_anomalies(labels: Strings, normal: Collection[str]) -> Bools:
    """A row with no label counts as normal."""
    keys = set(map(label_key, [*normal, "normal", ""]))
    names, places = np.unique(labels, return_inverse=True)
    return np.array([label_key(name) not in keys for name in names.tolist()], bool)[places]


def auroc(normal: Floats, anomalous: Floats) -> float:
    """The chance that an anomaly scores above a normal row. NaN unless there are both."""
    if not (len(normal) and len(anomalous)):
        return math.nan
    ordered = np.sort(normal)
    below, not_above = (ordered.searchsorted(anomalous, side).sum() for side in ("left", "right"))
    return float((below + not_above) / 2 / len(normal) / len(anomalous))


def threshold_for(held_out: Floats, false_alarms: float) -> float:
    """The score that a new normal row passes with at most that chance, if there are rows enough.

    With too few, it goes beyond the highest score seen, as if the scores' tail were exponential.
    """
    ordered, n_places = np.sort(held_out), len(held_out) + 1
    if (rank := math.ceil(n_places * (1 - false_alarms))) < n_places:
        return float(ordered[rank - 1])
    tail = ordered[-max(2, len(ordered) // 4) :]
    return float(ordered[-1] - np.mean(tail - tail[0]) * math.log(n_places * false_alarms))


@dataclass(frozen=True)
class AlarmScores:
    is_anomaly: Bools
    scores: Floats
    threshold: float
    groups: Ints | None = None

    @property
    def alarms(self) -> Bools:
        return self.scores > self.threshold

    @property
    def auroc(self) -> float | None:
        area = auroc(self.scores[~self.is_anomaly], self.scores[self.is_anomaly])
        return None if math.isnan(area) else area

    @property
    def false_alarms(self) -> float | None:
        return self._share(~self.is_anomaly)

    @property
    def caught(self) -> float | None:
        return self._share(self.is_anomaly)

    def interval(self, rows: Bools) -> Interval:
        """For the share of these rows that raise an alarm."""
        return share_interval(self.alarms[rows], None if self.groups is None else self.groups[rows])

    def _share(self, rows: Bools) -> float | None:
        return float(self.alarms[rows].mean()) if rows.any() else None

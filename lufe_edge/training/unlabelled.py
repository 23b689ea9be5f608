"""Rows that were recorded but never labelled, and which of them a training set may learn from.

An unlabelled row may be all but a copy of a row that tests the model, and a student that learnt
the teacher's label for it would pass that test by memory. So each is tied to some labelled rows,
and is used only where those are trained on.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.copies import nearest_in, repeated_in
from lufe_edge.learn.kernels import sample_rows

log = logging.getLogger(__name__)

_MOST_CELLS = 8_000_000
_FAR = 3  # standard deviations, between a column's median in the two sets of rows
_OTHER_SCALE = 5  # times, between its spans in the two
_MOST_FAR = 0.2  # of the columns


_UNTIED = -1


class _Tie(NamedTuple):
    """Rows with the same number belong together."""

    labelled: Ints  # by `Table.serials`
    unlabelled: Ints


@dataclass(frozen=True)
class UnlabelledRows:
    table: Table
    ties: tuple[_Tie, ...]

    @classmethod
    def tied_to(cls, labelled: Table, table: Table) -> Self:
        """Each to its nearest labelled row, and to the group and recording of the same name."""
        ties = [_Tie(np.arange(len(labelled)), nearest_in(table, labelled))]
        for (ours, our_names), (theirs, their_names) in zip(
            _units(labelled), _units(table), strict=True
        ):
            if ours is not None and theirs is not None and our_names and their_names:
                numbers = {our_names[number]: number for number in np.unique(ours)}
                as_ours = np.array([numbers.get(name, _UNTIED) for name in their_names])
                ties.append(_Tie(ours, as_ours[theirs]))
        return cls(table, tuple(ties))

    def beside(self, trained_on: Table) -> Table:
        """Those that may be learnt along with this part of the labelled table."""
        allowed = [
            np.isin(tie.unlabelled, np.append(tie.labelled[trained_on.serials], _UNTIED))
            for tie in self.ties
        ]
        return self.table.take(np.logical_and.reduce(allowed))


def _units(table: Table) -> list[tuple[Ints | None, tuple[str, ...]]]:
    """Each file numbers its groups and recordings afresh, so they are matched by name."""
    return [(table.groups, table.group_names), (table.recordings, table.recording_names)]


def new_rows(
    unlabelled: Table, table: Table, test: Table | None, at_most: int, noun: str
) -> UnlabelledRows:
    """Those that are not labelled already, and that give nothing of `test` away."""
    source, at_most = unlabelled.source, min(at_most, _MOST_CELLS // len(table.names))
    unlabelled = unlabelled.take(sample_rows(len(unlabelled), at_most))
    readable = np.flatnonzero([name not in table.privileged for name in table.names])
    seen = {key for known in filter(None, (table, test)) for key in _keys(known, readable)}
    is_new = np.array([key not in seen for key in _keys(unlabelled, readable)], bool)
    is_new &= np.isfinite(unlabelled.dense(readable)).any(axis=1)
    if test is not None:
        is_new &= ~repeated_in(unlabelled, test) & ~_in_test_groups(unlabelled, table, test)
    if not is_new.any():
        raise LufeError(
            f"Every {noun} of {source} is empty, is in the labelled data already, or is of a group "
            "that only --test has",
            "Give --unlabelled other recordings, or leave it out",
        )
    if n_known := int((~is_new).sum()):
        log.info(
            f"Left out of {source}, as empty, labelled or under test: {counted(n_known, noun)}"
        )
    log.info(f"The teacher labels {counted(int(is_new.sum()), noun)} of {source}")
    return UnlabelledRows.tied_to(table, replace(unlabelled.take(is_new), labels=None))


def warn_if_unlike(names: Sequence[str], ours: Floats, theirs: Floats, source: str) -> None:
    """A teacher labels rows in other units as confidently as any. Both are scaled as ours are."""
    is_far = np.abs(np.median(theirs, axis=0) - np.median(ours, axis=0)) > _FAR
    our_span, their_span = (
        np.ptp(np.percentile(v, (1, 99), axis=0), axis=0) for v in (ours, theirs)
    )
    low, high = np.sort([our_span, their_span], axis=0)
    is_far |= (low > 0) & (high > _OTHER_SCALE * low)
    if is_far.mean() > _MOST_FAR:
        log.warning(
            f"{source} lies far from the labelled data in "
            f"{listed([*compress(names, is_far)], 3)}, so the "
            "teacher's labels may be wrong. Check its units, and that it holds the same classes"
        )


def _in_test_groups(unlabelled: Table, table: Table, test: Table) -> Bools:
    """Such as the people who were kept out of training, to test on."""
    if unlabelled.groups is None or not unlabelled.group_names:
        return np.zeros(len(unlabelled), bool)
    kept_out = set(test.group_names) - set(table.group_names)
    return np.array([name in kept_out for name in unlabelled.group_names])[unlabelled.groups]


def _keys(table: Table, columns: Ints) -> list[int]:
    """A number for each row. The table may be sparse, and too wide to hold whole."""
    parts = np.array_split(np.arange(len(table)), len(table) * len(columns) // _MOST_CELLS + 1)
    return [hash(row.tobytes()) for part in parts for row in table.take(part).dense(columns)]

"""Which unlabelled rows a training set may learn from."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.evaluation.copies import nearest_in

# Which unlabelled rows a training set may learn from.
#
# An unlabelled row may be all but a copy of a row that tests the model, and a student that learnt
# the teacher's label for it would pass that test by memory. So each is tied to some labelled rows,
# and is used only where those are trained on.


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

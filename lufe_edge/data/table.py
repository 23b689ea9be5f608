"""What every reader returns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings


@dataclass(frozen=True)
class Table:
    """Numeric columns, with what is known about each row."""

    source: str  # how messages name the data
    names: tuple[str, ...]
    values: Any  # rows x names, float64, NaN where empty: an ndarray, or a scipy CSR array
    labels: Strings | None = None  # spelt as in the file
    groups: Ints | None = None
    recordings: Ints | None = None  # numbered by a column, by file, or by blank lines
    privileged: frozenset[str] = frozenset()  # names that exist only at training time
    label_column: str | None = None
    recording_column: str | None = None
    group_column: str | None = None
    full_width: tuple[str, ...] = ()  # `names` with the constant and duplicate columns still in
    stretches: Ints | None = None  # rises wherever rows of the source were left out

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def columns(self) -> tuple[str, ...]:
        """What a full-width row holds at prediction time, in order."""
        return tuple(name for name in self.full_width or self.names if name not in self.privileged)

    def where(self, row: int) -> str:
        return f"row {row + 1} of {self.source}"

    def dense(self, columns: Ints | None = None) -> Floats:
        """All columns, or those at the given indices, as an ordinary array."""
        values = self.values if columns is None else self.values[:, columns]
        return np.asarray(values if isinstance(values, np.ndarray) else values.toarray())

    def take(self, rows: Ints | Bools) -> Self:
        """The same columns, with only these rows."""
        taken = {name: column[rows] for name, column in self._per_row().items()}
        return replace(self, values=self.values[rows], **taken)

    def keeping(self, kept: Bools) -> Self:
        """Only these rows, remembering that those either side of a gap are not neighbours."""
        return replace(self, stretches=np.cumsum(~kept, dtype=np.int64)).take(kept)

    def starts(self) -> Bools:
        """The rows that no window may reach back across: a new recording, group or label, a gap."""
        starts: Bools = np.arange(len(self)) == 0
        for column in self._per_row().values():
            starts[1:] |= column[1:] != column[:-1]
        return starts

    def _per_row(self) -> dict[str, Any]:
        names = "labels", "groups", "recordings", "stretches"
        return {name: column for name in names if (column := getattr(self, name)) is not None}

"""The columns by which rows are compared with one another."""

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table

_MOST_COLUMNS = 1024
_MOST_CELLS = 20_000_000


def telling_columns(table: Table) -> Ints:
    """Those that a model may read. Of too many, the ones that are least often zero."""
    columns = np.flatnonzero([name not in table.privileged for name in table.names])
    most = min(_MOST_COLUMNS, max(8, _MOST_CELLS // len(table)))
    if len(columns) <= most:
        return columns
    filled = np.ravel((table.values != 0).sum(axis=0))[columns]
    return np.sort(columns[np.argsort(-filled, kind="stable")[:most]])

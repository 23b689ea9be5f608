"""Where recordings begin and end, from the marks at their starts."""

import numpy as np

from lufe_edge.arrays import Bools, Ints


def first_rows(starts: Bools) -> Ints:
    """For each row, the first of its recording."""
    return np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))


def final_rows(starts: Bools) -> Ints:
    """For each row, the last of its recording."""
    return len(starts) - 1 - first_rows(np.roll(starts, -1)[::-1])[::-1]


def rows_around(rows: Ints, starts: Bools, offsets: Ints) -> Ints:
    """Rows x offsets. A recording's first and last rows stand in for any that lie beyond it."""
    wanted = rows[:, None] + offsets
    return np.asarray(wanted.clip(first_rows(starts)[rows, None], final_rows(starts)[rows, None]))

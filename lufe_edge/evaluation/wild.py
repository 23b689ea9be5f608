"""Wild values, such as error codes: the few that stand far from all the rest of a column."""

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints

MOST_SHARE = 0.05  # of a column, at each end
_FEWEST_ROWS = 12
GAP = 3  # times the range of the other values
_TYPICAL_SHARE = 0.25  # of a stratum's rows; so many far values are what that stratum is like


def tame_range(values: Floats, strata: Ints) -> tuple[Floats, Floats]:
    """Each column's least and greatest value, but for a few that stand far from all the rest."""
    ordered = np.sort(values, axis=0)
    if len(values) < _FEWEST_ROWS:
        return ordered[0], ordered[-1]
    return -_tame_top(-values, -ordered[::-1], strata), _tame_top(values, ordered, strata)


def _tame_top(values: Floats, ordered: Floats, strata: Ints) -> Floats:
    most = max(2, int(MOST_SHARE * len(values)))
    below, above = ordered[-most - 1 : -1], ordered[-most:]
    ranges = below - ordered[most]
    is_gap = (above - below > GAP * ranges) & (ranges > 0)
    top = ordered[-1].copy()
    for column in np.flatnonzero(is_gap.any(axis=0)):
        for edge in below[is_gap[:, column], column]:
            if not is_typical(values[:, column] > edge, strata):
                top[column] = edge
                break
    return np.asarray(top)


def is_typical(rows: Bools, strata: Ints) -> bool:
    """Whether these rows show what one stratum is like, and are not scattered over them all."""
    sizes = np.bincount(strata)
    among = np.bincount(strata[rows], minlength=len(sizes))
    return bool((among > _TYPICAL_SHARE * sizes).any() and among.max() > among.sum() / 2)


def wild_rows(values: Floats, strata: Ints) -> Bools:
    """Those with such a value in any column."""
    low, high = tame_range(values, strata)
    return np.asarray(((values < low) | (values > high)).any(axis=1))

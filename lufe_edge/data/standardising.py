"""Putting columns on one scale, so that rows can be compared."""

import numpy as np

from lufe_edge.arrays import Floats


def standardised(values: Floats) -> Floats:
    """A constant column is only centred."""
    spread = values.std(axis=0)
    return np.asarray((values - values.mean(axis=0)) / np.where(spread > 0, spread, 1))

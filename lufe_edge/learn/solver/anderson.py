"""Anderson acceleration: a fixed-point iteration that extrapolates from its last few steps."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg.lapack import dposv

from lufe_edge.arrays import Floats

_MEMORY = 20
_RELAXATION = 1.6
_SETBACK = 4.0  # an extrapolation may raise the squared residual to this many times its least


def accelerated(
    residual: Callable[[Floats], Floats], point: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Points that approach residual(point) = 0, each with its residual, without end.

    Adding the residual must never lengthen it, since that is the step to fall back on.
    """
    moves, changes = np.zeros((2, _MEMORY, len(point)))
    products = np.zeros((_MEMORY, _MEMORY))
    current, steps = residual(point), 0
    least = np.inf
    while True:
        yield point, current
        least = min(least, float(current @ current))
        step = plain = _RELAXATION * current
        if known := min(steps, _MEMORY):
            system = products[:known, :known]
            system = system + 1e-8 * np.trace(system) * np.eye(known)
            _, mix, singular = dposv(system, changes[:known] @ current)
            step = plain if singular else plain - mix @ moves[:known]
        following = residual(point + step)
        if step is not plain and following @ following > _SETBACK * least:
            step, following = plain, residual(point + plain)
        slot = steps % _MEMORY
        changes[slot] = following - current
        moves[slot] = step + _RELAXATION * changes[slot]
        products[slot] = products[:, slot] = changes @ changes[slot]
        point, current, steps = point + step, following, steps + 1

"""An RBF kernel on fixed rows, with the gradients by which its centres and widths are learnt."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Floats

RIDGE = 1 / 30
"""Added to the kernel's diagonal in the penalty. It stops large weights that cancel, which would
not survive rounding."""

_NEGLIGIBLE = -30  # exp of anything lower is slow, and changes nothing


@dataclass(frozen=True)
class Placed:
    """The kernel `exp(-sum(gammas * (row - place)**2))` for some places and widths."""

    gammas: Floats
    places: Floats
    values: NDArray[np.float32]  # centres x rows
    penalty: Floats  # w @ penalty @ w is a score's norm in the kernel's own space, over C


class MovingKernel:
    def __init__(self, X: Floats, C: float) -> None:
        # Every squared distance is one product with these, once `at` has filled in each row's
        # weighted length. Single precision doubles the speed.
        self._powers = np.vstack([X.T, np.ones((2, len(X)))]).astype(np.float32)
        self._squares = np.square(self._powers[:-2])
        self._C = C

    def at(self, gammas: Floats, places: Floats) -> Placed:
        count, k = places.shape
        pulls = places * gammas
        lengths = (pulls * places).sum(axis=1)
        self._powers[k] = gammas.astype(np.float32) @ self._squares
        terms = np.empty((count, k + 2), np.float32)
        terms[:, :k], terms[:, k], terms[:, -1] = 2 * pulls, -1, -lengths
        values = terms @ self._powers
        np.exp(np.maximum(values, _NEGLIGIBLE, out=values), out=values)
        among = np.exp(np.maximum(2 * pulls @ places.T - lengths - lengths[:, None], _NEGLIGIBLE))
        among.flat[:: count + 1] += RIDGE
        return Placed(gammas, places, values, among / self._C)

    def gradient(
        self, kernel: Placed, weights: Floats, errors: NDArray[Any]
    ) -> tuple[Floats, Floats]:
        """Of a loss plus half the penalty, by the log of each gamma and by each place.

        `weights` is scores x centres, and `errors` the loss's gradient by the scores of each row.
        """
        gammas, places = kernel.gammas, kernel.places
        count, k = places.shape
        shares = weights.astype(np.float32).T @ errors
        shares *= kernel.values
        moments = (shares @ self._powers.T).astype(float)
        first, mass = moments[:, :k], moments[:, -1:]
        second = self._squares @ (np.ones(count, np.float32) @ shares)
        by_place = 2 * gammas * (first - mass * places)
        by_width = -gammas * (second + (places * (mass * places - 2 * first)).sum(axis=0))
        pairs = weights.T @ weights * kernel.penalty
        apart = pairs.sum(axis=1)[:, None] * places - pairs @ places
        return by_width - gammas * (apart * places).sum(axis=0), by_place - 2 * gammas * apart

"""Ridge regression for any penalty from one decomposition, with each row's leave-one-out error."""

import numpy as np

from lufe_edge.arrays import Floats


class RidgePath:
    def __init__(self, X: Floats) -> None:
        """The columns of X must be centred."""
        strengths, self._axes = np.linalg.eigh(X.T @ X)
        self._strengths, self._turned = strengths.clip(min=0), X @ self._axes

    def plane(self, targets: Floats, C: float) -> tuple[Floats, float]:
        """The weights and the bias."""
        return self._axes @ self._turned_weights(targets, C), float(targets.mean())

    def left_out_errors(self, targets: Floats, C: float) -> Floats:
        """The error that each row would have, had it been left out."""
        fitted = self._turned @ self._turned_weights(targets, C) + targets.mean()
        return np.asarray((fitted - targets) / self.own_share(C))

    def own_share(self, C: float) -> Floats:
        """How much of each row's error is left once the fit has been drawn towards it."""
        leverage = np.square(self._turned) @ (1 / (self._strengths + 1 / C))
        return np.asarray((1 - leverage - 1 / len(leverage)).clip(min=0.01))

    def _turned_weights(self, targets: Floats, C: float) -> Floats:
        return np.asarray(targets @ self._turned / (self._strengths + 1 / C))

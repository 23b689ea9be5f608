"""What a model's weights multiply, in the form that a linear learner should be given."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from lufe_edge.arrays import Floats
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.fitting.moving_kernel import RIDGE


@dataclass(frozen=True)
class WhitenedBasis:
    """Centred, and turned so that a linear learner's penalty is the kernel's own norm."""

    X: Floats
    root: Floats
    mean: Floats

    @classmethod
    def of(cls, basis: Floats, centres: Floats | None) -> Self:
        """`basis` holds each row's kernel value at each of `centres`, then any scaled inputs."""
        root = np.eye(basis.shape[1])
        if centres is not None:
            among = np.exp(-squared_distances(centres, centres).clip(min=0))
            kernel = np.s_[: len(centres), : len(centres)]
            root[kernel] = cholesky(among + RIDGE * root[kernel], lower=True)
        whitened = solve_triangular(root, basis.T, lower=True).T
        mean = whitened.mean(axis=0)
        return cls(whitened - mean, root, mean)

    def restore(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        """Weights and biases that were learnt on `X`, as they apply to the basis itself."""
        restored = solve_triangular(self.root, weights.T, lower=True, trans="T").T
        return restored, biases - weights @ self.mean

"""Stand-ins that have the form of privileged features, or their regularising effect, only."""

import numpy as np

from lufe_edge.arrays import Floats, Ints

_SEPARABLE_SPREAD = 0.4  # both as in Serra-Toro et al. 2014
_NOISE_SHARE_OF_RANGE = 0.05


def shuffled(Z: Floats, random: np.random.Generator) -> Floats:
    """Every row gets another row's values."""
    order = random.permutation(len(Z))
    others = np.empty_like(order)
    others[order] = np.roll(order, 1)
    return Z[others]


def separable(labels: Ints | Floats, width: int, random: np.random.Generator) -> Floats:
    """Uniform noise around the class's number or the target, so that each column gives it away."""
    noise = random.uniform(-_SEPARABLE_SPREAD, _SEPARABLE_SPREAD, (len(labels), width))
    return noise + labels[:, None] + 1


def with_noisy_copies(X: Floats, copies: int, random: np.random.Generator) -> Floats:
    """X, followed by copies of it under Gaussian noise."""
    spread = _NOISE_SHARE_OF_RANGE * np.ptp(X, axis=0)
    return np.vstack([X, *(random.normal(X, spread) for _ in range(copies))])

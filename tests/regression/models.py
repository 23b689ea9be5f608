"""Made-up regressors, for tests that need no training."""

import numpy as np

from lufe_edge.model import FloatLinear
from lufe_edge.model.scorers.rbf_linear import FloatRbfLinear
from lufe_edge.training.quantise import quantise
from lufe_edge.training.tasks.target import TargetScale


def as_regressor(model, *, decimals=2, knee_bits=0, interval=True, seed=0):
    """With this model's front, scaling and centres. Its values have either sign."""
    rng, twin = np.random.default_rng(seed), model.floating.scorer
    places = {"centres": twin.centres} if twin.kind == "rbf" else {}
    n_terms = twin.n_inputs + len(places.get("centres", ()))
    weights = rng.normal(size=(2, n_terms)) / np.sqrt(n_terms) * [[1], [0.2]]
    scorer = (FloatRbfLinear if places else FloatLinear)(
        **places, weights=weights[: 1 + interval], biases=[0.1, 0.3][: 1 + interval]
    )
    floating = model.floating.replace(scorer=scorer)
    integer = quantise(floating, model.bits)
    scale = TargetScale(decimals, knee_bits, 500, 3000, -np.inf, 9000, 3000 / 10**decimals)
    return model.replace(
        conversion=integer.conversion,
        scorer=integer.scorer,
        head=scale.head(integer.scorer.unit, 0.1 if interval else None, 2),
        floating=floating,
    )


def varied_regressor(model, rng):
    """For checking cost bounds. Half take the head's slowest path: a tiny value, or a huge one."""
    curved, decimals = rng.integers(2), int(rng.integers(-3, 9))
    model = as_regressor(
        model, decimals=decimals, knee_bits=11 * curved, interval=rng.uniform() < 0.8
    )
    if rng.integers(2):
        return model
    tiny, huge = (
        {"lowest": -2, "highest": -1},
        {"lowest": (21 << 11) - 2, "highest": (21 << 11) - 1},
    )
    limits = huge if curved and rng.integers(2) else tiny
    return model.replace(head=model.head.replace(**limits, shift=int(rng.integers(32))))

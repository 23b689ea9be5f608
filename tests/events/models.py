"""Made-up event models, and streams of bursts for them."""

import numpy as np

from lufe_edge.model import Events
from lufe_edge.model.fronts.events import Trigger
from tests.models import model_on
from tests.window.signals import feature, signal_of, varied_signal

FEATURES = [
    feature("mean"),
    feature("slope", (1,), part=(0, 8)),
    feature("max", (0, 1, 2)),
    feature("corr", (0,), (2,), lag=3),
    feature("power", bins=(16, 2, 3)),
]


def triggered(signal, **trigger) -> Events:
    usual = {"thresholds": (1024,) * len(signal.channels), "baseline": 8, "before": 3, "rest": 6}
    more = {"kind": "events", "hop": signal.window, "trigger": Trigger(**usual | trigger)}
    return Events(**dict(signal) | more)


def event_model(gaps=(2, 2, 2), **trigger):
    """A movement of 1 on the first or the last channel starts an event of 20 samples."""
    signal = signal_of(FEATURES, 20, 20, exponent=10, longest_gaps=gaps)
    front = triggered(signal, **{"thresholds": (1024, 0, 1024)} | trigger)
    return model_on(signal).replace(front=front)


def varied_event_model(rng, **shape):
    signal = varied_signal(rng)
    baseline = rng.choice([4, 8, 16, 32]).item()
    front = triggered(signal, baseline=baseline, before=rng.integers(baseline).item())
    return model_on(signal, **shape).replace(front=front)


def bursts(n, seed=0, wild=0.01):
    """Samples and starts: bursts and rests of any length, with some readings absent or huge."""
    rng = np.random.default_rng(seed)
    sizes = np.repeat(np.resize([0.05, 1.5], n), rng.integers(1, 45, n))[:n]
    values = rng.normal(size=(n, 3)) * sizes[:, None] + [0, 1, -2]
    odd = rng.uniform(size=values.shape) < wild
    values[odd] = rng.choice([np.nan, np.inf, -np.inf, -50], odd.sum())
    values[np.arange(n) % 97 < 4 * bool(wild), 1] = np.nan
    return values, rng.uniform(size=n) < 0.008

"""Models of every kind and of many sizes, for checking the bounds."""

import numpy as np

from lufe_edge.model.conversion import MAX_OFFSET
from lufe_edge.model.scorers.rbf import MAX_RATE
from tests.adapt.models import adaptable, with_everything_learnt
from tests.anomaly.models import as_detector, with_guard
from tests.events.models import varied_event_model
from tests.models import model_on, random_model
from tests.regression.models import varied_regressor
from tests.sound.models import varied_sound_model
from tests.window.signals import varied_signal


def some(rng, most):
    """From 2 to `most`, with small numbers as likely as large ones."""
    return int(np.exp(rng.uniform(0.7, np.log(most + 1))))


def _classifier(rng):
    return {
        "seed": int(rng.integers(2**31)),
        "n_classes": some(rng, 12),
        "bits": (8, 16)[rng.integers(2)],
        "decision": ("largest", "votes")[rng.integers(2)],
        "curved": bool(rng.integers(2)),
    }


def _rising(model):
    """Each score beats the one before, so the head takes its slowest path."""
    scorer = model.scorer
    biases = np.arange(1, scorer.n_scores + 1)
    return model.replace(scorer=scorer.replace(weights=0 * scorer.weights, biases=biases))


def _varied_linear(rng):
    model = random_model(k=some(rng, 96) - int(rng.integers(2)), **_classifier(rng))
    return _rising(model) if rng.integers(2) else model


def _varied_rbf(rng):
    model = random_model(k=some(rng, 96), centres=some(rng, 64), **_classifier(rng))
    # A narrower kernel has more bytes to multiply. Centres that coincide are all slow at once.
    kernel = model.scorer.kernel
    kernel = kernel.replace(rate=min(MAX_RATE, kernel.rate * some(rng, 1000)))
    if rng.integers(2):
        model, kernel = _rising(model), kernel.replace(centres=0 * kernel.centres)
    return model.replace(scorer=model.scorer.replace(kernel=kernel))


def _varied_window(rng):
    centres = some(rng, 64) * int(rng.integers(2))
    return model_on(varied_signal(rng), centres=centres, **_classifier(rng))


def _table_or_window(rng):
    if rng.uniform() < 0.25:
        return _varied_window(rng)
    centres = some(rng, 32) * int(rng.integers(2))
    return random_model(k=some(rng, 64), centres=centres, **_classifier(rng))


def _widening(scorer):
    """Each centre is nearer than the one before, and each difference wider: the slowest path."""
    n_centres, n_inputs = scorer.centres.shape
    centres = np.add.outer(np.arange(n_centres, 0, -1), np.arange(n_inputs))
    return scorer.replace(scale=0 * scorer.scale, centres=centres)


def _varied_anomaly(rng):
    model = as_detector(_table_or_window(rng), centres=some(rng, 33) - 1)
    return model.replace(scorer=_widening(model.scorer)) if rng.integers(2) else model


def _varied_guard(rng):
    model = with_guard(_table_or_window(rng), centres=some(rng, 17) - 1)
    if rng.integers(2):
        return model
    inputs = model.guard.inputs.replace(scorer=_widening(model.guard.inputs.scorer), threshold=1)
    return _rising(model).replace(guard=model.guard.replace(inputs=inputs))


def _varied_adapter(rng):
    model = VARIED[rng.choice(["linear", "rbf", "guard", "anomaly", "regressor"])](rng)
    if model.head.task == "regress" and rng.integers(2):
        model = with_guard(model)
    return with_everything_learnt(adaptable(model, some(rng, 16), some(rng, 8)))


def _varied_updatable(rng):
    kinds = [kind for kind in VARIED if kind != "updatable"]
    return VARIED[rng.choice(kinds)](rng).replace(updatable=True)


VARIED = {
    "linear": _varied_linear,
    "rbf": _varied_rbf,
    "window": _varied_window,
    "events": lambda rng: varied_event_model(rng, **_classifier(rng)),
    "sound": lambda rng: varied_sound_model(rng, **_classifier(rng)),
    "anomaly": _varied_anomaly,
    "regressor": lambda rng: varied_regressor(_table_or_window(rng), rng),
    "guard": _varied_guard,
    "adapter": _varied_adapter,
    "updatable": _varied_updatable,
}
"""Each makes a model from a random generator. A new kind of part adds one that uses it."""


def varied_model(kind, seed):
    rng = np.random.default_rng(seed)
    model = VARIED[kind](rng)
    if rng.uniform() < 0.25:  # one input far from zero, which slows all of them on AVR
        offset = np.append(MAX_OFFSET, model.conversion.offset[1:])
        return model.replace(conversion=model.conversion.replace(offset=offset))
    return model

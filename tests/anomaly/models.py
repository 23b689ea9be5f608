"""Made-up anomaly detectors and guards, for tests that need no training."""

import numpy as np

from lufe_edge.model.conversion import Scaling, compand
from lufe_edge.model.guard import PLACE_BITS, ChannelDetector, Guard, NoveltyDetector
from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.model.scorers.base import largest
from lufe_edge.model.scorers.nearest import FloatNearest
from lufe_edge.training.quantise import linear_conversion, quantise, round_centres
from tests.models import random_rows
from tests.sound.models import awkward


def as_detector(model, centres=5, seed=0):
    """With this model's front and scaling. It raises an alarm for about half of ordinary rows."""
    features = _ordinary_features(model, seed)
    scaled = model.floating.scaling.apply(features.values)
    floating = model.floating.replace(scorer=FloatNearest(centres=_some(scaled, centres, seed)))
    integer = quantise(floating, model.bits)
    return model.replace(
        conversion=integer.conversion,
        scorer=integer.scorer,
        head=AnomalyHead(threshold=_median_distance(integer.scores(features.values))),
        floating=floating,
    )


def with_guard(model, centres=4, seed=0):
    """Each of its detectors flags about half of ordinary rows."""
    front = model.front.watching()
    features = _ordinary_features(model.replace(front=front), seed)

    def outline(inputs):
        weights = 1 / (inputs.std(axis=0) + 1)
        scorer = round_centres(_some(inputs, centres, seed), weights, model.bits, PLACE_BITS)
        return {"scorer": scorer, "threshold": _median_distance(scorer.scores(inputs))}

    channels = None
    if front.n_watched:
        conversion = _watch_conversion(features.watched, model.bits)
        watched, _ = conversion.from_integers(features.watched)
        channels = ChannelDetector(conversion=conversion, **outline(watched))
    guard = Guard(inputs=NoveltyDetector(**outline(features.inputs)), channels=channels)
    return model.replace(front=front, guard=guard)


def _watch_conversion(watched, bits):
    """Levels are straight and spreads are curved, as in a trained guard."""
    knee = np.resize([0.0, 16.0], watched.shape[1])
    seen = compand(watched.astype(float), knee)
    reach = np.where(knee > 0, 4, 4 * seen.std(axis=0) + 1)
    scaling = Scaling(
        fill=0 * knee, knee=knee, centre=seen.mean(axis=0), reach=reach, scale=1 / reach
    )
    return linear_conversion(scaling, largest(bits))


def _ordinary_features(model, seed):
    rows = random_rows(model, 30 * getattr(model.front, "window", 5), seed)
    if model.front.kind == "sound":
        rows = awkward(model.front.hertz)[0]
    return model.front.extract(rows, np.zeros(len(rows), bool), model.conversion)


def _some(rows, count, seed):
    rng = np.random.default_rng(seed)
    return rng.choice(rows, count) * rng.uniform(0.8, 1, (count, 1))


def _median_distance(scores):
    return int(np.median(scores[:, 0])) + 1

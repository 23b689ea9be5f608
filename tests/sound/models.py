"""Made-up sounds, and models that need no training."""

import numpy as np
from scipy.signal import chirp

from lufe_edge.model import Sound
from lufe_edge.model.fronts.bands import Bands
from lufe_edge.model.fronts.sound import feature_names
from lufe_edge.training.quantise import quantise
from tests.models import random_model

GLIDES = {"up": (400, 1500), "down": (1500, 400), "high": (2400, 2600), "other": (700, 750)}


def glide(name, seconds=0.4, rate=8000, pitch=1.0):
    """A whistle of height 1, which swells and fades."""
    times = np.arange(round(seconds * rate)) / rate
    low, high = pitch * np.array(GLIDES[name])
    return chirp(times, low, seconds, high) * np.sin(np.pi * times / seconds) ** 0.5


def in_a_row(sounds, rate=8000, gap=0.5, noise=30, seed=0):
    """With a gap before, between and after them, and hiss throughout."""
    rest = np.zeros(round(gap * rate))
    samples = np.concatenate([rest, *(part for sound in sounds for part in (sound, rest))])
    hiss = np.random.default_rng(seed).normal(0, noise, len(samples))
    return np.rint(samples + hiss).clip(-32768, 32767)


def awkward(rate=8000):
    """Samples and starts that take every path: six sounds, and three that get no answer."""
    rng = np.random.default_rng(0)

    def hiss(seconds, size):
        return rng.normal(0, size, round(seconds * rate))

    sounds = [
        3000 * glide("up", 0.3, rate),
        np.append(20000 * glide("high", 0.1, rate), 1100 * glide("high", 0.4, rate)),  # rings on
        hiss(0.02, 150),  # too slight
        np.concatenate([hiss(0.2, 200), 30000 * glide("high", 0.2, rate)]),  # begins twice
        40000 * np.sign(glide("down", 1.15, rate)),  # clipped, and more than the slots hold
        hiss(0.1, 300),  # within the echo
        hiss(2.2, 4000) * np.linspace(1, 2, round(2.2 * rate)),  # halved twice
        hiss(2.9, 9000),  # a change in the room
    ]
    first = in_a_row(sounds, rate, gap=0.38)
    second = in_a_row([hiss(0.01, 20000)], rate, gap=0.38, noise=0) + 0.5
    second[-99:-93] = np.nan, np.inf, -np.inf, 1e9, 0.49, -1e-30
    values = np.concatenate([first, second])
    return values[:, None], np.arange(len(values)) == len(first)


def sound_model(rate=8000, features=None, seed=0, **shape):
    """With every feature by default. At 16 bits, an input moves if its feature moves by one."""
    features = features or feature_names(Bands(rate))
    front = Sound(hertz=rate, features=features, least_rise=500)
    model = random_model(seed, k=len(features), **shape | {"curved": False})
    reach = np.where(np.array(front.places) == 0, 200_000.0, 30_000.0)
    scaling = model.floating.scaling
    scaling = scaling.replace(
        fill=0 * reach, centre=0 * reach, reach=reach, scale=scaling.scale * scaling.reach / reach
    )
    floating = model.floating.replace(scaling=scaling)
    integer = quantise(floating, model.bits)
    return model.replace(
        front=front,
        columns=("sound",),
        features=features,
        floating=floating,
        conversion=integer.conversion,
        scorer=integer.scorer,
    )


def varied_sound_model(rng, **shape):
    rate = (8000, 16000)[rng.integers(2)]
    features = rng.permutation(feature_names(Bands(rate)))[: rng.integers(1, 80)].tolist()
    return sound_model(rate, tuple(features), centres=rng.choice([0, 40]).item(), **shape)

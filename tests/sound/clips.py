"""Folders of made-up sounds, saved as people save them."""

import numpy as np
from scipy.io import wavfile

from tests.sound.models import glide


def save_wav(path, samples, rate=8000):
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path, rate, np.rint(samples).astype(np.int16))
    return path


def take(name, rng, rate=8000):
    """At any speed and loudness: trimmed, or somewhere in a second of hiss."""
    sound = rng.uniform(1000, 9000) * glide(
        name, rng.uniform(0.25, 0.45), rate, rng.uniform(0.9, 1.1)
    )
    if rng.integers(2):
        return sound
    clip, start = rng.normal(0, 20, rate), rng.integers(rate - len(sound))
    clip[start : start + len(sound)] += sound
    return clip


def save_takes(folder, names=("up", "down", "other"), count=12, seed=0, rates=(8000,)):
    rng = np.random.default_rng(seed)
    for name in names:
        for number in range(count):
            rate = rates[number % len(rates)]
            save_wav(folder / name / f"{number}.wav", take(name, rng, rate), rate)
    return folder

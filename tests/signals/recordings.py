"""Invented signals, and the quickest way to train on them."""

import numpy as np
import pandas as pd

import lufe_edge
from lufe_edge.data import from_arrays
from lufe_edge.training.options import Options
from lufe_edge.training.sources.base import Needs
from lufe_edge.training.sources.choice import featured

QUICK = {"effort": "quick", "kernel": "linear", "learner": "softmax"}


def recordings(count=8, length=120, seed=0):
    """acc_y shakes at a rate that tells the class, and lab reads the class outright."""
    rng = np.random.default_rng(seed)
    parts = []
    for number, (label, period) in enumerate([("slow", 32), ("brisk", 8), ("fast", 3)] * count):
        noise = rng.normal(scale=0.3, size=(length, 5))
        part = pd.DataFrame(noise, columns=["acc_x", "acc_y", "acc_z", "light", "lab"])
        part["acc_y"] += np.sin(2 * np.pi * np.arange(length) / period + rng.uniform(0, 6))
        part["lab"] += period / 10
        parts.append(part.assign(take=f"r{number}", label=label))
    return pd.concat(parts, ignore_index=True)


def takes(makers, count, seed=0):
    """Each maker turns a random generator into one recording's columns."""
    rng = np.random.default_rng(seed)
    parts = [
        pd.DataFrame(make(rng)).assign(take=f"{label}{number}", label=label)
        for number in range(count)
        for label, make in makers.items()
    ]
    return pd.concat(parts, ignore_index=True)


def trained(frame, test=None, **flags):
    """A test table spares the search of each fold."""
    test = frame if test is None else test
    return lufe_edge.train(frame, "label", recordings="take", test=test, **QUICK | flags)


def windows_of(frame, window, hop, *, no_copies=True, **roles):
    samples = from_arrays(frame, "label", **{"recordings": "take"} | roles)
    return samples, featured(samples, Options(window=window, hop=hop), Needs(copies=not no_copies))

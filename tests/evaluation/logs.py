"""Invented logs with a known truth."""

import numpy as np
from scipy.signal import lfilter

from lufe_edge.data import Table


def table(values, classes, **fields):
    names = tuple(f"x{place}" for place in range(values.shape[1]))
    return Table("log", names, values, np.array(list("abcdefgh"))[classes], **fields)


def wander(random, rows, columns, memory=0.995):
    """Slow noise with a variance of 1."""
    steps = random.normal(size=(rows, columns)) * np.sqrt(1 - memory**2)
    steps[0] = random.normal(size=columns)
    return lfilter([1], [1, -memory], steps, axis=0)


def drifting(random, rows=1000, run=100):
    return table(wander(random, rows, 8), np.arange(rows) // run % 2)


def repeated(random, originals=60, times=5, jitter=0.0):
    which = random.permutation(originals * times) % originals
    values = random.normal(size=(originals, 16))[which]
    return table(values + jitter * random.normal(size=values.shape), which % 2), which


def independent(random, rows=300, columns=4, apart=1.5):
    classes = random.permutation(rows) % 2
    values = random.normal(size=(rows, columns))
    values[:, 0] += apart * classes
    return table(values, classes)

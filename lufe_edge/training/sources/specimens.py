"""A few training windows of each kind, for a person to look at."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lufe_edge.arrays import Floats, Ints, Strings
from lufe_edge.data import Table
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.model import Model, Signal

_MOST_OF_A_KIND, _MOST_KINDS = 40, 10
_BANDS = 3  # of a continuous target


@dataclass(frozen=True)
class Specimens:
    kinds: Strings  # each one's label, or the range that its target lies in
    n_kinds: int  # in the data, which may have more than are here
    readings: Floats  # windows x samples x the model's channels, in their own units
    samples: Ints  # the same, as the device holds them
    features: Floats  # windows x the model's features, as its scorer takes them

    @classmethod
    def of(cls, model: Model, samples: Table, windows: Table) -> Self:
        front = model.front
        assert isinstance(front, Signal)
        assert windows.ends is not None
        kinds = _kinds(windows)
        names, counts = np.unique(kinds, return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_KINDS])
        alike = (np.flatnonzero(kinds == name) for name in names[commonest])
        rows = np.concatenate([each[sample_rows(len(each), _MOST_OF_A_KIND)] for each in alike])
        readings = samples.dense(np.array([samples.names.index(name) for name in model.inputs]))
        members = windows.ends[rows, None] + np.arange(1 - front.window, 1)
        held = front.samples(readings, samples.starts())[0]
        features = front.computed_at(held, windows.ends[rows])[:, : len(front.features)]
        return cls(
            kinds[rows],
            len(names),
            readings[members],
            held[members],
            model.floating.scaling.apply(features.astype(np.float64)),
        )


@dataclass(frozen=True)
class Spectrograms:
    """The mean picture of each kind of sound."""

    kinds: Strings
    means: Floats  # kinds x parts x bands

    @classmethod
    def of(cls, sounds: Table, pictures: list[Ints]) -> Self:
        kinds, cells = _kinds(sounds), np.array(pictures)
        names = np.unique(kinds)
        return cls(names, np.array([cells[kinds == name].mean(axis=0) for name in names]))


def _kinds(windows: Table) -> Strings:
    if windows.labels is not None:
        return windows.labels
    if windows.targets is None:
        return np.full(len(windows), "training data")
    edges = np.quantile(windows.targets, np.linspace(0, 1, _BANDS + 1))
    names = np.array([f"{edges[band]:.3g} to {edges[band + 1]:.3g}" for band in range(_BANDS)])
    return np.asarray(names[np.searchsorted(edges[1:-1], windows.targets)])

"""Kernels in training: what a bank offers, and where their thresholds come from."""

from dataclasses import replace

import numpy as np
import pytest

import lufe_edge
from lufe_edge.data import from_arrays
from lufe_edge.model.fronts.kernels import Taps
from lufe_edge.report.html.signals import signal_pictures
from lufe_edge.training.sources.kernels import COUNT, kernels
from tests.signals.recordings import takes, trained
from tests.training.tables import prepared
from tests.window.signals import signal_of

SHAPES = {"dip": [1, 1, -2, 1, 1, 0, 0], "steps": [1, 1, 1, 0, 1, -2, 0]}


def somewhere(shape):
    """The same samples in another order, at any place, so only a shape tells the class."""

    def make(rng):
        x, at = rng.normal(0, 0.25, 96), rng.integers(8, 64)
        x[at : at + 21] += np.repeat(shape, 3)
        return {"x": x}

    return make


def shapes(count, seed=0):
    return takes({name: somewhere(shape) for name, shape in SHAPES.items()}, count, seed)


@pytest.mark.parametrize(
    ("window", "hop"), [(9, 4), (30, 30), (202, 101), (500, 1), (500, 7), (4096, 2048)]
)
def test_kernels_suit_any_hop_and_reach_far_where_it_allows(window, hop):
    found = list(kernels([(0,)], window, hop, 40, seed=0))
    signal_of(found, window, hop)  # which checks each against both
    longest = max(8 * each.kernel.spacing.samples + 1 for each in found)
    assert longest > min(window / 2, 64 * hop)


def test_thresholds_come_from_a_folds_own_rows_and_serve_the_others():
    samples = from_arrays(shapes(12), "label", recordings="take")
    ready = prepared(samples, window=96, hop=96, effort="quick")
    source, (train, test) = ready.setup.source, ready.parts.searched.split(ready.parts.folds[0])
    fitted, rows = source.fitted_to(train)

    louder = source.copier.samples.copy()
    louder[test.table.ends[:, None] - np.arange(96)] *= 2
    other, _ = replace(source, copier=replace(source.copier, samples=louder)).fitted_to(train)
    assert other.bank.features == fitted.bank.features != source.bank.features

    windows = source.copier.samples[train.table.ends[:, None] + np.arange(-95, 1), 0]
    for kernel in (each.kernel for each in fitted.bank.features if each.statistic == COUNT):
        below = Taps(windows, kernel.spacing).responses(kernel) <= kernel.threshold
        assert below.mean() == pytest.approx(kernel.percent / 100, abs=0.03)

    every = np.arange(len(source.names))
    on_the_chip = fitted.front(every).windows(samples.dense(), samples.starts()).features
    assert np.array_equal(fitted.values(test.table, every), on_the_chip[test.table.serials])
    own = np.diff(rows.table.ends, prepend=-1) > 0
    assert np.array_equal(rows.table.values[own], on_the_chip[train.table.serials])


@pytest.fixture(scope="module")
def model():
    return trained(shapes(20), shapes(4, seed=1), window=96, hop=96, k=4)


@pytest.mark.slow
def test_a_shape_is_found_wherever_it_lies(model):
    assert "kernel" in model.features[0]
    assert model.score(shapes(50, seed=2)) > 0.95


@pytest.mark.slow
def test_like_keeps_the_kernels_whatever_the_seed(model):
    later = shapes(10, seed=3).assign(lab=lambda frame: frame["x"] ** 3)
    again = lufe_edge.train(later, "label", like=model, privileged="lab", seed=5, test=later)
    assert again.features == model.features
    assert again._model.front.fixed() == model._model.front.fixed()


@pytest.mark.slow
def test_the_report_marks_where_the_best_kernel_fires(model):
    (picture,) = (each for each in signal_pictures(model._training) if "fire" in each.title)
    trace, dots = picture.figure.axes[0].lines
    shape = np.flatnonzero(np.abs(trace.get_ydata()) > np.abs(trace.get_ydata()).max() / 2)
    assert np.abs(dots.get_xdata()[:, None] - shape).min() < 12
    assert picture.figure.axes[0].get_title("left") == model.features[0]

"""The quick estimate beside the bound, and the queue's bound beside a real interrupt."""

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape, pace
from lufe_edge.codegen.cost.bound import Bound
from lufe_edge.codegen.cost.window import WindowShape, needs
from lufe_edge.codegen.tables import total_size
from lufe_edge.model.fronts.window import STATISTICS
from tests.models import model_on
from tests.targets.tools import require_target
from tests.window.signals import KERNELS, TRACKS, drawn_features, feature, signal_of
from tests.window.timer import fed_by_timer, on_the_host

UNO = find_board("uno")


@pytest.mark.parametrize(("window", "hop"), [(32, 32), (100, 50), (512, 512)])
def test_needs_add_up_to_about_the_bound(window, hop):
    rng = np.random.default_rng(window)
    in_time = [name for name, kind in STATISTICS.items() if "bins" not in kind.settings]
    features = drawn_features(rng, rng.choice(in_time, 12).tolist(), window, hop=hop)
    features += drawn_features(rng, KERNELS * 2, window, TRACKS[:1], hop)
    features += [feature("power", track, bins=(32, 3, 6)) for track in TRACKS[:2] * 2]
    features += [feature("centroid", bins=(32, 1, 16))]
    shape = WindowShape(signal_of(features, window, hop, longest_gaps=(0, 0, 0)))
    union = {key: need for each in features for key, need in needs(each, window, hop).items()}
    estimate, bound = sum(union.values(), Bound()), shape.bound("avr")
    assert estimate.time == pytest.approx(shape.mean_time("avr"), rel=0.15)
    assert estimate.state + estimate.stack == pytest.approx(bound.state + bound.stack, rel=0.15)
    assert estimate.code == pytest.approx(bound.code + total_size(shape.tables), rel=0.15)


def vibration():
    bands = [feature("power", bins=(64, first, first + 3)) for first in (1, 9, 13, 25)]
    signal = signal_of([*bands, feature("log_std")], 128, 128, 1, 3, longest_gaps=(0,))
    readings = np.random.default_rng(0).normal(size=(1, 1280, 1)) * np.c_[np.arange(1280) % 500]
    return model_on(signal), readings.astype(int)


@pytest.mark.slow
def test_a_timer_interrupt_loses_nothing_at_the_rate_that_the_bound_allows():
    require_target("uno")
    model, readings = vibration()
    shape = Shape.of(model)
    rate = 0.99 * UNO.clock_hz / pace(shape, UNO, 1).cycles
    followed = fed_by_timer(model, readings, rate, pace(shape, UNO, rate).slots)
    assert followed.lost == 0
    assert np.array_equal(followed.answers, on_the_host(model, readings))
    assert pace(shape, UNO, 1.02 * rate).slots is None


def test_a_full_queue_counts_its_losses_and_no_window_spans_one():
    require_target("uno")
    model, readings = vibration()
    followed = fed_by_timer(model, readings, 12_000, n_slots=4)
    assert followed.lost > 0
    assert (followed.answers == -1).all()

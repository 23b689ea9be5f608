import numpy as np
import pytest

from lufe_edge.report.html.signals import best_pair, signal_pictures
from lufe_edge.report.plots import image
from lufe_edge.training.sources.specimens import Specimens
from tests.signals.recordings import takes, trained


def test_the_best_pair_is_the_one_that_separates():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 5))
    kinds = np.where(features[:, 1] * features[:, 3] > 0, "same", "opposite")
    assert best_pair(Specimens(kinds, 2, np.empty(0), np.empty(0), features)) == (1, 3)


@pytest.mark.slow
def test_the_pictures_show_the_signal_in_seconds_and_hertz():
    def tone(hertz):
        wave = np.sin(2 * np.pi * hertz * np.arange(64) / 128)
        return lambda rng: {r"$\oops$": wave + rng.normal(0, 0.2, 64)}

    frame = takes({"_low": tone(10), r"$\high$": tone(40)}, 6)
    model = trained(frame, window=64, k=4, rate=128, no_copies=True)
    traces, spectra, places, *_, scatter = (
        each.figure for each in signal_pictures(model._training)
    )

    times, readings = traces.axes[0].lines[0].get_data()
    assert times[-1] == 63 / 128
    assert readings == pytest.approx(frame[frame["take"] == r"$\high$0"][r"$\oops$"])
    peaks = [line.get_xdata()[np.argmax(line.get_ydata())] for line in spectra.axes[0].lines]
    assert peaks == [40, 10]
    assert [text.get_text().strip() for text in spectra.legends[0].texts] == [r"$\high$", "_low"]
    names = model.inspect()["features"]
    assert [label.get_text() for label in places.axes[0].get_yticklabels()] == names
    assert {scatter.axes[0].get_xlabel(), scatter.axes[0].get_ylabel()} <= set(names)
    for figure in (traces, spectra, places, scatter):
        assert image(figure, "svg").startswith(b"<?xml")

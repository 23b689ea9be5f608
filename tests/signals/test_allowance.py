from dataclasses import replace

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import pace
from lufe_edge.data import from_arrays
from lufe_edge.errors import CheckFailed
from lufe_edge.learn.selectors import RANKERS, SelectionProblem, rank
from lufe_edge.training.space import Space
from lufe_edge.training.trainer import Trainer
from tests.signals.recordings import takes, trained
from tests.training.tables import prepared

UNO = find_board("uno")


def hum(bin_of_64):
    def make(rng):
        angles = 2 * np.pi * bin_of_64 / 64 * np.arange(256) + rng.uniform(0, 6)
        return {"v": np.round(100 * np.sin(angles) + rng.normal(0, 150, 256))}

    return make


@pytest.fixture(scope="module")
def hums():
    return takes({"a": hum(9), "b": hum(11), "c": hum(21)}, 8)


@pytest.mark.parametrize("selector", ["forward", "discriminant"])
def test_of_two_equal_columns_a_greedy_selector_takes_the_cheaper(selector):
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    telling = labels + rng.normal(0, 0.5, 60)
    X = np.column_stack([np.ones(60), telling, rng.normal(size=60), telling])
    for cheap, dear in ((1, 3), (3, 1)):
        discounts = np.where(np.arange(4) == dear, 0.5, 1)
        problem = SelectionProblem(X, labels, (1,), np.ones(60), discounts=lambda _, d=discounts: d)
        assert rank(RANKERS[selector], problem)[0] == cheap


@pytest.mark.slow
def test_features_are_chosen_to_fit_the_rate_and_the_ram(hums):
    flags = {"window": 256, "hop": 256, "k": 12, "board": "uno", "no_copies": True}
    free = trained(hums, **flags)
    assert pace(Shape.of(free._model), UNO, 18_000).slots is None
    fast = trained(hums, rate=18_000, **flags)
    assert pace(Shape.of(fast._model), UNO, 18_000).slots is not None
    assert fast._model.guard is not None
    assert "keeps up with 18,000 Hz if an interrupt" in " ".join(fast.summary().split())

    ram = int(0.7 * free._training.fit.model.ram)
    assert trained(hums, max_ram=ram, **flags)._training.fit.model.ram <= ram


@pytest.mark.slow
def test_fewer_features_are_taken_where_many_would_have_to_be_cheap():
    """Only spectra tell these tones apart, and they take much of an Uno's RAM."""
    pitches = np.random.default_rng(0).uniform(0.1, 1.5, (8, 6))

    def tones(own):
        def make(rng):
            angles = own * rng.normal(1, 0.08) * np.arange(100)[:, None] + rng.uniform(0, 6, 6)
            return dict(zip("abcdef", (np.sin(angles) + rng.normal(size=(100, 6))).T, strict=True))

        return make

    frame = takes({f"c{n}": tones(own) for n, own in enumerate(pitches)}, 5)
    samples = from_arrays(frame, "label", recordings="take")
    ready = prepared(samples, samples, window=50, board="uno", no_copies=True)
    trainer = Trainer(ready.setup, ready.parts.seen)
    (recipe,) = Space(trainer).openings()
    assert trainer.is_squeezed(replace(recipe, k=48))
    assert recipe.k in (24, 32)


def test_a_rate_that_no_model_can_follow_is_refused(hums):
    with pytest.raises(CheckFailed, match=r"cycles for each sample.* leaves 160\b.* lower --rate"):
        trained(hums, window=256, k=1, board="uno", rate=100_000, no_copies=True)

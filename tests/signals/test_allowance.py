import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import pace
from lufe_edge.errors import CheckFailed
from lufe_edge.learn.selectors import RANKERS, SelectionProblem, rank
from tests.signals.recordings import takes, trained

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


def test_a_rate_that_no_model_can_follow_is_refused(hums):
    with pytest.raises(CheckFailed, match=r"cycles for each sample.* leaves 160\b.* lower --rate"):
        trained(hums, window=256, k=1, board="uno", rate=100_000, no_copies=True)

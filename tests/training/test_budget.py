"""A model accepted for a budget is within it, and a refusal names one that works."""

import re
from pathlib import Path

import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape, firmware_bound, model_bound
from lufe_edge.errors import CheckFailed
from tests.models import random_model
from tests.training.tables import accuracy, blobs, rings, table_of, train, train_only

UNO = find_board("uno")
MEASURES = {"max_flash": "flash", "max_ram": "ram", "max_latency": "milliseconds"}


def cost_of(model):
    return model_bound(Shape.of(model), UNO)


@pytest.mark.slow
@pytest.mark.parametrize("limit", MEASURES)
def test_the_search_fills_a_budget_and_never_passes_it(limit):
    allowed = getattr(
        cost_of(random_model(k=2, centres=6, n_classes=2, curved=False)), MEASURES[limit]
    )
    result = train_only(table_of(*rings(200)), k=2, selector="trees", **{limit: allowed})
    assert result.fit.model == cost_of(result.model)
    for cost in (result.fit.model, *(candidate.cost for candidate in result.search.candidates)):
        assert getattr(cost, MEASURES[limit]) <= allowed
    assert accuracy(result.model, *rings(seed=1)) > 0.97


@pytest.mark.slow
@pytest.mark.parametrize("fixed", [{}, {"k": 5, "kernel": "rbf"}, {"centres": 9, "bits": 16}])
def test_an_impossible_budget_gets_the_nearest_that_works(fixed):
    table = table_of(*blobs())
    with pytest.raises(CheckFailed, match="nearest budget") as refusal:
        train_only(table, max_flash=10, max_latency=0.001, **fixed)
    flash, latency = re.findall(r"--max-\w+ ([\d.]+)", refusal.value.remedy)
    cost = cost_of(
        train_only(table, max_flash=int(flash), max_latency=float(latency), **fixed).model
    )
    assert cost.flash <= int(flash)
    assert cost.milliseconds <= float(latency)


@pytest.mark.slow
def test_a_board_keeps_room_for_the_sketch(tmp_path):
    alike = random_model(k=4, centres=8, decision="largest", classes=["c0", "c1", "c2"])
    needed = firmware_bound(Shape.of(alike), UNO).ram
    options = {"k": 4, "centres": 8, "bits": 16, "learner": "softmax"}
    uno = (Path(__file__).parents[2] / "boards/uno.toml").read_text()
    roomy, tight = tmp_path / "roomy.toml", tmp_path / "tight.toml"
    for path, spare in (roomy, 512), (tight, 511):
        path.write_text(re.sub(r"(?m)^ram = .*", f"ram = {needed + spare}", uno))
    assert train(table_of(*blobs()), board=roomy, **options).fit.misfit is None
    with pytest.raises(CheckFailed, match=f"needs {needed} bytes of RAM, and {needed - 1} are"):
        train(table_of(*blobs()), board=tight, **options)

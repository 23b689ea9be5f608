"""A model has one cost wherever it is printed, and its stated time holds for every input."""

import io
import re
from functools import partial

import numpy as np
import pytest
from rich.console import Console

import lufe_edge
from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape, model_bound
from lufe_edge.codegen.packages import export
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.cost import model_cost, probing_rows
from lufe_edge.device.run.parity import verify_target
from lufe_edge.report import inspection, verification
from lufe_edge.report.html import write_training_report
from lufe_edge.report.training.terminal import describe_training
from tests.anomaly.models import as_detector, with_guard
from tests.events.models import event_model
from tests.models import random_model, random_signal_model
from tests.regression.models import as_regressor
from tests.targets.tools import require_target
from tests.training.tables import table_of, train

UNO = find_board("uno")


def text_of(renderable):
    console = Console(file=io.StringIO(), width=400)
    console.print(renderable)
    return " ".join(console.file.getvalue().split())


@pytest.fixture(scope="module")
def rows():
    """Readings that are all positive and of one size."""
    return np.random.default_rng(0).normal(0.3, 0.08, (200, 8))


@pytest.fixture(scope="module")
def result(rows):
    return trained_on(rows)


def trained_on(rows):
    labels = (rows.sum(axis=1) > 2.4).astype(int)
    return train(table_of(rows, labels), k=8, kernel="linear", learner="softmax")


def verdict_on(model, rows):
    return verify_target("uno", model, rows, np.arange(len(rows)) == 0)


@pytest.mark.slow
def test_the_stated_time_holds_for_rows_unlike_those_of_training(result, rows):
    require_target("uno")
    # The same readings, negated and at every size from far too small to far too large.
    odd = np.vstack([rows[:4] * sign * 2.0**power for sign in (1, -1) for power in range(-24, 24)])
    slowest = verdict_on(result.model, odd).costs.worst
    assert slowest <= result.fit.model.cycles <= 1.25 * slowest


@pytest.mark.slow
def test_every_command_gives_the_same_cost(result, rows, tmp_path):
    require_target("uno")
    verified = verification.facts(verdict_on(result.model, rows), result.model)
    inspected = inspection.facts(result.model)["cost"]
    for key in "calls", "flash_bytes", "ram_bytes", "bound_cycles":
        assert inspected[key] == verified[key]

    flash, ram, time = (inspected[key] for key in ("flash_bytes", "ram_bytes", "bound_cycles"))
    write_training_report(result, tmp_path / "report.html")
    trained = text_of(describe_training(result, verbose=True))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for text in trained, page, text_of(inspection.description(result.model)):
        assert f"model_classify is {flash:,} bytes of flash and {ram} of RAM (measured" in text
        assert f"at most {time / 16_000:.3g} ms for any input (a bound)" in text
    assert re.search(rf"\* linear softmax 8 \d+ {flash:,} B <= {time / 16_000:.3g} ms", trained)
    assert re.search(rf"\(chosen\).*<td>{flash:,}</td>", page)


def test_without_a_compiler_the_cost_is_marked_as_a_bound(result, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    bound = model_bound(Shape.of(result.model), UNO)
    assert model_cost(result.model, UNO) == bound == result.fit.model
    text = text_of(describe_training(result, verbose=True))
    assert f"at most {bound.flash:,} bytes of flash and {bound.ram} of RAM (bounds)" in text
    assert "simulated" not in text


def test_the_same_model_wins_without_a_compiler(result, rows, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert trained_on(rows).model.hash == result.model.hash


def test_a_model_that_the_board_cannot_hold_is_not_built(caplog):
    model = random_model(k=64, centres=300)
    assert model_cost(model, UNO) == model_bound(Shape.of(model), UNO)
    assert caplog.text == ""


FRONTS = {"table": random_model, "window": random_signal_model, "events": event_model}
TASKS = {
    "classify": lambda model: with_guard(model, 3),
    "regress": lambda model: with_guard(as_regressor(model), 3),
    "anomaly": as_detector,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("front", "task"),
    [*(("table", task) for task in TASKS), ("events", "classify")],
)
def test_the_cost_covers_the_calls_of_the_exported_example(front, task, tmp_path):
    require_target("uno")
    model = TASKS[task](FRONTS[front]())
    export(model, tmp_path, format="arduino")
    sketch = next(tmp_path.rglob("*.ino")).read_text()
    calls = r"(?:if \(!(model_push.*)\) return;\s+)?const \w+ result = (model_.*);"
    push, answer = re.search(calls, sketch).groups()
    call = f"{push or 1} ? {answer}.flags : 0".replace("values", "row")
    with bench("uno", c_sources(model)) as compiled:
        found = compiled.measure(Job(call), probing_rows(model))
    bound = model_bound(Shape.of(model), UNO)
    assert bound.calls == " and ".join(re.findall(r"model_\w+", call))
    assert found.counts.max() <= bound.cycles
    assert found.flash_bytes <= bound.flash
    assert found.ram_bytes <= bound.ram
    assert model_cost(model, UNO).trial.slowest == pytest.approx(found.counts.max(), rel=0.02)


@pytest.mark.slow
def test_a_regressors_example_keeps_to_the_latency_limit(rows):
    require_target("uno")
    fixed = {"task": "regress", "kernel": "linear", "effort": "quick", "max_latency": 0.25}
    model = lufe_edge.train(rows, rows.sum(axis=1), **fixed)._model
    with bench("uno", c_sources(model)) as compiled:
        found = compiled.measure(Job("model_estimate(row, NULL).flags"), probing_rows(model))
    assert found.counts.max() <= 0.25 * 16_000


@pytest.mark.slow
def test_a_build_that_passes_its_bound_and_a_limit_stops_training(rows, monkeypatch):
    require_target("uno")
    slower = partial(bench, flags=["-DLUFE_PORTABLE"])  # as a poorer compiler would be
    monkeypatch.setattr("lufe_edge.device.run.cost.bench", slower)
    fixed = {"task": "regress", "kernel": "linear", "effort": "quick", "k": 8, "bits": 16}
    with pytest.raises(lufe_edge.CheckFailed, match=r"builds it.*needs --max-latency 0\.[3-9]"):
        lufe_edge.train(rows, rows.sum(axis=1), max_latency=0.28, no_unknown=True, **fixed)

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from typer import Typer
from typer.testing import CliRunner

from lufe_edge.cli.devices import verify
from lufe_edge.codegen import c_sources
from lufe_edge.device.run import running
from lufe_edge.device.run.parity import judge, verify_target
from lufe_edge.device.run.running import TargetRun, run_on
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.model import save
from tests.models import extreme_rows, random_model, random_rows, random_signal_model, write_rows
from tests.support import lufe
from tests.targets.tools import require_target


def one_recording(rows):
    return np.arange(len(rows)) == 0


@pytest.fixture
def files(tmp_path):
    model = random_model(centres=5)
    save(model, tmp_path / "model.json")
    rows = random_rows(model, 40)
    return model, rows, tmp_path / "model.json", write_rows(tmp_path / "rows.csv", model, rows)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_a_table_model_matches_on_every_target(target):
    require_target(target)
    model = random_model(k=7, n_classes=4, centres=9)
    rows = extreme_rows(model, 60)
    verdict = verify_target(target, model, rows, one_recording(rows))
    assert verdict.mismatches == {}
    assert len(verdict.device) == 60
    assert len(set(verdict.device.classes)) > 1
    if TARGETS[target].unit:
        costs = verdict.costs
        assert costs.worst >= costs.mean > costs.quantize
        assert costs.worst / 2 < costs.quantize + costs.predict_q < costs.worst


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno"])
def test_a_signal_model_matches_across_recordings(target):
    require_target(target)
    model = random_signal_model(window=20, hop=10)
    rows = extreme_rows(model, 100)
    starts = np.isin(np.arange(100), [0, 35, 45])
    verdict = verify_target(target, model, rows, starts)
    assert verdict.mismatches == {}
    assert verdict.device.rows.tolist() == [19, 29, 64, 74, 84, 94]


@pytest.mark.parametrize("field", ["classes", "confidence", "flags", "inputs", "scores"])
def test_one_wrong_number_anywhere_is_a_mismatch(field):
    model = random_model()
    rows = random_rows(model, 10)
    answers = model.answer(rows)
    wrong = getattr(answers, field).copy()
    wrong.reshape(10, -1)[6, -1] ^= 1
    change = {field: wrong}
    if field in answers.fields:
        change = {"fields": answers.fields | change}
    run = TargetRun(replace(answers, **change), {}, None)
    assert judge(model, rows, one_recording(rows), None, run).mismatches == {6: [field]}


def test_a_missing_answer_is_a_mismatch():
    model = random_model()
    rows = random_rows(model, 10)
    run = TargetRun(model.answer(rows[:9]), {}, None)
    assert judge(model, rows, one_recording(rows), None, run).mismatches == {9: ["rows"]}


@pytest.mark.slow
def test_model_predict_is_checked_apart_from_model_classify():
    require_target("native")
    model = random_model()
    rows = random_rows(model, 20)
    sources = c_sources(model)
    sources["model.c"] = sources["model.c"].replace("int model_predict(", "int unused(")
    sources["model.c"] += "int model_predict(const float *values) { return 1; }"
    run = run_on("native", model, rows, sources=sources)
    others = np.flatnonzero(model.answer(rows).classes != 1)
    assert len(others)
    mismatches = judge(model, rows, one_recording(rows), None, run).mismatches
    assert mismatches == {row: ["model_predict"] for row in others}


@pytest.mark.slow
def test_an_altered_weight_fails_and_shows_both_sides(files, monkeypatch):
    require_target("uno")
    model, rows, model_file, data = files
    sources = c_sources(model)
    sources["model_tables.h"], count = re.subn(
        r"(lufe_weights\[.*?\{\s*\{\s*)(-?\d+)",
        lambda found: f"{found[1]}{int(found[2]) ^ 1}",
        sources["model_tables.h"],
        flags=re.DOTALL,
    )
    assert count == 1
    monkeypatch.setattr(running, "c_sources", lambda model: sources)
    app = Typer()
    app.command()(verify)
    result = CliRunner().invoke(app, [str(model_file), str(data), "--target", "uno", "--json"])

    assert isinstance(result.exception, CheckFailed)
    assert json.loads(result.stdout)["mismatches"] > 30
    row = int(re.search(r"Row (\d+) differs in:.* scores", result.stderr)[1]) - 1
    host = model.answer(rows)
    shown = dict(re.findall(r"  (\w+ \w+) +(.*)", result.stderr)[:6])
    assert shown["host inputs"] == shown["device inputs"] == " ".join(map(str, host.inputs[row]))
    assert shown["host scores"] == " ".join(map(str, host.scores[row])) != shown["device scores"]


def test_the_json_reports_parity_fidelity_accuracy_and_costs(files):
    require_target("uno")
    model, rows, model_file, data = files
    labels = np.array(model.classes)[model.answer(rows).classes]
    labels[:9], labels[-4:] = "never seen", ""  # rows with no label are neither right nor wrong
    lines = data.read_text().splitlines()
    data.write_text("\n".join(map(",".join, zip(lines, ["label", *labels], strict=True))) + "\n")
    report = json.loads(lufe("verify", model_file, data, "--target", "uno", "--json").stdout)
    assert (report["rows"], report["mismatches"], report["accuracy"]) == (40, 0, 0.75)
    assert report["float_agreement"] == 1
    assert report["cycles"] > report["predict_q_cycles"] > 0
    assert report["flash_bytes"] > report["ram_bytes"] > 0
    assert "instructions" not in report


@pytest.mark.slow
def test_the_summary_is_for_people(files):
    require_target("rv32")
    text = lufe("verify", *files[2:], "--target", "rv32", "--rows", 7).stdout
    assert "0 mismatches in 7 rows on rv32" in text
    assert "instructions for the slowest row" in text


def test_fidelity_falls_while_parity_holds():
    model = random_model(n_classes=2)
    twin = model.floating.scorer
    opposite = twin.replace(weights=-twin.weights, biases=-twin.biases)
    model = model.replace(floating=model.floating.replace(scorer=opposite))
    rows = random_rows(model, 100)
    verdict = judge(model, rows, one_recording(rows), None, TargetRun(model.answer(rows), {}, None))
    assert verdict.mismatches == {}
    assert verdict.float_agreement == 0


def test_too_few_samples_do_not_pass_unchecked():
    model = random_signal_model(window=20)
    rows = random_rows(model, 19)
    with pytest.raises(LufeError, match="no whole window of 20 samples"):
        verify_target("native", model, rows, one_recording(rows))


@pytest.mark.parametrize(
    ("options", "words"),
    [((), "either --target"), (("--target", "z80"), "Choose one of native, uno")],
)
def test_a_wrong_target_is_explained(files, options, words):
    assert words in lufe("verify", *files[2:], *options, status=2).stderr

"""A model file of the release keeps its hash and its answers: on the host, in C and on the wire."""

import json

import pytest

import lufe_edge
from tests.release import probes
from tests.release.probes import command, data_file, model_file, pinned
from tests.support import require

MODELS = pinned("interface")["models"]
ON_THE_WIRE = [name for name in MODELS if "frames" in pinned(name)]


def check_answers(name, file):
    for flags, expected in pinned(name)["predict"].items():
        found = probes.predictions(file, data_file(name), flags)
        if flags == "--json":  # a line may gain keys
            for line, old in zip(found, expected, strict=True):
                assert json.loads(line) == json.loads(line) | json.loads(old)
        else:
            assert found == expected


@pytest.mark.parametrize("name", MODELS)
def test_predict_prints_the_same(name):
    check_answers(name, model_file(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_inspect_gives_the_same_values(name):
    expected = pinned(name)["inspect"]
    found = json.loads(command("inspect", model_file(name), "--json"))
    assert found == lufe_edge.load(model_file(name)).inspect()
    # The tables' layout is private, so their size may change.
    assert type(found["table_bytes"]) is type(expected.pop("table_bytes"))
    assert found["training"] == found["training"] | expected.pop("training")
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("name", MODELS)
def test_saving_again_keeps_the_hash_and_the_answers(name, tmp_path):
    lufe_edge.load(model_file(name)).save(tmp_path / "again.json")
    assert lufe_edge.load(tmp_path / "again.json").hash == pinned(name)["inspect"]["hash"]
    check_answers(name, tmp_path / "again.json")


@pytest.mark.parametrize("name", MODELS)
def test_python_gives_the_same_answers(name):
    model, facts = lufe_edge.load(model_file(name)), pinned(name)["inspect"]
    expected = [json.loads(line) for line in pinned(name)["predict"]["--json"]]
    answers = model.answers(data_file(name))
    assert (model.features, model.inputs) == (facts["features"], facts["inputs"])
    assert list(map(str, model.classes_)) == facts["classes"]
    assert list(map(str, model.predict(data_file(name)))) == [row["label"] for row in expected]
    assert list(map(str, answers["label"])) == [row["label"] for row in expected]
    assert list(answers["confidence"].fillna(0)) == [row["confidence"] or 0 for row in expected]
    assert list(answers["flags"].str.split()) == [row["flags"] for row in expected]


@pytest.mark.parametrize("name", MODELS)
def test_a_c_application_builds_and_prints_the_same(name, tmp_path):
    require("cc")
    assert probes.application_output(name, tmp_path) == pinned(name)["program"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ON_THE_WIRE)
def test_the_firmware_gives_the_same_replies(name, tmp_path):
    require("cc")
    firmware = probes.build_firmware(name, tmp_path)
    frames, typed = pinned(name)["frames"], pinned(name)["typed"]
    found = probes.replies(probes.run(firmware, bytes.fromhex(frames["sent"])))
    expected = probes.replies(bytes.fromhex(frames["received"]))
    # A reply may gain fields at its end.
    assert [reply[: len(old)] for reply, old in zip(found, expected, strict=True)] == expected
    assert probes.run(firmware, typed["sent"].encode()).decode() == typed["received"]

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from lufe_edge.errors import LufeError
from lufe_edge.model import file, load, save
from tests.models import random_model, random_signal_model
from tests.support import lufe

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture
def path(tmp_path):
    save(random_model(centres=4, classes=["+1", "007", "Größe"]), tmp_path / "model.json")
    return tmp_path / "model.json"


def in_format(version, model):
    """Format 1 has no place for gap markers."""
    return model if version == 1 else model.replace(gap_markers=["-200"])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("model", [random_model(), random_model(centres=5), random_signal_model()])
def test_a_model_survives_saving(model, version, tmp_path):
    model = in_format(version, model)
    save(model, tmp_path / "first.json")
    save(load(tmp_path / "first.json"), tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
    assert json.loads((tmp_path / "first.json").read_text())["format_version"] == version
    assert load(tmp_path / "second.json").model_dump() == model.model_dump()


@pytest.mark.parametrize("name", ["linear", "rbf", "signal"])
def test_format_1_opens_and_answers_as_it_did(name):
    """These files are never regenerated."""
    expected = json.loads((FORMAT_1 / f"{name}.answers.json").read_text())
    model = load(FORMAT_1 / f"{name}.json")
    answers = model.answer(np.array(expected.pop("values"), dtype=float))
    assert model.hash == expected.pop("hash")
    assert {key: getattr(answers, key).tolist() for key in expected} == expected


@pytest.mark.parametrize("name", ["linear", "rbf", "signal"])
def test_format_1_is_saved_again_byte_for_byte(name, tmp_path):
    save(load(FORMAT_1 / f"{name}.json"), tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (FORMAT_1 / f"{name}.json").read_bytes()


@pytest.mark.parametrize(
    ("version", "place"),
    [
        (1, ["later"]),
        (1, ["integer", "later"]),
        (2, ["later"]),
        (2, ["head", "later"]),
        (2, ["scorer", "kind"]),
    ],
)
def test_something_unknown_asks_for_an_upgrade_only_under_a_valid_checksum(version, place, path):
    save(in_format(version, load(path)), path)
    node = document = json.loads(path.read_text())
    for key in place[:-1]:
        node = node[key]
    node[place[-1]] = "new"
    path.write_text(json.dumps(document))
    with pytest.raises(LufeError, match="is damaged"):
        load(path)

    outside = {"format", "format_version", "hash", "checksum", "indices", "training"}
    covered = {key: value for key, value in document.items() if key not in outside and value}
    document["checksum"] = f"{zlib.crc32(json.dumps(covered, sort_keys=True).encode()):08x}"
    path.write_text(json.dumps(document))
    with pytest.raises(LufeError, match=r"is whole.*Upgrade"):
        load(path)


@pytest.mark.parametrize("version", [1, 2])
def test_the_hash_covers_what_the_device_computes(version):
    model = in_format(version, random_model())
    renamed = model.replace(columns=tuple("abcdef"), features=tuple("abcdef"), training={"k": 6})
    assert renamed.hash == model.hash
    assert model.replace(head=model.head.replace(classes=("a", "b", "c"))).hash != model.hash
    shifted = model.scorer.replace(biases=model.scorer.biases - np.sign(model.scorer.biases))
    assert model.replace(scorer=shifted).hash != model.hash


def leaves(node, place=()):
    """Every place in a document, taking only the first item of each list."""
    yield place
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node[:1])):
            yield from leaves(node[key], (*place, key))


@pytest.mark.slow
@pytest.mark.parametrize("damage", [None, "text", [[]], -1, 2**70])
@pytest.mark.parametrize("version", [1, 2])
def test_damage_anywhere_is_refused_or_harmless(damage, version, tmp_path):
    path = tmp_path / "model.json"
    model = in_format(version, random_signal_model(centres=2, statistics=["corr", "std"]))
    save(model, path)
    clean = path.read_text()
    refusals = 0
    for *parents, key in list(leaves(json.loads(clean)))[1:]:
        node = document = json.loads(clean)
        for parent in parents:
            node = node[parent]
        node[key] = damage
        path.write_text(json.dumps(document))
        try:
            assert load(path).replace(training={}).model_dump() == model.model_dump()
        except LufeError as error:
            assert key == "format_version" or "Upgrade" not in str(error)  # noqa: PT017
            refusals += 1
    assert refusals > 60


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text[: len(text) // 2], "not whole JSON"),
        (lambda text: "[" * 100_000, "not whole JSON"),
        (lambda text: '{"a": 1}', "not a lufe-edge model"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 4'), "Upgrade"),
        (lambda text: text.replace('"rate": ', '"rate": 1'), "do not match its hash"),
        (lambda text: text.replace('"x2"', '"renamed"'), "do not match its checksum"),
        (lambda text: text.replace('"007"', '"+1"'), "a name twice"),
        (lambda text: text.replace('"007"', r'"\ud800"'), "damaged"),
    ],
)
def test_a_bad_file_gets_one_line(path, damage, complaint):
    path.write_text(damage(path.read_text()))
    message = lufe("inspect", path, status=2).stderr
    assert complaint in message
    assert message.count("\n") == 1


def test_a_file_past_the_limit_is_refused(path):
    with path.open("ab") as grown:
        grown.truncate(file.MAX_BYTES + 1)
    with pytest.raises(LufeError, match="limit of 64 MiB"):
        load(path)


def test_a_file_saved_by_a_windows_editor_opens(path):
    clean = load(path).hash
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load(path).hash == clean


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(LufeError, match="Cannot write"):
        save(random_model(), tmp_path / "taken")
    assert [entry.name for entry in tmp_path.iterdir()] == ["taken"]


@pytest.mark.slow
def test_inspect(path):
    facts = json.loads(lufe("inspect", path, "--json").stdout)
    assert facts | {"hash": None} == facts | {
        "format_version": 1,
        "hash": None,
        "kernel": "rbf",
        "bits": 16,
        "n_centres": 4,
        "features": ["x0", "x2", "x4", "x6", "x8", "x10"],
        "indices": [0, 2, 4, 6, 8, 10],
        "classes": ["+1", "007", "Größe"],
    }
    text = lufe("inspect", path).stdout
    assert facts["hash"] in text
    assert "+1, 007, Größe" in text

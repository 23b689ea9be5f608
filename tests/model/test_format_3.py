"""Whatever an earlier release would not know is saved in format 3, and nothing else is."""

import json

import pytest

from lufe_edge.codegen.updates import update_bytes
from lufe_edge.model import Model, codecs, load, save
from tests.model.test_format_2 import FOLDER, LATER_NAMES, NAMES, saved
from tests.models import random_model


def places(node):
    if isinstance(node, dict):
        yield node
        node = [value for key, value in node.items() if key != "training"]
    for inner in node if isinstance(node, list) else ():
        yield from places(inner)


@pytest.mark.parametrize("name", NAMES)
def test_a_new_key_kind_or_word_in_any_part_needs_format_3(name):
    parts = saved(name).model_dump(mode="json", exclude_defaults=True)
    for part in list(places(parts)):
        for key in {"new"} | part.keys() & {"kind", "statistic", "decision"}:
            before = dict(part)
            part[key] = "new"
            assert codecs.encode(parts).version == 3
            part.clear()
            part.update(before)
    assert codecs.encode(parts).version == 2


def test_a_new_part_counts_in_the_hash_and_a_name_does_not():
    parts = saved(NAMES[0]).model_dump(mode="json", exclude_defaults=True)
    one, two = (codecs.encode(parts | {"new": {"gain": gain}}).hash for gain in (1, 2))
    assert len({one, two, saved(NAMES[0]).hash}) == 3
    assert codecs.encode(parts | {"new": {"gain": 1}, "label_column": "other"}).hash == one


@pytest.mark.parametrize("older", [lambda: random_model(k=2), lambda: saved("trained-classify")])
def test_the_scale_of_wav_is_saved_and_changes_no_hash(older, tmp_path):
    save(older().replace(wav_bits=16), tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert (model.encoded.version, model.wav_bits, model.hash) == (3, 16, older().hash)


def test_no_key_has_been_added_since_the_release():
    """A new one needs format 4, and a saved example of it."""
    released = set()
    for model in map(saved, NAMES + LATER_NAMES):
        released |= set(keys_in(model.model_dump(exclude_defaults=True, exclude={"training"})))
    schema = Model.model_json_schema()
    keys = {
        key for each in [schema, *schema["$defs"].values()] for key in each.get("properties", ())
    }
    assert keys - released == {"training", "updatable"}


def keys_in(node):
    if isinstance(node, dict):
        yield from node
        node = list(node.values())
    for inner in node if isinstance(node, list | tuple) else ():
        yield from keys_in(inner)


def test_what_a_chip_stores_keeps_its_bytes():
    """Otherwise, raise `records.VERSION`."""
    stored = json.loads((FOLDER.with_name("format-3") / "stored.json").read_text())
    assert stored
    for name, (learnt, update) in stored.items():
        assert saved(name).saved_learning().hex() == learnt
        assert update_bytes(saved(name)).hex() == update

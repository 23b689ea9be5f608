"""From train --adaptable to adapt and update, on people who each shift the readings."""

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.codegen.updates import layout
from lufe_edge.model import save
from tests.adapt.sequences import of_kind
from tests.models import random_model, random_rows
from tests.support import lufe

pytestmark = pytest.mark.slow

CLASSES = ["lie", "run", "sit", "walk"]
QUICK = {"effort": "quick", "kernel": "linear", "jobs": 1}


def people(who, count=20, shift=1.0):
    """Each person moves each class on the two cheap sensors. The four dear ones hold steady."""
    frames = []
    for person in who:
        rng = np.random.default_rng(person)
        for place, label in enumerate(CLASSES):
            cheap = 3 * np.array([place % 2, place // 2]) + shift * rng.normal(size=2)
            values = np.append(cheap, 4 * np.eye(4)[place]) + rng.normal(0, 0.4, (count, 6))
            frame = pd.DataFrame(values, columns=["a", "b", "dear1", "dear2", "dear3", "dear4"])
            frames.append(frame.assign(label=label, group=f"p{person}"))
    return pd.concat(frames, ignore_index=True)


KNOWN, NEWCOMER = people(range(10)), people([41], count=40, shift=2)
FIRST, LATER = NEWCOMER.groupby("label").head(20), NEWCOMER.groupby("label").tail(20)


@pytest.fixture(scope="module")
def model():
    return lufe_edge.train(KNOWN, ignore="dear*", adaptable=True, board="uno", **QUICK)


def test_training_adds_only_an_adapter_and_says_what_it_gains(model):
    plain = lufe_edge.train(KNOWN, ignore="dear*", board="uno", **QUICK)
    assert model._model.replace(adapter=None).hash == plain.hash
    assert "5 examples of each class took balanced accuracy from" in " ".join(
        model.summary().split()
    )
    with pytest.raises(lufe_edge.LufeError, match="--adaptable"):
        plain.adapt(FIRST)


def test_adapt_learns_a_newcomer_and_one_example_is_enough_to_run(model, tmp_path):
    model.save(tmp_path / "model.json")
    FIRST.to_csv(tmp_path / "first.csv", index=False)
    said = lufe("adapt", "model.json", "first.csv", "-o", "new.json", cwd=tmp_path).stdout
    assert "20 of 'walk'" in said
    assert "took balanced accuracy from" in said
    adapted = lufe_edge.load(tmp_path / "new.json")
    assert adapted.score(LATER) > 0.9 > 0.7 > model.score(LATER)
    assert model.adapt(FIRST[:30]).adapt(FIRST[30:]).hash == adapted.hash

    FIRST[:1].assign(label="hop").to_csv(tmp_path / "one.csv", index=False)
    said = lufe("adapt", "model.json", "one.csv", "-o", "new.json", cwd=tmp_path).stdout
    assert "the new class 'hop'" in said
    assert "too few examples" in said
    assert "hop" in lufe("evaluate", "new.json", "one.csv", cwd=tmp_path).stdout

    FIRST.drop(columns="label").to_csv(tmp_path / "bare.csv", index=False)
    run = lufe("adapt", "model.json", "bare.csv", "-o", "new.json", cwd=tmp_path, status=2)
    assert "--teacher" in run.stderr


def test_a_teacher_labels_by_the_other_sensors_and_invents_no_class(model):
    assert model.adapt(FIRST.drop(columns="label"), teacher=KNOWN).score(LATER) > 0.9
    unequal = pd.concat([FIRST[FIRST.label == "run"], FIRST[FIRST.label == "sit"][:3]])
    adapted = model.adapt(unequal.drop(columns="label"), teacher=KNOWN)
    assert adapted._model.adapter.state()["slots"]["count"].tolist() == [0, 10, 3, 0, 0, 0]


def test_a_detector_takes_one_label_as_the_state_to_learn_and_asks_among_several(tmp_path):
    save(core := of_kind("detector"), tmp_path / "model.json")
    model = lufe_edge.load(tmp_path / "model.json")
    rows = pd.DataFrame(random_rows(core, 6), columns=core.inputs)
    assert model.adapt(rows.assign(label="fast")).inspect()["normal"] == ["fast"]
    mixed = rows.assign(label=["fast"] * 4 + ["coin"] * 2)
    for doubtful in mixed, rows.assign(label="anomaly"):
        with pytest.raises(lufe_edge.LufeError, match="--normal"):
            model.adapt(doubtful)
    assert model.adapt(mixed, normal="fast").hash == model.adapt(rows[:4]).hash


def test_a_detector_learns_no_fault_and_no_error_code(caplog):
    model = lufe_edge.Model(core := of_kind("detector"))
    usual = random_rows(core, 1) + np.random.default_rng(0).normal(0, 1e-3, (20, len(core.inputs)))
    rows = pd.DataFrame(usual, columns=core.inputs)
    marked = pd.concat([rows.assign(state="ok"), (rows * 2).assign(state="fault")])
    with pytest.raises(lufe_edge.LufeError, match=r"'fault'.*--normal ok"):
        model.adapt(marked)
    with pytest.raises(lufe_edge.LufeError, match="no row of"):
        model.adapt(rows, normal="ok")
    learnt = model.adapt(rows)._model.adapter
    assert model.adapt(marked, normal="ok")._model.adapter == learnt
    assert model.adapt(pd.concat([rows, rows[:1] - 1e9]))._model.adapter == learnt
    assert "Left out 1 row with a value far from all the rest" in caplog.text


def test_a_dead_sensor_a_wild_reference_and_a_second_spelling_are_not_learnt(model):
    dead = FIRST[:5].assign(a=np.nan, b=np.nan)
    assert model.adapt(pd.concat([FIRST, dead])).hash == model.adapt(FIRST).hash
    spelt_twice = FIRST[:5].assign(label=["jump"] * 3 + ["Jump"] * 2)
    with pytest.raises(lufe_edge.LufeError, match="--rename Jump=jump"):
        model.adapt(spelt_twice)
    assert {"jump", "Jump"} <= set(model.adapt(spelt_twice, rename={"jump": "jump"})._model.classes)

    regressor = lufe_edge.Model(core := of_kind("regressor"))
    rows = pd.DataFrame(random_rows(core, 21), columns=core.inputs)
    references = np.append(np.linspace(0, 1, 20), -9999)
    assert (
        regressor.adapt(rows, references).hash == regressor.adapt(rows[:20], references[:20]).hash
    )


@pytest.mark.parametrize("task", ["classify", "anomaly", "regress"])
def test_like_gives_the_shape_that_an_update_needs_from_less_or_more_data(task):
    def train(data, **flags):
        if task == "regress":
            data = data.assign(label=data.a**2 * len(data) + data.b)
        data = data.drop(columns="label") if task == "anomaly" else data
        return lufe_edge.train(data, test=data, task=task, jobs=1, **flags)

    little = people(range(20, 23), count=6)
    plain = {"learner": "ridge"} if task == "regress" else {}
    for before, after in (KNOWN[::2], little), (little, KNOWN[::2]):
        old = train(before, adaptable=True, effort="quick", k=3, centres=4, **plain)
        new = train(after, like=old)
        assert new.hash != old.hash
        assert layout(new._model).id == layout(old._model).id


def test_update_writes_its_bytes_and_spares_a_file_of_the_users(tmp_path):
    save(random_model(), tmp_path / "model.json")
    for _ in range(2):
        lufe("update", "model.json", "-o", "model.bin", cwd=tmp_path)
    expected = lufe_edge.load(tmp_path / "model.json").update_bytes()
    assert (tmp_path / "model.bin").read_bytes() == expected
    lufe("export", "model.json", "-o", "c", "--updatable", cwd=tmp_path)
    assert f"MODEL_UPDATE_SIZE {len(expected)}u" in (tmp_path / "c" / "model.h").read_text()
    lufe("update", "model.json", "-o", "c/model.h", cwd=tmp_path, status=2)

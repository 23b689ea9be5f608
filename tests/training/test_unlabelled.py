"""Unlabelled rows must not flatter the reported score, nor mislead the teacher."""

import logging

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.data import from_arrays, read_unlabelled
from lufe_edge.training.trainer import Trainer
from tests.training.tables import folds_of, prepared

STUDENT = {"privileged": "ref", "learner": "taught", "effort": "quick", "no_unknown": True}


def people(count, each, seed, spread=0.2):
    """Each person has readings of their own. Only `ref`, which no device reads, tells the class."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(count), each)
    values = rng.normal(size=(count, 8))[who] + rng.normal(0, spread, (len(who), 8))
    return pd.DataFrame(values, columns=list("abcdefgh")).assign(
        ref=rng.normal(5 * (who % 2)),
        who=[f"p{n}" for n in who],
        label=np.array(["u", "v"])[who % 2],
    )


def reported(model):
    return model._model.training["accuracy"]


def partitioned(labelled, unlabelled, test=None):
    table = from_arrays(labelled, "label", groups="who", privileged="ref")
    test = None if test is None else from_arrays(test, "label", groups="who", privileged="ref")
    more = read_unlabelled(unlabelled, table)
    return table, prepared(table, test, more, k=2)


def test_no_fold_learns_an_unlabelled_row_of_a_person_that_it_tests():
    rows = people(12, 10, seed=0, spread=3)  # so wide that only the names tell whose a row is
    table, ready = partitioned(rows[::2], rows[1::2][::-1].drop(columns="label"))
    for trainer, test, _ in folds_of(ready):
        learnt = ready.setup.unlabelled.beside(trainer.rows.originals.table)
        tested = {table.group_names[each] for each in test.table.groups}
        assert len(learnt) > 20
        assert not tested & {learnt.group_names[each] for each in learnt.groups}
    assert len(Trainer(ready.setup, ready.parts.seen).rows.student_rows.unlabelled) == 60


def test_the_test_file_s_people_and_rounded_rows_are_left_out():
    rows = people(12, 20, seed=0, spread=1)
    labelled, test = rows[:160:2], rows[160::2]
    rounded = test.round(4).assign(who="someone")
    _, ready = partitioned(labelled, pd.concat([rows[1::2], rounded]).drop(columns="label"), test)
    assert len(Trainer(ready.setup, ready.parts.seen).rows.student_rows.unlabelled) == 80


@pytest.mark.slow
def test_near_copies_of_the_labelled_rows_do_not_make_noise_look_learnable():
    rows = people(40, 12, seed=0)
    more = rows.drop(columns=["label", "who"]).round(6)
    model = lufe_edge.train(
        rows[::3], "label", groups="who", unlabelled=more, k=8, kernel="rbf", **STUDENT
    )
    assert reported(model) < 0.7


@pytest.mark.slow
def test_nor_do_windows_that_overlap_the_labelled_ones():
    rng, take = np.random.default_rng(0), np.repeat(np.arange(40), 64)
    signal = pd.DataFrame(rng.normal(size=(len(take), 2)), columns=["x", "y"])
    signal = signal.assign(ref=rng.normal(5 * (take % 2)), take=take, label=take % 2)
    more = signal[["x", "y", "ref"]][31:]  # so each window starts a sample early
    given = {"recordings": "take", "window": 32, "k": 16, "selector": "taught", **STUDENT}
    given |= {"kernel": "linear", "no_copies": True}
    assert reported(lufe_edge.train(signal, "label", unlabelled=more, **given)) < 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("window", "least"), [(None, 0.8), (4, 0.9)])
def test_an_occasional_privileged_reading_does_not_stand_for_the_missing_ones(window, least):
    def rows(count, seed):
        rng, take = np.random.default_rng(seed), np.repeat(np.arange(count), window or 1)
        y = (take % 3 == 0).astype(int)
        values = {"a": rng.normal(2 * y, 1), "take": take, "label": y}
        return pd.DataFrame(values | {f"ref{n}": rng.normal(9 * y, 1) for n in range(4)})

    more, test = rows(300, 1).drop(columns="label"), rows(300, 2)
    more.loc[4:, more.columns.str.startswith("ref")] = np.nan
    given = STUDENT | {"privileged": "ref*", "kernel": "linear", "k": 1, "recordings": "take"}
    model = lufe_edge.train(
        rows(45, 0), "label", unlabelled=more, test=test, window=window, **given
    )
    assert model.score(test) > least


@pytest.mark.slow
def test_train_says_when_its_model_learnt_nothing_from_them(caplog):
    caplog.set_level(logging.INFO, "lufe_edge")
    data, more = (people(8, 6, seed).drop(columns="who") for seed in (0, 1))
    given = {"test": data, "unlabelled": more, "no_unknown": True}
    quick = {"k": 2, "kernel": "linear", "effort": "quick"}
    selected = lufe_edge.train(
        data, "label", selector="taught", learner="softmax", **quick, **given
    )
    assert "learnt nothing" not in caplog.text
    lufe_edge.train(data, "label", like=selected, **given)
    assert "learnt nothing" in caplog.text
    caplog.clear()
    easy = data.assign(ref=5.0 * (data.label == "v"))  # so that no student can do better
    lufe_edge.train(easy, "label", selector="anova", **quick | {"k": 1}, **given)
    assert "learnt nothing" in caplog.text

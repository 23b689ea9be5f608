import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge import LufeError
from lufe_edge.data import from_arrays, read_unlabelled
from lufe_edge.report.training import common
from lufe_edge.training.options import Options
from lufe_edge.training.request import settled
from tests.support import lufe
from tests.training.tables import accuracy, blobs, table_of, train, write_csv

SMALL = {"effort": "quick", "kernel": "linear", "no_unknown": True}


def slanted(rows, seed):
    """Two features tell the class only by a small difference. Ten more tell it outright."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2
    shared = rng.normal(0, 3, (rows, 1)) + rng.normal(0, 0.3, (rows, 8)) + np.outer(y, [1, -1] * 4)
    return np.hstack([shared, rng.normal(3 * y[:, None], 1, (rows, 10))]), y


def slanted_table(rows, seed):
    return table_of(*slanted(rows, seed), privileged=[f"f{column}" for column in range(8, 18)])


def said(result):
    return " ".join(common.privileged_sentences(result))


def taught_from_a_dozen_labels(seed):
    unlabelled = replace(slanted_table(300, seed + 1), labels=None)
    table, test = slanted_table(12, seed), slanted_table(400, seed + 2)
    return train(table, test, unlabelled, k=2, **SMALL)


@pytest.mark.slow
def test_unlabelled_rows_teach_what_a_dozen_labels_cannot():
    """Some dozens happen to be enough by themselves, so several are drawn."""
    results = [taught_from_a_dozen_labels(seed) for seed in range(0, 50, 10)]
    assert np.mean([accuracy(each.model, *slanted(400, 3)) for each in results]) > 0.9
    alone = [
        train(table := slanted_table(12, seed), table, k=2, **SMALL) for seed in range(0, 50, 10)
    ]
    assert np.mean([accuracy(each.model, *slanted(400, 3)) for each in alone]) < 0.85
    assert "labelled 300 more rows" in said(results[0])


@pytest.mark.slow
def test_the_default_search_has_svm_plus_and_no_teacher_and_no_privileged_has_neither():
    table = slanted_table(60, 0)
    scrambled = replace(table, values=np.hstack([table.values[:, :8], table.values[::-1, 8:]]))
    flags = SMALL | {"k": 2, "selector": "forward"}
    default = train(table, table, **flags)
    assert {each.recipe.learner for each in default.search.candidates} == {"softmax", "svm+"}
    assert "16 other features" in said(default)

    plain, same = (train(each, each, no_privileged=True, **flags) for each in (table, scrambled))
    assert {each.recipe.learner for each in plain.search.candidates} == {"softmax"}
    assert plain.model.hash == same.model.hash
    assert not said(plain)


@pytest.mark.parametrize(
    "named", [{"selector": "taught"}, {"learner": "svm+"}, {"learner": "taught"}]
)
def test_no_privileged_refuses_what_it_leaves_out(named):
    with pytest.raises(LufeError, match="--no-privileged leaves out"):
        settled(Options(no_privileged=True, **named))


def frame(rows, seed=0):
    X, y = blobs(rows, features=3, seed=seed)
    return pd.DataFrame(X, columns=list("abc")).assign(label=[f"c{each}" for each in y])


def test_unlabelled_rows_are_read_however_their_labels_were_left_out():
    table, more = from_arrays(frame(30), "label"), frame(20, seed=1)
    partly = pd.concat([frame(30), more.assign(label="")])
    for form in more[["c", "a", "b"]], more.assign(label=""), more.assign(label="?!"), partly:
        read = read_unlabelled(form, table)
        assert read.labels is None
        assert read.dense() == pytest.approx(more[list("abc")].to_numpy())


@pytest.mark.slow
def test_rows_that_test_the_model_are_not_learnt_as_unlabelled(caplog):
    data, test, more = frame(30), frame(20, seed=1), frame(10, seed=2)
    with caplog.at_level(logging.INFO, "lufe_edge"):
        lufe_edge.train(
            data, "label", test=test, unlabelled=pd.concat([data, test, more]), k=2, **SMALL
        )
    assert "The teacher labels 10 rows" in caplog.text
    with pytest.raises(LufeError, match="in the labelled data already"):
        lufe_edge.train(data, "label", test=test, unlabelled=test, **SMALL)


@pytest.mark.slow
def test_unlabelled_rows_that_cannot_serve_are_named(caplog):
    data, more = frame(30), frame(20, seed=1).drop(columns="label")
    lufe_edge.train(data, "label", test=data, unlabelled=more, no_privileged=True, k=2, **SMALL)
    assert "learnt nothing" in caplog.text
    lufe_edge.train(data, "label", test=data, unlabelled=more + 1000, k=2, **SMALL)
    assert "lies far from the labelled data in 'a', 'b'" in caplog.text
    caplog.clear()
    in_other_units = (more - more.median()) * 9.81 + more.median()
    lufe_edge.train(data, "label", test=data, unlabelled=in_other_units, k=2, **SMALL)
    assert "lies far from the labelled data" in caplog.text
    read_unlabelled(more.assign(b=np.nan), from_arrays(data, "label"))
    assert "has no values in 'b'" in caplog.text
    with pytest.raises(LufeError, match="lacks 1 column"):
        lufe_edge.train(data, "label", unlabelled=more[["a", "b"]])
    with pytest.raises(LufeError, match="does not apply to --task regress"):
        lufe_edge.train(data.drop(columns="label"), "a", task="regress", unlabelled=more)


@pytest.mark.slow
def test_an_unlabelled_signal_is_cut_into_windows_and_may_lack_a_privileged_channel(caplog):
    caplog.set_level(logging.INFO, "lufe_edge")

    def recorded(n, seed):
        kinds = np.repeat(np.arange(n) % 2, 16)
        noise = np.random.default_rng(seed).normal(size=len(kinds))
        takes = np.repeat(np.arange(n), 16)
        return pd.DataFrame(
            {"x": noise * (1 + 5 * kinds), "ref": noise + 9 * kinds, "take": takes, "label": kinds}
        )

    given = {"recordings": "take", "privileged": "ref", "window": 16, "hop": 16, "k": 2} | SMALL
    more = recorded(40, 1)[["x"]]
    model = lufe_edge.train(
        recorded(12, 0), "label", unlabelled=more, learner="taught", test=recorded(40, 2), **given
    )
    assert "The teacher labels 40 windows" in caplog.text
    assert model.score(recorded(40, 3)) > 0.9


@pytest.mark.slow
def test_the_command_takes_unlabelled_rows_and_will_not_overwrite_them(tmp_path):
    data, more = (write_csv(tmp_path / f"{seed}.csv", *blobs(60, seed=seed)) for seed in (0, 1))
    flags = [data, "--test", data, "--unlabelled", more, "--effort", "quick", "-k", "2"]
    flags += ["--kernel", "linear", "--no-unknown"]
    assert "labelled 60 more rows" in " ".join(
        lufe("train", *flags, "-o", tmp_path / "m.json").stdout.split()
    )
    lufe("train", *flags, "-o", more, status=2)

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge import LufeError
from lufe_edge.study.controls import with_noisy_copies
from lufe_edge.study.prepared import PreparedFold
from lufe_edge.study.settings import Method
from tests.study.tables import QUICK, dataset, table

ROWS = dataset(rows=300, signal=3).train


def split():
    return PreparedFold(ROWS, ROWS, 8, QUICK, seed=0)


def privileged(control):
    return split().privileged(Method("anova", 2, "svm+", control), None)


def test_shuffling_moves_every_row_and_changes_none():
    real, shuffled = privileged("none"), privileged("shuffled")
    assert (real != shuffled).all()
    assert sorted(map(tuple, real)) == sorted(map(tuple, shuffled))


def test_random_features_know_nothing_and_separable_ones_everything():
    random, separable, first = privileged("random"), privileged("separable"), ROWS.labels == "a"
    assert random.shape == separable.shape == (300, 6)
    assert np.abs(random[first].mean(axis=0)).max() < 0.2
    assert (separable[first].max(axis=0) < separable[~first].min(axis=0)).all()


def test_the_reverse_svm_reads_exactly_the_unselected():
    reverse = split().inputs(Method("anova", 2, control="unselected"), None)
    assert (reverse.train == privileged("none")).all()


def test_noise_is_a_twentieth_of_each_range():
    X = np.array([[0.0, 0], [1, 100]])
    noisy = with_noisy_copies(X, 2000, np.random.default_rng(0))
    assert (noisy[:2] == X).all()
    assert noisy[1::2].mean(axis=0) == pytest.approx(X[1], rel=0.01)
    assert noisy[1::2].std(axis=0) == pytest.approx([0.05, 5], rel=0.05)


@pytest.mark.slow
def test_a_teacher_always_has_two_controls_which_learn_nothing_from_privileged_features():
    rows, unseen = table(signal=0.6), table(signal=0.6, rows=300, seed=1)
    flags = {"k": 2, "C": 1, "selector": "taught", "learner": "taught", "control": "none"}

    def scores(extra):
        X = pd.DataFrame(rows.values, columns=rows.names).assign(extra=extra)
        test = pd.DataFrame(unseen.values, columns=rows.names), unseen.labels
        found = lufe_edge.compare(X, rows.labels, privileged="extra", test=test, **flags).scores
        return found.query("learner == 'taught'").set_index("control")["accuracy"]

    first, second = (scores(np.random.default_rng(seed).normal(size=60)) for seed in (1, 2))
    assert (first == second).to_dict() == {"none": False, "untaught": True, "self-taught": True}
    assert first["untaught"] != first["self-taught"]
    assert first.min() > 0.55


def test_a_teachers_controls_need_a_teacher():
    rows = table()
    with pytest.raises(LufeError, match="a control for the learner 'taught'"):
        lufe_edge.compare(rows.values, rows.labels, control="untaught")
    with pytest.raises(LufeError, match="'taught' is linear"):
        lufe_edge.compare(rows.values, rows.labels, learner="taught", kernel="rbf")

import numpy as np
import pytest

from lufe_edge.study import Method
from lufe_edge.study.prepared import PreparedFold, with_noisy_copies
from tests.study.tables import QUICK, dataset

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

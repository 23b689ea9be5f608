import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from lufe_edge.learn import rank_features
from lufe_edge.learn.softmax import fit_softmax
from lufe_edge.learn.teaching import StudentRows, SyntheticRows, Teacher
from tests.training.tables import blobs, rings


def test_soft_labels_are_learnt_as_weighted_copies_of_each_row():
    rng = np.random.default_rng(0)
    X, shares, costs = rng.normal(size=(60, 3)), rng.dirichlet([1] * 3, 60), rng.uniform(1, 2, 60)
    peer = LogisticRegression(tol=1e-10, max_iter=1000)
    peer.fit(np.tile(X, (3, 1)), np.repeat(range(3), 60), (shares.T * costs).ravel())
    expected = np.column_stack([peer.coef_, peer.intercept_])
    assert fit_softmax(X, shares, costs, 500) == pytest.approx(expected, abs=2e-3)


def test_synthetic_rows_stray_from_their_parents_as_rows_do_from_their_class():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    within = np.array([[1, 1.6], [1.6, 4]])
    X = rng.multivariate_normal([0, 0], within, len(y)) + 50 * y[:, None]
    rows = SyntheticRows.drawn(y, np.where(y, 3.0, 1.0), 2, seed=0)
    made = rows.values(X, np.arange(2))
    expected = 0.7**2 * within + 0.4**2 * np.diag(within.diagonal())
    assert np.cov((made - X[rows.parents]).T) == pytest.approx(expected, rel=0.25)
    assert y[rows.parents].mean() == pytest.approx(0.75, abs=0.04)
    assert rows.values(X, np.array([1])) == pytest.approx(made[:, [1]])


def test_the_teacher_learns_what_no_line_divides():
    (X, y), (new_X, new_y) = rings(150), rings(seed=1)
    probabilities = Teacher(scale(X), y, np.ones(len(y)), 0).probabilities(scale(new_X))
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.mean(probabilities.argmax(axis=1) == new_y) > 0.9


def test_a_swap_undoes_a_first_choice_that_two_later_ones_make_needless():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 6))
    X[:, 5] = X[:, 1] + X[:, 3] + rng.normal(0, 0.8, 400)
    y = X[:, 1] + X[:, 3] > 0
    assert rank_features("forward", X, y, 2)[0] == 5
    assert set(rank_features("taught", X, y, 2)[:2]) == {1, 3}


def test_rows_that_lack_a_column_are_labelled_without_it():
    X, y = blobs(60, features=2)
    X = scale(np.column_stack([X, y]))
    rows = StudentRows(X, y, np.ones(60), X * [1, 1, np.nan], seed=0)
    soft = rows.taught
    assert (soft.probabilities[-60:].argmax(axis=1) == y).all()
    assert soft.weights.sum() == pytest.approx(120)

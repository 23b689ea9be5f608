import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import RFE, chi2, f_classif, mutual_info_classif
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from lufe_edge.errors import LufeError
from lufe_edge.learn import SELECTORS, hsic, rank_features
from lufe_edge.learn.kernels import median_gamma
from lufe_edge.learn.selectors import unselected


def planted(classes=2, rows=120, columns=40):
    """Columns 7 and 21 tell the classes apart, and column 3 is constant."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    X = random.normal(size=(rows, columns))
    X[:, 7] += 2 * y
    X[:, 21] -= 2 * (y % 2)
    X[:, 3] = 5
    return X * random.uniform(0.01, 100, columns), y


@pytest.mark.slow
@pytest.mark.parametrize("name", SELECTORS)
def test_each_ranks_every_column(name):
    X, y = planted(classes=4, rows=80, columns=24)
    ranking = rank_features(name, X, y.astype(str), 2)
    assert sorted(ranking) == list(range(24))
    assert ranking[-1] == 3
    assert (set(ranking[:2]) == {7, 21}) == (name != "random")
    assert_array_equal(ranking, rank_features(name, X, y, 2))


@pytest.mark.parametrize("name", SELECTORS)
def test_each_copes_with_k_above_the_useful_columns(name):
    y = np.arange(12) % 2
    X = np.column_stack([np.zeros(12), y, y, np.arange(12.0) % 3])
    assert sorted(rank_features(name, X, y, 4)) == [0, 1, 2, 3]
    assert list(rank_features(name, X[:, :1], y, 1)) == [0]


def test_a_data_frame_is_ranked_as_its_array_is():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 3)) + np.outer(y, [0, 5, 2])
    assert rank_features("anova", pd.DataFrame(X).assign(flat=1), y, 2).tolist() == [1, 2, 0, 3]


def test_anova_chi2_and_rfe_are_scikit_learns():
    X, y = planted()
    X = scale(np.delete(X, 3, axis=1))
    assert_array_equal(rank_features("anova", X, y, 5), np.argsort(-f_classif(X, y)[0]))
    assert_array_equal(rank_features("chi2", X, y, 5), np.argsort(-chi2(X - X.min(0), y)[0]))
    for step in 3, 0.25:
        rfe = RFE(SVC(kernel="linear", tol=1e-7), n_features_to_select=5, step=step).fit(X, y)
        rounds = rfe.ranking_[rank_features("rfe", X, y, 5, step=step)]
        assert_array_equal(rounds, np.sort(rounds))


def test_mutual_information_of_counts_is_scikit_learns():
    random = np.random.default_rng(0)
    y = random.integers(3, size=150)
    X = random.poisson(0.3 + random.random(30) * y[:, None] / 2).astype(float)
    scores = mutual_info_classif(X, y, discrete_features=True)
    assert_array_equal(rank_features("mi", X, y, 5), np.argsort(-scores))


def test_forward_is_greedy_ridge_regression():
    X, y = planted(classes=3, rows=60, columns=25)
    X[:, 8] = X[:, 7] + 0.01 * X[:, 7].std() * np.sin(np.arange(60))
    X[:, 3] = 5  # exactly, or scaling it warns
    unit, targets = scale(X) / np.sqrt(60), np.eye(3)[y]

    def loss(columns):
        ridge = Ridge(1e-3).fit(unit[:, columns], targets)
        errors = ridge.predict(unit[:, columns]) - targets
        return (errors**2).sum() + 1e-3 * (ridge.coef_**2).sum()

    chosen = []
    for _ in range(4):
        chosen.append(min(set(range(25)) - set(chosen), key=lambda c: loss([*chosen, c])))
    assert list(rank_features("forward", X, y, 3)[:4]) == chosen
    assert not {7, 8} <= set(chosen[:2])


def test_bahsic_is_backward_elimination_by_hsic():
    X, y = planted(rows=40, columns=22)
    X = scale(X[:, [0, 1, 2, 7, 9, 21]])
    H, L = np.eye(40) - 1 / 40, np.equal.outer(y, y)
    remaining, dropped = list(range(6)), []
    while len(remaining) > 1:
        gamma = median_gamma(X[:, remaining])
        without = {c: X[:, [other for other in remaining if other != c]] for c in remaining}
        scores = {c: np.trace(rbf_kernel(A, gamma=gamma) @ H @ L @ H) for c, A in without.items()}
        dropped.insert(0, max(scores, key=scores.get))
        remaining.remove(dropped[0])
    assert list(rank_features("bahsic", X, y, 2, step=1)) == remaining + dropped


def test_bahsic_finds_a_pair_that_matters_only_together():
    X = np.random.default_rng(0).normal(size=(300, 8))
    assert set(rank_features("bahsic", X, X[:, 2] * X[:, 5] > 0, 2)[:2]) == {2, 5}


def test_hsic_is_the_trace_formula():
    X, y = planted(rows=30)
    K, L, H = hsic.feature_kernel(X), hsic.label_kernel(y), np.eye(30) - 1 / 30
    assert_allclose(hsic.hsic(K, L), np.trace(K @ H @ L @ H) / 29**2)


@pytest.mark.parametrize(
    ("share", "expected"), [(100, [7, 6, 5, 4]), (25, [7]), (-50, [5, 4]), (-1, [4]), (0, [])]
)
def test_shares_of_the_unselected(share, expected):
    assert list(unselected(np.array([9, 8, 7, 6, 5, 4]), 2, share)) == expected


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(LufeError, match="anova, chi2"):
        rank_features("annova", *planted(), 2)

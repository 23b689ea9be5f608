import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from lufe_edge import CollapseWarning, SVRPlus
from tests.learn import oracles


def noisy_line(rows=30, privileged=3, seed=0):
    """The first privileged feature is the noise."""
    random = np.random.default_rng(seed)
    X, Z = random.normal(size=(rows, 3)), random.normal(size=(rows, privileged))
    return X, 5 + X @ [2, -1, 0.5] + np.sin(2 * X[:, 0]) + 0.7 * Z[:, 0], Z


X, y, Z = noisy_line()
NEW = noisy_line(seed=1)[0]


def gram(A, B, name, gamma):
    return pairwise_kernels(A, B, name, filter_params=True, gamma=gamma)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::lufe_edge.learn.CollapseWarning")
@parametrize_with_checks([SVRPlus(), SVRPlus(kernel="rbf", max_rank=60)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("star", "width"), [("linear", 3), ("rbf", 3), ("linear", 200)])
@pytest.mark.parametrize("delta", [0.5, math.inf])
def test_it_matches_the_dense_dual(kernel, star, width, delta):
    X, y, Z = noisy_line(privileged=width)
    K, K_star = gram(X, X, kernel, 0.3), gram(Z, Z, star, 0.2)
    weights, b = oracles.dense_svr_plus(K, y, K_star, 2, 0.2, 0.5, delta)
    expected = gram(NEW, X, kernel, 0.3) @ weights + b
    model = SVRPlus(2, epsilon=0.2, privileged_reg=0.5, delta=delta, kernel=kernel, gamma=0.3)
    model.set_params(privileged_kernel=star, privileged_gamma=0.2).fit(X, y, X_star=Z)
    assert np.ptp(expected) > 1
    assert_allclose(model.predict(NEW), expected, atol=2e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("X_star", "delta"), [(None, 1), (Z[:, :0], 1), (Z, 0)])
def test_without_privileged_features_it_is_svr(kernel, X_star, delta):
    shared = {"C": 2, "epsilon": 0.2, "kernel": kernel, "gamma": 0.3}
    expected = SVR(**shared, tol=1e-8).fit(X, y).predict(NEW)
    model = SVRPlus(**shared, delta=delta).fit(X, y, X_star=X_star)
    assert_allclose(model.predict(NEW), expected, atol=1e-3)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_targets_units_do_not_matter(unit):
    model = SVRPlus(unit, epsilon=0.1 * unit).fit(X, (y + 1000) * unit, X_star=Z)
    expected = SVRPlus().fit(X, y, X_star=Z).predict(NEW)
    assert not model.collapsed_
    assert_allclose(model.predict(NEW) / unit - 1000, expected, atol=1e-4)


def test_collapse_warns_and_predicts_one_value():
    # The largest errors, which no weight can lessen, set the constant slack of the textbook form.
    rows = np.vstack([X, [[0, 0, 0], [0, 0, 0]]])
    targets, useless = np.append(y, [-20, 30]), np.ones((32, 1))
    with pytest.warns(CollapseWarning):
        model = SVRPlus(delta=math.inf).fit(rows, targets, X_star=useless)
    assert model.collapsed_
    assert not model.coef_.any()
    assert model.intercept_ == pytest.approx(5, abs=25)
    assert SVRPlus().fit(rows, targets, X_star=useless).score(X, y) > 0.8


def test_a_target_within_epsilon_of_a_constant_gives_that_constant():
    with pytest.warns(CollapseWarning):
        assert_allclose(SVRPlus().fit(X, np.full(30, 7)).predict(NEW), 7)


def test_a_negative_epsilon_is_named():
    with pytest.raises(ValueError, match="epsilon must be"):
        SVRPlus(epsilon=-1).fit(X, y)

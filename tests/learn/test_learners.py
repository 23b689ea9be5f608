import math
import sys
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import pdist
from scipy.special import expit, log_expit
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from lufe_edge.errors import LufeError
from lufe_edge.learn import (
    LEARNERS,
    SVM,
    CollapseWarning,
    Distillation,
    DSVMPlus,
    MarginTransfer,
    SVMDeltaPlus,
    SVMPlus,
    kernels,
    make_learner,
    privileged,
)
from lufe_edge.learn.multiclass import support
from lufe_edge.learn.solver import interior, splitting
from tests.learn import oracles

X, y, Z = oracles.two_classes()
NEW = oracles.two_classes(seed=1)[0]
SVM_FAMILY = [name for name, learner in LEARNERS.items() if issubclass(learner, SVM)]


def assert_plane(model, w, b):
    assert np.abs(w).max() > 0.1
    assert_allclose(model.decision_function(NEW), NEW @ w + b, atol=2e-3)


def teacher_scores(features, C):
    w, b = oracles.primal_svm(features, y, C)
    return features @ w + b


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("privileged_kernel", ["linear", "rbf"])
@pytest.mark.parametrize("delta", [0.5, math.inf])
def test_svm_plus_matches_the_dense_dual(kernel, privileged_kernel, delta):
    def gram(A, B, name, gamma):
        return pairwise_kernels(A, B, name, filter_params=True, gamma=gamma)

    K, K_star = gram(X, X, kernel, 0.3), gram(Z, Z, privileged_kernel, 0.2)
    weights, b = oracles.dense_dual(K, y, K_star, 2, 0.5, delta)
    expected = gram(NEW, X, kernel, 0.3) @ weights + b
    model = SVMPlus(
        2,
        privileged_reg=0.5,
        delta=delta,
        kernel=kernel,
        gamma=0.3,
        privileged_kernel=privileged_kernel,
        privileged_gamma=0.2,
    ).fit(X, y, X_star=Z)
    assert np.ptp(expected) > 1
    assert_allclose(model.decision_function(NEW), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("learner", "classes", "width", "settings"),
    [
        (SVMPlus, 2, 4, {"delta": math.inf, "privileged_kernel": "rbf"}),
        (SVMPlus, 2, 80, {"C": 30, "privileged_reg": 100}),
        (SVMPlus, 3, 4, {"C": 0.3, "class_weight": {0: 3}}),
        (SVMDeltaPlus, 2, 4, {"C": 3}),
    ],
)
def test_splitting_agrees_with_the_interior_point_method(
    learner, classes, width, settings, monkeypatch
):
    X, y, Z = oracles.two_classes(rows=210, features=8, privileged=width)
    labels = np.where(y > 0, 0, 1 + (X[:, 0] > 0) * (classes - 2))
    model = learner(kernel="rbf", **settings)
    monkeypatch.setattr(privileged, "_SPLITTING_ROWS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(kernels.Basis, "rbf", None)  # so that only splitting can succeed
        found = model.fit(X, labels, X_star=Z).scores(X + 0.1)
    monkeypatch.setattr(splitting, "_ROUNDS", ())  # it gives up, and the other takes over
    expected = model.fit(X, labels, X_star=Z).scores(X + 0.1)
    assert np.ptp(expected) > 1
    assert 0 < np.abs(found - expected).max() < 0.005 * np.abs(expected).max()


def test_splitting_does_not_stop_early_on_a_flat_objective(monkeypatch):
    X, y, Z = oracles.two_classes(rows=150, features=2, privileged=20)
    model = SVMPlus(100, kernel="rbf")
    expected = model.fit(X, y, X_star=Z).scores(X)
    monkeypatch.setattr(privileged, "_SPLITTING_ROWS", 0)
    assert_allclose(model.fit(X, y, X_star=Z).scores(X), expected, atol=0.01 * expected.std())


def test_collapse_is_seen_behind_splitting(monkeypatch):
    monkeypatch.setattr(privileged, "_SPLITTING_ROWS", 0)
    X, y, Z = oracles.two_classes(rows=200)
    X[0] = X[2]  # a row of each class at one place, so that the constant slack is 1
    with pytest.warns(CollapseWarning):
        model = SVMPlus(kernel="rbf", delta=math.inf).fit(X, y, X_star=np.ones_like(Z))
    assert not model.dual_coef_.any()


def test_svm_delta_plus_matches_its_problem():
    model = SVMDeltaPlus(2, privileged_reg=0.5, delta=0.7).fit(X, y, X_star=Z)
    assert_plane(model, *oracles.primal_svm_plus(X, y, Z, 2, 0.5, 0.7, signed=True))


def test_dsvm_plus_matches_its_problem():
    deviations = (1 - y * teacher_scores(Z, 0.3))[:, None]
    model = DSVMPlus(2, privileged_reg=0.5, teacher_C=0.3).fit(X, y, X_star=Z)
    assert_plane(model, *oracles.primal_svm_plus(X, y, deviations, 2, 0.5, 1))


def test_margin_transfer_matches_its_problem():
    margins = y * teacher_scores(Z, 0.3)
    assert margins.min() < 0
    model = MarginTransfer(2, teacher_C=0.3, min_margin=0.2).fit(X, y, X_star=Z)
    assert_plane(model, *oracles.primal_svm(X, y, 2, np.maximum(margins, 0.2)))


@pytest.mark.parametrize("padding", [0, 60])
def test_distillation_matches_its_problem(padding):
    soft = expit(teacher_scores(np.hstack([X, Z]), 0.3) / 2)

    def loss(v):
        f = X @ v[:-1] + v[-1]
        hard = -log_expit(y * f)
        imitated = -soft * log_expit(f) - (1 - soft) * log_expit(-f)
        return v[:-1] @ v[:-1] / 2 + 3 * np.sum(0.3 * hard + 0.7 * imitated)

    model = Distillation(3, teacher_C=0.3, imitation=0.7, temperature=2)
    model.fit(np.pad(X, ((0, 0), (0, padding))), y, X_star=Z)
    found = np.append(model.coef_[0, :3], model.intercept_)
    assert_allclose(found, minimize(loss, np.zeros(4)).x, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in SVM_FAMILY if name != "gpc+"])
def test_without_privileged_features_each_is_a_plain_svm(name):
    w, b = oracles.primal_svm(X, y, 2)
    for nothing in None, Z[:, :0]:
        assert_plane(make_learner(name, C=2).fit(X, y, X_star=nothing), w, b)


def test_class_weights_multiply_the_cost():
    cost = np.where(y > 0, 40 / 32, 40 / 48)
    model = SVMPlus(class_weight="balanced").fit(X, y, X_star=Z)
    assert_plane(model, *oracles.primal_svm_plus(X, y, Z, cost, 1, 1))
    weighted = SVM(class_weight={1.0: 5}).fit(X, y)
    assert_plane(weighted, *oracles.primal_svm(X, y, np.where(y > 0, 5, 1)))


def test_a_large_intercept_keeps_its_sign():
    labels = np.where(y > 0, "on", "off")
    near, far = (SVMPlus().fit(X + shift, labels, X_star=Z) for shift in (0, 1000))
    assert far.intercept_[0] < -1000
    assert_allclose(far.decision_function(NEW + 1000), near.decision_function(NEW), atol=1e-5)
    assert_array_equal(far.predict(NEW + 1000) == "on", near.decision_function(NEW) > 0)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [4, 6])
def test_many_classes_match_svc_as_delta_vanishes(kernel, classes):
    X, y, Z = oracles.many_classes(classes)
    model = SVMPlus(delta=1e-9, kernel=kernel, gamma=0.2).fit(X, y, X_star=Z)
    svc = SVC(kernel=kernel, gamma=0.2, tol=1e-8, decision_function_shape="ovo").fit(X, y)
    assert_allclose(model.scores(X), -svc.decision_function(X), atol=2e-3)
    assert_array_equal(model.predict(X), svc.predict(X))


@pytest.mark.slow
@pytest.mark.parametrize("name", SVM_FAMILY)
def test_each_score_is_its_own_two_class_problem(name):
    X, y, Z = oracles.many_classes(4, rows=48)
    pairs, rest = (make_learner(name, multi_class=m).fit(X, y, X_star=Z) for m in ("ovo", "ovr"))
    for row, pair in enumerate(combinations(range(4), 2)):
        rows = np.isin(y, pair)
        alone = make_learner(name).fit(X[rows], y[rows], X_star=Z[rows])
        assert_allclose(pairs.scores(X)[:, row], alone.decision_function(X), atol=1e-6)
    alone = make_learner(name).fit(X, y == 2, X_star=Z)
    assert_allclose(rest.decision_function(X)[:, 2], alone.decision_function(X), atol=1e-6)


@pytest.mark.parametrize(
    ("scores", "classes", "layout", "winner"),
    [
        ([0], 2, "ovo", 0),
        ([0], 2, "ovr", 0),
        ([1e-12], 2, "ovr", 1),
        ([0, 0, 0], 3, "ovo", 0),
        ([1, -1, 9], 3, "ovo", 0),  # a vote each
        ([1, 1, -1, -1, 9, -9], 4, "ovo", 1),  # two votes each for 1 and 2
        ([-3, 2, 2], 3, "ovr", 1),
    ],
)
def test_ties_go_to_the_first_class(scores, classes, layout, winner):
    assert support(np.array([scores], float), classes, layout).argmax() == winner


def test_collapse_warns_and_predicts_no_noise():
    X, y, Z = oracles.two_classes(rows=150)
    with pytest.warns(CollapseWarning):
        model = SVMPlus(delta=math.inf).fit(X, y, X_star=Z[:, 2:])
    assert model.collapsed_
    assert len(set(model.predict(X))) == 1


def test_stopping_early_warns(monkeypatch):
    monkeypatch.setitem(interior._OPTIONS, "maxiters", 2)
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        assert not SVMPlus().fit(X, y, X_star=Z).converged_


def test_the_default_width_is_the_median_heuristic():
    expected = 1 / np.median(pdist(X, "sqeuclidean"))
    assert SVM(kernel="rbf").fit(X, y).gamma_ == pytest.approx(expected)


def test_a_privileged_rank_keeps_the_principal_components():
    model = SVMPlus(privileged_rank=2).fit(X, y, X_star=Z)
    assert_plane(model, *oracles.primal_svm_plus(X, y, PCA(2).fit_transform(Z), 1, 1, 1))


def test_changing_the_kernel_leaves_nothing_stale():
    model = SVM().fit(X, y).set_params(kernel="rbf").fit(X, y)
    assert_allclose(model.scores(NEW), SVM(kernel="rbf").fit(X, y).scores(NEW))


@pytest.mark.parametrize("name", SVM_FAMILY)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_repeated_rows_and_constant_privileged_features_are_solved(name, kernel):
    model = make_learner(name, kernel=kernel, privileged_kernel=kernel)
    model.fit(np.tile(X, (2, 1)), np.tile(y, 2), X_star=np.ones((80, 2)))
    assert model.converged_
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize(
    ("model", "X_star", "message"),
    [
        (SVMPlus(C=0), Z, "C must be"),
        (SVMPlus(delta=-1), Z, "delta must be"),
        (SVMPlus(privileged_reg=math.nan), Z, "privileged_reg must be"),
        (SVMPlus(privileged_kernel="poly"), Z, "linear, rbf"),
        (SVMDeltaPlus(delta=math.inf), Z, "finite"),
        (SVMPlus(), Z[1:], "X_star has 39 rows but X has 40"),
        (SVMPlus(), Z * np.nan, "X_star contains NaN"),
    ],
)
def test_mistakes_are_named(model, X_star, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, X_star=X_star)


def test_the_factory_passes_on_only_what_applies():
    assert make_learner("svm", C=3, delta=2).C == 3
    with pytest.raises(TypeError, match="dleta"):
        make_learner("svm+", dleta=2)
    with pytest.raises(LufeError, match="Choose from svm, svm"):
        make_learner("svn")


@pytest.mark.parametrize("name", LEARNERS)
def test_without_cvxopt_a_learner_trains_or_says_what_to_install(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxopt", None)
    learner = make_learner(name, C=100)
    if name in ("svm+", "dsvm+", "svm-delta+", "margin-transfer"):
        with pytest.raises(LufeError, match="pip install cvxopt"):
            learner.fit(X, y, X_star=Z)
    else:
        assert learner.fit(X, y, X_star=Z).score(X, y) > 0.7


@pytest.mark.parametrize("C", [0.1, 1000])  # at the larger, libsvm leaves some pairs unsolved
def test_many_pairs_solved_together_match_each_alone(C):
    X, y, _ = oracles.many_classes(6)
    weights = {0: 2, 1: 1, 2: 1, 3: 0.5, 4: 1, 5: 1}
    together = SVM(C, class_weight=weights).fit(X + 100, y)
    for score, pair in enumerate(combinations(range(6), 2)):
        rows = np.isin(y, pair)
        alone = SVM(C, class_weight=weights).fit(X[rows], y[rows])
        assert_allclose(
            together.scores(X + 100)[rows, score], alone.scores(X[rows])[:, 0], atol=0.01
        )

import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from lufe_edge import LufeError, SVMPlus
from lufe_edge.learn.solver import (
    KernelMatrix,
    Problem,
    interior,
    solve,
    solve_as,
    solve_by_splitting,
    splitting,
)
from tests.learn import oracles

FORMS = ["primal", "dual"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("delta", "signed"), [(math.inf, False), (1, False), (0.1, False), (1, True)]
)
def test_both_forms_match_the_primal_written_out(delta, signed):
    X, y, Z = oracles.two_classes()
    cost = np.where(y > 0, 1.5, 0.7)
    w, b = oracles.primal_svm_plus(X, y, Z, cost, 0.3, delta, signed)
    assert np.abs(w).max() > 0.1
    for form in FORMS:
        solution = solve_as(form, Problem(X, y, cost, Z, 0.3, delta, signed))
        assert solution.converged
        assert not solution.collapsed
        assert_allclose(solution.scores(X), X @ w + b, atol=1e-3)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("delta", [0, 1e-9])
@pytest.mark.parametrize("offset", [0, 500])
def test_without_delta_it_is_svc(form, delta, offset):
    X, y, Z = oracles.two_classes(rows=80)
    solution = solve_as(form, Problem(X + offset, y, np.full(80, 2.0), Z, delta=delta))
    expected = SVC(kernel="linear", C=2, tol=1e-8).fit(X, y).decision_function(X)
    assert abs(solution.b) > offset
    assert_allclose(solution.scores(X + offset), expected, atol=1e-3)


@pytest.mark.slow
@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    features=st.sampled_from([1, 4, 60]),
    privileged=st.sampled_from([2, 10, 200]),
    C=st.sampled_from([1e-3, 1, 100]),
    reg=st.sampled_from([0.01, 1, 1000]),
    delta=st.sampled_from([0.5, math.inf]),
)
def test_the_forms_agree_over_the_grid(seed, features, privileged, C, reg, delta):
    X, y, Z = oracles.two_classes(30, features, privileged, seed)
    primal, dual = (solve_as(f, Problem(X, y, np.full(30, C), Z, reg, delta)) for f in FORMS)
    assert primal.converged
    assert dual.converged
    assert primal.collapsed == dual.collapsed
    assert_allclose(X @ primal.w, X @ dual.w, atol=5e-3)  # b need not be unique


def test_long_tables_are_summed_in_parts():
    X, y, _ = oracles.two_classes(rows=2500)
    solution = solve_as("primal", Problem(X, y, np.full(2500, 0.1)))
    expected = SVC(kernel="linear", C=0.1, tol=1e-7).fit(X, y)
    assert_allclose(solution.w, expected.coef_[0], atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "form"), [((200, 3, 4), "primal"), ((30, 40, 500), "dual"), ((30, 3, 500), "dual")]
)
def test_the_shape_decides_the_form(shape, form):
    X, y, Z = oracles.two_classes(*shape)
    assert solve(Problem(X, y, np.ones(len(y)), Z, delta=1)).form == form


def test_a_plain_svm_leaves_libsvm_when_that_would_be_slow():
    X, y, _ = oracles.two_classes(rows=100)
    easy, hard = (solve(Problem(X, y, np.full(100, C))) for C in (0.1, 1e5))
    assert (easy.form, hard.form) == ("libsvm", "primal")
    assert hard.converged


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("C", [1e-3, 1, 1e3])
def test_collapse_is_seen_and_gives_exact_zeros(form, C):
    X, y, Z = oracles.two_classes(rows=150)
    useless = np.random.default_rng(1).normal(size=Z.shape)
    textbook = Problem(X, y, np.full(150, C), useless, delta=math.inf)
    solution = solve_as(form, textbook)
    assert solution.converged
    assert solution.collapsed
    assert not solution.w.any()
    assert not solve_as(form, replace(textbook, delta=1)).collapsed


@pytest.mark.parametrize(("C", "scale"), [(1e-5, 1), (1, 1e4), (1e4, 1e3), (1, 1e-3)])
def test_small_weights_are_not_taken_for_collapse(C, scale):
    X, y, Z = oracles.two_classes()
    solution = solve(Problem(X * scale, y, np.full(40, C), Z, delta=1))
    assert solution.converged
    assert not solution.collapsed


def test_a_plain_svm_can_collapse_too():
    X, y = np.array([[-1.0], [-1], [0], [1], [1]]), np.array([-1.0, -1, 1, -1, -1])
    solution = solve(Problem(X, y, np.ones(5)))
    assert solution.collapsed
    assert solution.b == pytest.approx(-1, abs=1e-4)


def test_stopping_early_is_reported(monkeypatch):
    monkeypatch.setitem(interior._OPTIONS, "maxiters", 2)
    X, y, Z = oracles.two_classes()
    solution = solve(Problem(X, y, np.ones(40), Z))
    assert not solution.converged
    assert not solution.collapsed


def test_without_cvxopt_a_plain_svm_is_solved_and_svm_plus_says_what_to_install(monkeypatch):
    X, y, Z = oracles.two_classes(rows=600)
    problem = Problem(X, y, np.ones(600))
    expected = solve(problem)
    monkeypatch.setitem(sys.modules, "cvxopt", None)
    found = solve(problem)
    assert (expected.form, found.form, found.converged) == ("primal", "libsvm", True)
    assert_allclose(found.scores(X), expected.scores(X), atol=0.02)
    with pytest.raises(LufeError, match=r"SVMPlus needs .* `pip install cvxopt`"):
        SVMPlus().fit(X, y, X_star=Z)


# The pivots reach the exact optimum from a rough start, or say that they did not.


ROWS, SIGNS, PRIVILEGED = oracles.two_classes(rows=150, features=2, privileged=2)
K, K_STAR = rbf_kernel(ROWS, gamma=0.5), rbf_kernel(PRIVILEGED, gamma=0.5)
COST = np.full(len(SIGNS), 2.0)


@pytest.mark.parametrize("delta", [0.5, math.inf])
def test_pivots_finish_what_splitting_began(delta, monkeypatch):
    monkeypatch.setattr(splitting, "_have_settled", lambda history: False)
    problem = Problem(K, SIGNS, COST, privileged_reg=0.5, delta=delta)
    solution = solve_by_splitting(problem, KernelMatrix(K_STAR))
    weights, b = oracles.dense_dual(K, SIGNS, K_STAR, 2, 0.5, delta)
    assert np.ptp(K @ weights) > 1
    assert_allclose(solution.scores(K), K @ weights + b, atol=1e-5)


def test_a_start_that_fixes_every_variable_gives_nothing():
    kernels = KernelMatrix(K), KernelMatrix(K_STAR)
    assert splitting.finish(Problem(K, SIGNS, COST), kernels, np.zeros((2, len(SIGNS)))) is None

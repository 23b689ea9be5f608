"""The pivots reach the exact optimum from a rough start, or say that they did not."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from lufe_edge.learn.solver import KernelMatrix, Problem, solve_by_splitting, splitting
from tests.learn import oracles

X, y, Z = oracles.two_classes(rows=150, features=2, privileged=2)
K, K_STAR = rbf_kernel(X, gamma=0.5), rbf_kernel(Z, gamma=0.5)
COST = np.full(len(y), 2.0)


@pytest.mark.parametrize("delta", [0.5, math.inf])
def test_pivots_finish_what_splitting_began(delta, monkeypatch):
    monkeypatch.setattr(splitting, "_have_settled", lambda history: False)
    problem = Problem(K, y, COST, privileged_reg=0.5, delta=delta)
    solution = solve_by_splitting(problem, KernelMatrix(K_STAR))
    weights, b = oracles.dense_dual(K, y, K_STAR, 2, 0.5, delta)
    assert np.ptp(K @ weights) > 1
    assert_allclose(solution.scores(K), K @ weights + b, atol=1e-5)


def test_a_start_that_fixes_every_variable_gives_nothing():
    kernels = KernelMatrix(K), KernelMatrix(K_STAR)
    assert splitting.finish(Problem(K, y, COST), kernels, np.zeros((2, len(y)))) is None

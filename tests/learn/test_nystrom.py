"""Past the rows that a kernel is exact on, its error is bounded or reported."""

import logging

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from lufe_edge.learn import SVMPlus, SVRPlus, kernels
from tests.learn import oracles

X, y, Z = oracles.two_classes(rows=300, features=2)


@pytest.fixture(autouse=True)
def few_exact_rows(monkeypatch):
    monkeypatch.setattr(kernels, "EXACT_ROWS", 100)


def trace_missed(rows, centres, gamma):
    across = rbf_kernel(rows, centres, gamma=gamma)
    weights = np.linalg.lstsq(rbf_kernel(centres, gamma=gamma), across.T, rcond=1e-14)[0]
    return 1 - np.trace(across @ weights) / len(rows)


@pytest.mark.parametrize(
    "rows",
    [X, X**3, X[:, :1], X.round(), np.ones_like(X)],
    ids=["normal", "heavy tails", "one column", "repeated rows", "constant"],
)
def test_centres_are_added_until_the_error_is_small(rows):
    basis = kernels.Basis.rbf(rows, 1.0)
    factor = basis.factor(rows)
    assert len(basis.centres) < 0.8 * len(rows)
    assert np.abs(factor @ factor.T - rbf_kernel(rows, gamma=1)).mean() < kernels.NYSTROM_ERROR
    assert trace_missed(rows, basis.centres, 1.0) < kernels.NYSTROM_ERROR


def test_a_long_table_gets_nearly_the_exact_model(caplog):
    exact = SVMPlus(kernel="rbf", max_rank=len(X)).fit(X, y, X_star=Z).scores(X)
    with caplog.at_level(logging.INFO):
        found = SVMPlus(kernel="rbf").fit(X, y, X_star=Z).scores(X)
    assert [record.levelname for record in caplog.records] == ["INFO"]
    assert 0 < np.abs(found - exact).max() < 0.01 * exact.std()


@pytest.mark.parametrize("learner", [SVMPlus, SVRPlus])
def test_too_few_centres_bring_a_warning_with_the_error(learner, monkeypatch, caplog):
    monkeypatch.setattr(kernels, "NYSTROM_CENTRES", 20)
    model = learner(kernel="rbf", privileged_kernel="rbf").fit(X, y, X_star=Z)
    error = trace_missed(X, model.centres_, model.gamma_)
    assert f"20 Nystrom centres, which miss {error:.3%} of its trace. max_rank=" in caplog.text
    assert "privileged_rank=300 would keep it exact" in caplog.text

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.metrics import log_loss, mean_squared_error

from lufe_edge.learn import MultiTaskNetwork
from lufe_edge.learn.network import loss_and_gradients
from tests.learn import oracles

X, y, Z = oracles.many_classes(3, rows=30)


@pytest.mark.slow
@pytest.mark.parametrize("n_targets", [0, 2])
def test_gradients_match_differences_of_the_loss_written_out(n_targets):
    random = np.random.default_rng(0)
    layers = [random.normal(0, 0.3, s) for s in [(3, 5), 5, (5, 3 + n_targets), 3 + n_targets]]
    targets, weights = Z[:, :n_targets], random.uniform(0.5, 2, 30)

    def loss(flat):
        parts = np.split(flat, np.cumsum([layer.size for layer in layers]))
        W, b, V, c = (parts[i].reshape(layer.shape) for i, layer in enumerate(layers))
        out = np.maximum(X @ W + b, 0) @ V + c
        total = log_loss(y, softmax(out[:, :3], axis=1), sample_weight=weights, normalize=False)
        regression = mean_squared_error(targets, out[:, 3:]) if n_targets else 0
        return total / 30 + regression + 0.1 / 2 * ((W**2).sum() + (V**2).sum())

    flat = np.concatenate([layer.ravel() for layer in layers])
    value, gradients = loss_and_gradients(layers, X, y, targets, weights, 0.1)
    assert value == pytest.approx(loss(flat))
    assert_allclose(
        np.concatenate([g.ravel() for g in gradients]), approx_fprime(flat, loss), atol=1e-5
    )


def test_it_learns_the_class_and_the_first_privileged_columns():
    wanted = X @ np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0]]) / 4
    network = MultiTaskNetwork(epochs=300).fit(X, y, X_star=np.hstack([wanted, Z]))
    W, b, V, c = network.layers_
    assert network.score(X, y) > 0.85
    assert_allclose((np.maximum(X @ W + b, 0) @ V + c)[:, 3:], wanted, atol=0.3)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import pairwise_kernels

from lufe_edge.learn import gp
from lufe_edge.learn.gp import BIAS_VARIANCE, GPCPlus, Labelled, average
from tests.learn import oracles

X, y, Z = oracles.two_classes()
NEW = oracles.two_classes(seed=1)[0]


def noisy_labels(rows, seed, features=5):
    """The first privileged feature sets each label's noise, and the second is useless."""
    random = np.random.default_rng(seed)
    X, Z = random.normal(size=(rows, features)), random.normal(size=(rows, 2))
    noise = np.exp(2 * Z[:, 0]) * random.normal(size=rows)
    return X, np.sign(X.sum(axis=1) / np.sqrt(features) + noise), Z


def ordinary_classifier(K, y):
    """Rasmussen and Williams's algorithms 3.5 and 3.6. Rows past len(y) are new: their moments."""
    n = len(y)
    tau, nu, covariance = np.zeros(len(K)), np.zeros(len(K)), K.copy()
    for i in list(range(n)) * 15:
        v = 1 / (1 / covariance[i, i] - tau[i])
        m = v * (covariance[i] @ nu / covariance[i, i] - nu[i])
        z = y[i] * m / np.sqrt(1 + v)
        ratio = np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / norm.cdf(z)
        mean = m + y[i] * v * ratio / np.sqrt(1 + v)
        variance = v - v * v * ratio * (z + ratio) / (1 + v)
        change = 1 / variance - 1 / v - tau[i]
        tau[i], nu[i] = tau[i] + change, mean / variance - m / v
        column = covariance[i]
        covariance = covariance - np.outer(column, column) * change / (1 + change * column[i])
    return (covariance @ nu)[n:], covariance.diagonal()[n:]


@pytest.mark.parametrize(("kernel", "width"), [("linear", 3), ("linear", 60), ("rbf", 3)])
def test_with_constant_noise_it_is_an_ordinary_gp_classifier(kernel, width):
    X, new = (oracles.two_classes(features=width, seed=seed)[0] for seed in (0, 1))
    K = pairwise_kernels(np.vstack([X, new]), metric=kernel, filter_params=True, gamma=0.3)
    centring = np.eye(80) - np.repeat([1 / 40, 0], 40)
    mean, variance = ordinary_classifier(2 * centring @ K @ centring.T + BIAS_VARIANCE, y)
    assert np.ptp(mean) > 1
    for constant in None, np.full((40, 2), 0.1):
        model = GPCPlus(2, kernel=kernel, gamma=0.3).fit(X, y, X_star=constant)
        assert_allclose(model.decision_function(new), mean, atol=2e-3)
        chances = norm.cdf(mean / np.sqrt(1 + variance))
        assert_allclose(model.predict_proba(new)[:, 1], chances, atol=1e-3)


def test_it_is_near_scikit_learns_logistic_classifier():
    # A logistic curve is near a probit that is 1.7 times as wide.
    peer = GaussianProcessClassifier(1.7**2 * (RBF(2.0) + BIAS_VARIANCE), optimizer=None).fit(X, y)
    model = GPCPlus(kernel="rbf", gamma=1 / 8).fit(X, y)
    assert_allclose(model.predict_proba(NEW), peer.predict_proba(NEW), atol=0.04)


@pytest.mark.parametrize(
    ("label", "means", "variances"),
    [(1, (0.5, 0), (1, 1)), (-1, (2, -1), (0.3, 2)), (1, (-4, 1), (5, 0.1))],
)
def test_the_moments_match_sums_over_a_fine_grid(label, means, variances):
    means, variances = np.array(means, float), np.array(variances, float)
    steps = np.linspace(-9, 9, 601)
    f, g = grid = np.array(np.meshgrid(*(means[:, None] + np.sqrt(variances)[:, None] * steps)))
    prior = np.outer(*[norm.pdf(steps) * (steps[1] - steps[0])] * 2)
    mass = prior * norm.cdf(label * f / np.exp(g / 2))
    first, second = ((grid**power * mass).sum(axis=(1, 2)) / mass.sum() for power in (1, 2))

    found = average(np.array([label]), means[:, None], variances[:, None])
    assert_allclose(found.log_chance, np.log(mass.sum()), atol=1e-4)
    assert_allclose(means + variances * found.slope[:, 0], first, atol=1e-3)
    assert_allclose(variances - variances**2 * found.curvature[:, 0], second - first**2, atol=2e-3)


@pytest.mark.parametrize("count", [1, 2.5])
def test_the_gradient_matches_differences_of_the_evidence(count, monkeypatch):
    monkeypatch.setattr(gp, "_TOLERANCE", 1e-9)
    X, y, Z = noisy_labels(60, seed=0)
    labelled, variances = Labelled(X, y, Z, np.where(y > 0, count, 1)), np.array([2, 0.3])
    differences = [
        labelled.trial(variances * np.exp(step)).posterior.log_evidence
        - labelled.trial(variances / np.exp(step)).posterior.log_evidence
        for step in 1e-4 * np.eye(2)
    ]
    gradient = labelled.trial(variances).gradient
    assert np.abs(gradient).min() > 0.1
    assert_allclose(gradient, np.array(differences) / 2e-4, rtol=1e-3)


def test_the_posterior_is_near_one_found_by_sampling():
    X, y, Z = noisy_labels(25, seed=1, features=1)
    X, Z = X - X.mean(), (Z[:, :1] - Z[:, 0].mean()) / Z[:, 0].std()
    w, b, u = np.random.default_rng(0).normal(size=(3, 40_000))
    chances = norm.cdf(y[:, None] * (X * w + b) / np.exp(Z * u / 2)).prod(axis=0)
    chances *= norm.pdf(b, scale=np.sqrt(BIAS_VARIANCE)) / norm.pdf(b)
    model = GPCPlus(tune="none").fit(X, y, X_star=Z)
    assert model.log_evidence_[0] == pytest.approx(np.log(chances.mean()), abs=0.15)
    assert model.coef_[0, 0] == pytest.approx(np.average(w, weights=chances), abs=0.05)


def test_features_that_explain_the_noise_help():
    X, y, Z = noisy_labels(300, seed=0)
    told, misled, plain = (GPCPlus(tune="both").fit(X, y, z) for z in (Z, Z[:, 1:], None))
    errors = [np.std(model.coef_) / np.mean(model.coef_) for model in (told, plain)]
    assert 0 < errors[0] < errors[1] / 2
    assert told.log_evidence_ > max(plain.log_evidence_, misled.log_evidence_) + 10


@pytest.mark.parametrize("factors", [(2, 1), (0.5, 1), (1, 2), (1, 0.5)])
def test_tuning_finds_a_peak_of_the_evidence(factors):
    X, y, Z = noisy_labels(100, seed=0)
    Z = Z + np.random.default_rng(1).normal(size=Z.shape)  # or the peak is out of range
    tuned = GPCPlus(tune="both").fit(X, y, Z)
    C, variance = np.append(tuned.C_, tuned.noise_variance_) * factors
    moved = GPCPlus(C, noise_variance=variance, tune="none").fit(X, y, Z)
    assert moved.log_evidence_ < tuned.log_evidence_


def test_a_class_weight_counts_rows_again():
    again = np.append(np.arange(40), np.flatnonzero(y > 0))
    weighted = GPCPlus(class_weight={1.0: 2}).fit(X, y)
    assert_allclose(weighted.scores(NEW), GPCPlus().fit(X[again], y[again]).scores(NEW), atol=0.02)


def test_probabilities_are_for_two_classes():
    assert not hasattr(GPCPlus().fit(*oracles.many_classes(3)), "predict_proba")

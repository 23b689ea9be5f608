"""The learners' problems written out plainly, and solved by general-purpose optimisers."""

import math

import numpy as np
from cvxopt import matrix, solvers
from scipy.optimize import minimize


def two_classes(rows=40, features=3, privileged=4, seed=0):
    """Overlapping classes of unequal size. The privileged features know which rows are hard."""
    random = np.random.default_rng(seed)
    y = np.where(np.arange(rows) % 5 < 2, 1.0, -1.0)
    noise = random.normal(size=(rows, features))
    X = noise + 1.5 * y[:, None] / math.sqrt(features)
    Z = random.normal(size=(rows, privileged))
    Z[:, 0] = np.maximum(0, -y * noise.mean(axis=1)) + 0.05 * Z[:, 0]
    Z[:, 1] += y
    return X, y, Z


def many_classes(classes, rows=90, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = 2 * random.normal(size=(classes, 6))[y] + random.normal(size=(rows, 6))
    return X[:, :3], y, X[:, 3:]


def primal_svm_plus(X, y, Z, cost, reg, delta, signed=False):
    """(w, b) by SLSQP on the primal."""
    p, q = X.shape[1], Z.shape[1]
    sign = y if signed else 1

    def parts(v):
        w, b, u, d, zeta = np.split(v, np.cumsum([p, 1, q, 1]))
        return w, b, u, zeta, sign * (Z @ u + d) + zeta

    def objective(v):
        w, _, u, zeta, slack = parts(v)
        extra = 0 if delta == math.inf else delta * zeta
        return w @ w / 2 + reg * u @ u / 2 + np.sum(cost * (slack + extra))

    def feasible(v):
        w, b, _, _, slack = parts(v)
        return np.concatenate([y * (X @ w + b) - 1 + slack, slack])

    bounds = [(None, None)] * (p + q + 2) + [(0, 0 if delta == math.inf else None)] * len(y)
    found = _slsqp(objective, feasible, bounds)
    return found[:p], found[p]


def primal_svm(X, y, cost, margins=1):
    p = X.shape[1]
    found = _slsqp(
        lambda v: v[:p] @ v[:p] / 2 + np.sum(cost * v[p + 1 :]),
        lambda v: y * (X @ v[:p] + v[p]) - margins + v[p + 1 :],
        [(None, None)] * (p + 1) + [(0, None)] * len(y),
    )
    return found[:p], found[p]


def dense_dual(K, y, K_star, C, reg, delta):
    """(alpha y, b) from equation 2 of Serra-Toro et al., with alpha + beta <= (1 + delta) C."""
    n = len(y)
    total = np.hstack([np.eye(n), np.eye(n)])
    P = total.T @ K_star @ total / reg
    P[:n, :n] += K * np.outer(y, y)
    q = -C / reg * total.T @ K_star.sum(axis=1) - np.repeat([1, 0], n)
    G, h = -np.eye(2 * n), np.zeros(2 * n)
    if delta < math.inf:
        G, h = np.vstack([G, total]), np.append(h, np.full(n, (1 + delta) * C))
    A, b = np.array([np.append(y, np.zeros(n)), np.ones(2 * n)]), np.array([0, n * C], float)
    options = {"show_progress": False, "abstol": 1e-10, "reltol": 1e-12}
    result = solvers.qp(*map(matrix, (P, q, G, h, A, b)), options=options)
    assert result["status"] == "optimal"
    return np.array(result["x"])[:n, 0] * y, result["y"][0]


def _slsqp(objective, feasible, bounds):
    result = minimize(
        objective,
        np.zeros(len(bounds)),
        method="SLSQP",
        jac="3-point",
        bounds=bounds,
        constraints={"type": "ineq", "fun": feasible},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    assert feasible(result.x).min() > -1e-6
    return result.x


def dense_svr_plus(K, targets, K_star, C, epsilon, reg, delta):
    """(coefficients, b) from Vapnik and Vashist's dual over alpha, alpha*, beta and beta*."""
    n = len(targets)
    alpha, alpha_star, beta, beta_star = np.split(np.eye(4 * n), 4)
    difference, totals = alpha - alpha_star, [alpha + beta, alpha_star + beta_star]
    P = difference.T @ K @ difference + sum(T.T @ K_star @ T for T in totals) / reg
    q = epsilon * (alpha + alpha_star).sum(axis=0) - targets @ difference
    q -= C / reg * K_star.sum(axis=0) @ sum(totals)
    G, h = -np.eye(4 * n), np.zeros(4 * n)
    if delta < math.inf:
        G, h = np.vstack([G, *totals]), np.append(h, np.full(2 * n, (1 + delta) * C))
    A = np.array([each.sum(axis=0) for each in (difference, *totals)])
    b = np.array([0, n * C, n * C], float)
    options = {"show_progress": False, "abstol": 1e-9, "reltol": 1e-10}
    result = solvers.qp(*map(matrix, (P, q, G, h, A, b)), options=options)
    assert result["status"] == "optimal"
    return difference @ np.array(result["x"])[:, 0], result["y"][0]

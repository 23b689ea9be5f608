"""RBF SVM+ against cvxopt on the dense dual, and its time and memory on long tables.

Times are CPU seconds on one thread, and include making the kernels.
The exit status is 1 if the decision values on new rows differ by more than 1%.
"""

import argparse
import math
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from cvxopt import matrix, solvers, spdiag
from scipy.linalg import block_diag
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from lufe_edge.arrays import Floats
from lufe_edge.data import read_table
from lufe_edge.learn import SVMPlus, rank_features
from lufe_edge.learn.solver.interior import TOLERANCE
from lufe_edge.study.tasks import truth_of

FEATURES, PRIVILEGED, NEW_ROWS = 16, 112, 1000
C, PRIVILEGED_REG = 1.0, 1.0
SAME_VALUES = 0.01


def make_data(rows: int, features: int, privileged: int) -> tuple[Floats, Floats, Floats]:
    """Overlapping classes. The first privileged feature says how hard each row is."""
    random = np.random.default_rng(0)
    y = np.resize([-1.0, 1.0], rows)
    X = random.standard_normal((rows, features)) + 1.5 * y[:, None] / math.sqrt(features)
    Z = random.standard_normal((rows, privileged))
    Z[:, 0] = 0.1 * Z[:, 0] + np.maximum(0, 1 - y * X.sum(axis=1) / math.sqrt(features))
    return X, y, Z


def dense_dual(kernel: Floats, y: Floats, privileged: Floats) -> tuple[Floats, float]:
    """Each row's coefficient, and the bias, from the textbook dual over alpha and beta - C."""
    n = len(y)
    correcting = privileged / PRIVILEGED_REG
    hessian = np.tile(correcting, (2, 2))
    hessian[:n, :n] += np.outer(y, y) * kernel
    equalities = block_diag(y, np.ones(n))
    equalities[1, :n] = 1
    result = solvers.qp(
        matrix(hessian),
        matrix(np.repeat([-1.0, 0.0], n)),
        spdiag([-1.0] * (2 * n)),
        matrix(np.repeat([0.0, C], n)),
        matrix(equalities),
        matrix([0.0, 0.0]),
        options={"show_progress": False, "reltol": TOLERANCE, "abstol": 0.0},
    )
    return np.array(result["x"])[:n, 0] * y, result["y"][0]


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def gamma(X: Floats) -> float:
    return 0.5 / len(X.T)


def fitted(X: Floats, y: Floats, Z: Floats, delta: float, rank: int | None = None) -> SVMPlus:
    model = SVMPlus(
        C,
        privileged_reg=PRIVILEGED_REG,
        delta=delta,
        kernel="rbf",
        gamma=gamma(X),
        max_rank=rank,
        privileged_kernel="rbf",
        privileged_gamma=gamma(Z),
        privileged_rank=rank,
    ).fit(X, y, X_star=Z)
    assert model.converged_
    return model


def read_data(path: Path) -> tuple[Floats, Floats, Floats]:
    """Shuffled rows, with every other class against the rest. ANOVA picks the features."""
    table = read_table(path)
    rows = np.random.default_rng(0).permutation(len(table))
    values = scale(table.values[rows])
    y = np.unique(truth_of(table), return_inverse=True)[1][rows] % 2 * 2.0 - 1
    order = rank_features("anova", values, y, FEATURES)
    return values[:, order[:FEATURES]], y, values[:, order[FEATURES:]]


def largest_difference(found: Floats, expected: Floats) -> float:
    return float(np.abs(found - expected).max() / np.sqrt(np.mean(expected**2)))


def against_dense(name: str, rows: int, X: Floats, y: Floats, Z: Floats) -> float:
    """Prints a row of the table, and returns the largest difference over the typical value."""
    new, X, y, Z = X[rows : rows + NEW_ROWS], X[:rows], y[:rows], Z[:rows]
    start = time.process_time()
    found = fitted(X, y, Z, math.inf).decision_function(new)
    middle = time.process_time()
    coefficients, bias = dense_dual(rbf_kernel(X, gamma=gamma(X)), y, rbf_kernel(Z, gamma=gamma(Z)))
    expected = rbf_kernel(new, X, gamma=gamma(X)) @ coefficients + bias
    fast, slow = middle - start, time.process_time() - middle
    difference = largest_difference(found, expected)
    cells = f"{rows:,} | {slow:.2f} | {fast:.2f} | {slow / fast:.1f} | {difference:.2%}"
    print(f"| {name} | {cells} |", flush=True)
    return difference


def against_exact(name: str, rows: int, X: Floats, y: Floats, Z: Floats) -> None:
    """Prints how near the default centres, and 500 random ones, come to the exact kernels."""
    exact, default, random = (
        fitted(X[:rows], y[:rows], Z[:rows], 1.0, rank) for rank in (rows, None, 500)
    )
    expected = exact.decision_function(X[rows:])
    differences = (
        f"{largest_difference(model.decision_function(X[rows:]), expected):.1%}"
        for model in (default, random)
    )
    print(f"| {name} | {len(default.centres_):,} | {' | '.join(differences)} |", flush=True)


def long_table(rows: int, rank: int | None) -> str:
    X, y, Z = make_data(rows + NEW_ROWS, FEATURES, PRIVILEGED)
    with threadpool_limits(1):
        start = time.process_time()
        model = fitted(X[:rows], y[:rows], Z[:rows], 1.0, rank)
        seconds = time.process_time() - start
    costs = f"{len(model.centres_):,} | {seconds:.1f} | {peak_megabytes():.0f}"
    return f"| {rows:,} | {costs} | {model.score(X[rows:], y[rows:]):.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, help="more data, of over 2,500 rows each")
    tables = {path.name.split(".")[0]: read_data(path) for path in parser.parse_args().tables}
    print("| Rows | Centres | Seconds | Peak memory, MB | Accuracy |\n|---|---|---|---|---|")
    for rows, rank in (4_000, 4_000), (4_000, None), (20_000, None):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(fresh.submit(long_table, rows, rank).result(), flush=True)

    print("\n| Data | Rows | Dense dual, s | `SVMPlus`, s | Times faster | Values differ by |")
    print("|---|---|---|---|---|---|")
    cases = [
        ("synthetic", rows, *make_data(rows + NEW_ROWS, FEATURES, PRIVILEGED))
        for rows in (500, 1_000, 2_000)
    ]
    cases += [(name, 2_000, *data) for name, data in tables.items()]
    with threadpool_limits(1):
        worst = max(against_dense(*case) for case in cases)
        print("\n| Data | Centres | Values differ by | With 500 random centres |")
        print("|---|---|---|---|")
        for name, data in tables.items():
            against_exact(name, 2_500, *data)
    sys.exit(worst > SAME_VALUES)


if __name__ == "__main__":
    main()

"""RBF SVM+ against cvxopt on the dense dual, and its memory on a long table.

Times are CPU seconds on one thread, and include making the kernels.
The exit status is 1 if the decision values on new rows differ by more than 1%.
"""

import argparse
import math
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels
from solver import PRIVILEGED_REG, C, dense_dual, make_data, peak_megabytes
from threadpoolctl import threadpool_limits

from lufe_edge.arrays import Floats
from lufe_edge.learn import SVMPlus

FEATURES, PRIVILEGED, NEW_ROWS = 16, 112, 1000
GAMMA, PRIVILEGED_GAMMA = 0.5 / FEATURES, 0.5 / PRIVILEGED
SAME_VALUES = 0.01


def learner(delta: float) -> SVMPlus:
    return SVMPlus(
        C,
        privileged_reg=PRIVILEGED_REG,
        delta=delta,
        kernel="rbf",
        gamma=GAMMA,
        privileged_kernel="rbf",
        privileged_gamma=PRIVILEGED_GAMMA,
    )


def dense_values(X: Floats, y: Floats, Z: Floats, new: Floats) -> Floats:
    kernel = pairwise_kernels(X, metric="rbf", gamma=GAMMA)
    privileged = pairwise_kernels(Z, metric="rbf", gamma=PRIVILEGED_GAMMA)
    coefficients, bias = dense_dual(kernel, y, privileged)
    return np.asarray(pairwise_kernels(new, X, metric="rbf", gamma=GAMMA) @ coefficients + bias)


def against_dense(rows: int) -> float:
    """Prints a row of the table, and returns the largest difference over the typical value."""
    X, y, Z = make_data(rows + NEW_ROWS, FEATURES, PRIVILEGED)
    new, X, y, Z = X[rows:], X[:rows], y[:rows], Z[:rows]
    start = time.process_time()
    found = learner(math.inf).fit(X, y, X_star=Z).decision_function(new)
    middle = time.process_time()
    expected = dense_values(X, y, Z, new)
    fast, slow = middle - start, time.process_time() - middle
    difference = float(np.abs(found - expected).max() / np.sqrt(np.mean(expected**2)))
    cells = f"{rows:,} | {slow:.2f} | {fast:.2f} | {slow / fast:.1f} | {difference:.2%}"
    print(f"| {cells} |", flush=True)
    return difference


def long_table(rows: int) -> str:
    X, y, Z = make_data(rows + NEW_ROWS, FEATURES, PRIVILEGED)
    with threadpool_limits(1):
        start = time.process_time()
        model = learner(delta=1.0).fit(X[:rows], y[:rows], X_star=Z[:rows])
        seconds = time.process_time() - start
    assert model.converged_
    megabytes = peak_megabytes()
    return f"| {rows:,} | {seconds:.1f} | {megabytes:.0f} | {model.score(X[rows:], y[rows:]):.1%} |"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Rows | Seconds | Peak memory, MB | Accuracy |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print(fresh.submit(long_table, 20_000).result(), flush=True)

    print("\n| Rows | Dense dual, s | `SVMPlus`, s | Times faster | Decision values differ by |")
    print("|---|---|---|---|---|")
    with threadpool_limits(1):
        worst = max(against_dense(rows) for rows in (500, 1_000, 2_000))
    sys.exit(worst > SAME_VALUES)


if __name__ == "__main__":
    main()

"""The SVM+ solver against cvxopt on the dense dual, and how its cost grows with the rows.

Both stop at the same tolerance. Times are CPU seconds on one thread.
The exit status is 1 if the two solvers' weights differ.
"""

import argparse
import math
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from cvxopt import matrix, solvers, spdiag
from scipy.linalg import block_diag
from threadpoolctl import threadpool_limits

from lufe_edge.arrays import Floats
from lufe_edge.learn import SVMPlus
from lufe_edge.learn.solver.interior import TOLERANCE

C, PRIVILEGED_REG = 1.0, 1.0
SAME_WEIGHTS = 1e-4  # relative distance


def make_data(rows: int, features: int, privileged: int) -> tuple[Floats, Floats, Floats]:
    """Overlapping classes. The first privileged feature says how hard each row is."""
    random = np.random.default_rng(0)
    y = np.resize([-1.0, 1.0], rows)
    X = random.standard_normal((rows, features)) + 1.5 * y[:, None] / math.sqrt(features)
    Z = random.standard_normal((rows, privileged))
    Z[:, 0] = 0.1 * Z[:, 0] + np.maximum(0, 1 - y * X.sum(axis=1) / math.sqrt(features))
    return X, y, Z


def ours(X: Floats, y: Floats, Z: Floats, delta: float) -> Floats:
    model = SVMPlus(C, privileged_reg=PRIVILEGED_REG, delta=delta).fit(X, y, X_star=Z)
    assert model.converged_
    assert not model.collapsed_
    return np.asarray(model.coef_[0])


def dense_weights(X: Floats, y: Floats, Z: Floats) -> Floats:
    return dense_dual(X @ X.T, y, Z @ Z.T)[0] @ X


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


def timed(fit: Callable[[], Floats]) -> tuple[float, Floats]:
    """The best of up to 25 runs, stopping after ten seconds."""
    times: list[float] = []
    with threadpool_limits(1):
        while len(times) < 25 and sum(times) < 10:
            start = time.process_time()
            weights = fit()
            times.append(time.process_time() - start)
    return min(times), weights


def time_and_memory(rows: int) -> tuple[float, float]:
    seconds, _ = timed(partial(ours, *make_data(rows, 16, 112), delta=1.0))
    return seconds, peak_megabytes()


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Rows | Seconds | Against a tenth of the rows | Peak memory, MB |\n|---|---|---|---|")
    previous = None
    for rows in 1_000, 10_000, 100_000:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, megabytes = fresh.submit(time_and_memory, rows).result()
        growth = f"{seconds / previous:.1f} times" if previous else ""
        print(f"| {rows:,} | {seconds:.3f} | {growth} | {megabytes:.0f} |", flush=True)
        previous = seconds

    print("\n| Rows | Features | Dense dual, s | `SVMPlus`, s | Times faster | Weights differ by |")
    print("|---|---|---|---|---|---|")
    worst = 0.0
    for rows, features, privileged in (2_000, 16, 112), (200, 300, 10_000):
        data = make_data(rows, features, privileged)
        slow, expected = timed(partial(dense_weights, *data))
        fast, weights = timed(partial(ours, *data, delta=math.inf))
        distance = float(np.linalg.norm(weights - expected) / np.linalg.norm(expected))
        worst = max(worst, distance)
        print(
            f"| {rows:,} | {features} + {privileged:,} | {slow:.3f} | {fast:.3f} "
            f"| {slow / fast:.1f} | {distance:.0e} |"
        )
    sys.exit(worst > SAME_WEIGHTS)


if __name__ == "__main__":
    main()

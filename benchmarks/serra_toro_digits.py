"""The digits experiment of Serra-Toro, Traver and Pla (2014), on the paper's own two grids.

The grids are searched by libsvm and by `pivoting`. Each chosen setting is then fitted by `SVM` or
`SVMPlus`, and the test error is that model's. The paper's p-values are in brackets.
"""

import argparse
import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from experiment import percent, print_table
from joblib import Memory, Parallel, delayed
from pivoting import solve_grid
from scipy.stats import ttest_rel
from serra_toro import DRAWS, PAIRINGS, read_digits
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from lufe_edge.arrays import Floats
from lufe_edge.data import Table
from lufe_edge.learn import SVM, SVMPlus
from lufe_edge.learn.kernels import rbf
from lufe_edge.learn.solver.problem import FLAT
from lufe_edge.study import controls
from lufe_edge.study.dataset import sample
from lufe_edge.study.tasks import truth_of

METHODS = "SVM", "SVM+", "Separable", "Random"
GAMMAS, COSTS = np.exp2(np.arange(-15, 4, 2)), np.exp2(np.arange(-5, 12, 2))
FINE_FACTORS = np.exp2(np.linspace(-1, 1, 11))
SVM_GRID = {"gamma": GAMMAS, "C": COSTS}
# The paper's C_z is `privileged_reg`.
PLUS_GRID = {"gamma": GAMMAS, "privileged_gamma": GAMMAS, "privileged_reg": COSTS, "C": COSTS}

PAPER = {  # by training size, for each of PAIRINGS
    40: (0.000, 0.000, 0.000, 0.934),
    50: (0.002, 0.023, 0.000, 0.472),
    60: (0.005, 0.048, 0.043, 0.005),
    70: (0.001, 0.002, 0.001, 0.473),
    80: (0.001, 0.036, 0.003, 0.114),
    90: (0.000, 0.005, 0.002, 0.398),
}


@dataclass(frozen=True)
class Digits:
    X: Floats
    y: Floats  # -1 for a five, +1 for an eight
    Z: Floats | None

    @classmethod
    def of(cls, table: Table, method: str = "SVM", draw: int = 0) -> "Digits":
        values, digits = table.dense().astype(float), truth_of(table).astype(int)
        is_pixel = np.array([name not in table.privileged for name in table.names])
        poetic, random = values[:, ~is_pixel], np.random.default_rng([draw, len(table)])
        Z = {
            "SVM+": poetic,
            "Separable": controls.separable(digits - 1, poetic.shape[1], random),
            "Random": random.random(poetic.shape),
        }.get(method)
        y = np.where(digits == 8, 1.0, -1.0)
        return cls(normalize(values[:, is_pixel]), y, None if Z is None else normalize(Z))


@dataclass(frozen=True)
class Search:
    """One grid's best setting, and how it was come by."""

    setting: dict[str, float]
    validation_error: float
    test_error: float
    refit_difference: float  # the largest in a decision value, over their root mean square
    points: int
    unsolved: int
    collapsed: int


def planes(train: Digits, gamma: float, grid: dict[str, Floats]) -> Floats:
    """The rows' coefficients, then the bias, at each of the grid's settings with this gamma."""
    kernel = rbf(train.X, train.X, gamma)
    if train.Z is not None:
        privileged = [rbf(train.Z, train.Z, width) for width in grid["privileged_gamma"]]
        found = solve_grid(kernel, train.y, privileged, grid["privileged_reg"], grid["C"])
        return found.reshape(-1, len(kernel) + 1)
    found = np.zeros((len(grid["C"]), len(kernel) + 1))
    for plane, C in zip(found, grid["C"], strict=True):
        svm = SVC(C=C, kernel="precomputed", tol=1e-6).fit(kernel, train.y)
        plane[svm.support_], plane[-1] = svm.dual_coef_[0], svm.intercept_[0]
    return found


def scores(found: Floats, train: Digits, gamma: float, X: Floats) -> Floats:
    return np.asarray(found @ np.vstack([rbf(train.X, X, gamma), np.ones(len(X))]))


def search(train: Digits, validation: Digits, test: Digits, grid: dict[str, Floats]) -> Search:
    """Settings that are unsolved or collapsed are passed over, and a tie goes to the first."""
    found = np.array([planes(train, gamma, grid) for gamma in grid["gamma"]])
    errors, spans = np.empty((2, *found.shape[:2]))
    for i, gamma in enumerate(grid["gamma"]):
        wrong = (scores(found[i], train, gamma, validation.X) > 0) != (validation.y > 0)
        errors[i] = np.count_nonzero(wrong, axis=1) / len(validation.y)
        spans[i] = np.ptp(scores(found[i], train, gamma, train.X), axis=1)
    best = int(np.where(spans >= FLAT, errors, np.inf).argmin())
    setting = dict(zip(grid, list(product(*grid.values()))[best], strict=True))

    plus = SVMPlus(delta=math.inf, privileged_kernel="rbf")
    model = (SVM() if train.Z is None else plus).set_params(kernel="rbf", **setting)
    model.fit(train.X, train.y, X_star=train.Z)
    refitted = model.decision_function(validation.X)
    searched = scores(np.vstack(list(found))[best], train, setting["gamma"], validation.X)
    return Search(
        setting,
        validation_error=1 - model.score(validation.X, validation.y),
        test_error=1 - model.score(test.X, test.y),
        refit_difference=np.abs(searched - refitted).max() / np.sqrt(np.mean(searched**2)),
        points=spans.size,
        unsolved=int(np.isnan(spans).sum()),
        collapsed=int((spans < FLAT).sum()),
    )


def tune(train: Digits, validation: Digits, test: Digits) -> dict[str, Search]:
    coarse = search(train, validation, test, SVM_GRID if train.Z is None else PLUS_GRID)
    around = {name: value * FINE_FACTORS for name, value in coarse.setting.items()}
    return {"coarse": coarse, "fine": search(train, validation, test, around)}


def report(searches: dict[tuple[int, str], list[Search]]) -> None:
    rows = []
    for size in sorted({size for size, _ in searches}):
        errors = np.array([[s.test_error for s in searches[size, method]] for method in METHODS])
        svm, plus, separable, random = errors
        pairs = (plus, svm), (separable, svm), (random, svm), (plus, random)
        ours = (ttest_rel(*pair, alternative="less").pvalue for pair in pairs)
        tests = (f"{o:.3f} ({t:.3f})" for o, t in zip(ours, PAPER[size], strict=True))
        rows.append([size, *(f"{100 * error:.2f}" for error in errors.mean(axis=1)), *tests])
    print_table(["Rows", *METHODS, *PAIRINGS], rows)

    rows = []
    for method in METHODS:
        runs = [s for (_, name), draws in searches.items() if name == method for s in draws]
        counts = np.sum([(s.points, s.unsolved, s.collapsed) for s in runs], axis=0)
        errors = np.mean([(s.validation_error, s.test_error) for s in runs], axis=0)
        difference = max(s.refit_difference for s in runs)
        rows.append([method, *counts, *map(percent, errors), f"{difference:.2%}"])
    header = ["Points", "Unsolved", "Collapsed", "Validation error", "Test error"]
    print_table(["Method", *header, "Refit differs by"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--rows", type=int, nargs="+", choices=PAPER, default=list(PAPER))
    parser.add_argument("--draws", type=int, default=DRAWS)
    parser.add_argument("--cache", type=Path, help="keep results in this folder, to resume")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    data = read_digits(arguments.data)
    assert data.validation is not None
    assert data.test is not None
    held_out = Digits.of(data.validation), Digits.of(data.test)

    cached = delayed(Memory(arguments.cache, verbose=0).cache(tune))
    cases = list(product(range(arguments.draws), arguments.rows, METHODS))
    # The cache hashes this script's classes by name, which the default backend's workers lack.
    results = Parallel(arguments.jobs, "multiprocessing", max_nbytes=None, verbose=1)(
        cached(Digits.of(sample(data.train, size, draw), method, draw), *held_out)
        for draw, size, method in cases
    )
    for stage in "coarse", "fine":
        print(f"After the {stage} grid:\n")
        searches = defaultdict(list)
        for (_, size, method), result in zip(cases, results, strict=True):
            searches[size, method].append(result[stage])
        report(searches)


if __name__ == "__main__":
    main()

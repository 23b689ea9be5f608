"""The grid solver behind the digits experiment gives the models that `SVMPlus` gives."""

import math
from itertools import product

import numpy as np

from benchmarks import pivoting
from lufe_edge.learn import SVMPlus
from lufe_edge.learn.kernels import rbf

random = np.random.default_rng(0)
y = np.resize([-1.0, 1.0, 1.0], 30)
X, Z = random.standard_normal((30, 4)) + 0.5 * y[:, None], random.standard_normal((30, 3))
GAMMA, WIDTHS, REGS, COSTS = 0.2, (2.0**-9, 2.0), (2.0**-3, 2.0**7), (0.5, 2.0**9)
KERNEL, PRIVILEGED = rbf(X, X, GAMMA), [rbf(Z, Z, width) for width in WIDTHS]


def test_every_setting_matches_the_estimator():
    planes = pivoting.solve_grid(KERNEL, y, PRIVILEGED, REGS, COSTS).reshape(-1, len(y) + 1)
    for plane, (width, reg, C) in zip(planes, product(WIDTHS, REGS, COSTS), strict=True):
        model = SVMPlus(C, kernel="rbf", gamma=GAMMA, privileged_reg=reg, delta=math.inf)
        model.set_params(privileged_kernel="rbf", privileged_gamma=width).fit(X, y, X_star=Z)
        expected = model.decision_function(X)
        assert np.ptp(expected) > 0.5
        np.testing.assert_allclose(KERNEL @ plane[:-1] + plane[-1], expected, atol=2e-3)


def test_an_unsolved_setting_is_marked(monkeypatch):
    monkeypatch.setattr(pivoting, "_MOST_PIVOTS", 1)
    assert np.isnan(pivoting.solve_grid(KERNEL, y, PRIVILEGED, REGS, COSTS[1:])).all()

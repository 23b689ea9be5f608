"""The search for one method's parameters: a grid, then optionally finer steps around its best."""

import math
from collections.abc import Callable
from itertools import product

from lufe_edge.learn.learners import PLAIN, parameters_of
from lufe_edge.study.settings import Method, Procedure

GridPoint = tuple[tuple[str, float], ...]  # each parameter's name and value
Grid = dict[str, tuple[float, ...]]
Merit = tuple[bool, float]  # whether every fit was sound, then the validation score


def grid_for(method: Method, procedure: Procedure) -> Grid:
    """The values to try. The network has none, as in the thesis."""
    own = parameters_of(method.learner)
    grid: Grid = {
        name: getattr(procedure, name) for name in ("C", "privileged_reg", "delta") if name in own
    }
    if method.learner == "svm-delta+":
        grid["delta"] = tuple(delta for delta in grid["delta"] if delta < math.inf) or (1.0,)
    # Learners are handed the kernel's factor, so one with no kernel of its own can use it too.
    if "C" in own and procedure.kernel == "rbf":
        grid["gamma_scale"] = procedure.gamma_scale
    has_kernel = not (method.learner in PLAIN or method.takes_features)
    if has_kernel and "C" in own and procedure.privileged_kernel == "rbf":
        grid["privileged_gamma_scale"] = procedure.privileged_gamma_scale
    return {name: tuple(sorted(set(values))) for name, values in grid.items()}


def points(grid: Grid) -> list[GridPoint]:
    return [tuple(zip(grid, values, strict=True)) for values in product(*grid.values())]


def search(grid: Grid, merit: Callable[[GridPoint], Merit], refine: int) -> list[GridPoint]:
    """Every point tried, best first. Of equals, the one tried first leads: the smallest C."""
    tried = {point: merit(point) for point in points(grid)}
    for halvings, (name, values) in product(range(1, refine + 1), grid.items()):
        if len(values) < 2 or values[-1] == math.inf:
            continue
        ratio = (values[-1] / values[0]) ** (1 / (len(values) - 1) / 2**halvings)
        best = dict(max(tried, key=tried.__getitem__))
        for value in best[name] / ratio, best[name] * ratio:
            point = tuple((best | {name: value}).items())
            tried[point] = merit(point)
    return sorted(tried, key=tried.__getitem__, reverse=True)

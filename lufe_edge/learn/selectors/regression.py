"""The selectors that have a form for a continuous target, under the same names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_selection import mutual_info_regression
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.hsic import backward_elimination
from lufe_edge.learn.selectors import filters
from lufe_edge.learn.selectors.elimination import by_trees, by_weights
from lufe_edge.learn.selectors.filters import Discounts, SelectionProblem, best_first, no_discounts
from lufe_edge.learn.selectors.greedy import by_ridge
from lufe_edge.learn.selectors.registry import rank

_RIDGE = 0.003


@dataclass(frozen=True, kw_only=True)
class _RegressionProblem(SelectionProblem):
    targets: Floats


def _correlations(problem: _RegressionProblem) -> Floats:
    return np.asarray(np.abs((problem.targets - problem.targets.mean()) @ problem.standardised))


def _anova(problem: _RegressionProblem) -> Ints:
    """The F-test of a straight line, which orders columns as their correlations do."""
    return best_first(_correlations(problem))


def _mutual_information(problem: _RegressionProblem) -> Ints:
    return best_first(mutual_info_regression(problem.X, problem.targets, random_state=problem.seed))


def _bahsic(problem: _RegressionProblem) -> Ints:
    return backward_elimination(problem.standardised, problem.targets, problem.step)


def _rfe(problem: _RegressionProblem) -> Ints:
    return by_weights(Ridge(), problem, problem.targets, _correlations(problem))


def _forward(problem: _RegressionProblem) -> Ints:
    X, k = problem.scaled, problem.k
    return by_ridge(X, problem.targets[:, None], k, problem.discounts, _RIDGE)[:k]


def _trees(problem: _RegressionProblem) -> Ints:
    return by_trees(ExtraTreeRegressor, problem, problem.targets, _anova(problem))


_RANKERS: dict[str, Callable[[Any], Ints]] = {
    "anova": _anova,
    "mi": _mutual_information,
    "bahsic": _bahsic,
    "rfe": _rfe,
    "forward": _forward,
    "random": filters.random,
    "trees": _trees,
}
SELECTORS = tuple(_RANKERS)


def rank_for_target(
    selector: str,
    X: Floats,
    targets: Floats,
    counts: tuple[int, ...],
    *,
    step: float = 0.1,
    seed: int = 0,
    discounts: Discounts = no_discounts,
) -> Ints:
    """Every column's index, best first. `SelectionProblem` explains the arguments."""

    def completed(problem: Any) -> Ints:
        ranking, rest = _RANKERS[selector](problem), _anova(problem)
        return np.concatenate([ranking, rest[~np.isin(rest, ranking)]])

    one_class, weights = np.zeros(len(X), np.int64), np.ones(len(X))
    problem = _RegressionProblem(
        X, one_class, counts, weights, seed, step, discounts=discounts, targets=targets
    )
    return rank(completed, problem)

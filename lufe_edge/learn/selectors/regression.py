"""The selectors that have a form for a continuous target, under the same names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_selection import mutual_info_regression
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.hsic import backward_elimination
from lufe_edge.learn.selectors import filters
from lufe_edge.learn.selectors.elimination import by_trees, by_weights
from lufe_edge.learn.selectors.filters import best_first
from lufe_edge.learn.selectors.greedy import rank_by_scores
from lufe_edge.learn.selectors.registry import rank
from lufe_edge.learn.selectors.request import Discounts, Request, no_discounts


@dataclass(frozen=True, kw_only=True)
class _Request(Request):
    targets: Floats


def _correlations(request: _Request) -> Floats:
    return np.asarray(np.abs((request.targets - request.targets.mean()) @ request.standardised))


def _anova(request: _Request) -> Ints:
    """The F-test of a straight line, which orders columns as their correlations do."""
    return best_first(_correlations(request))


def _mutual_information(request: _Request) -> Ints:
    return best_first(mutual_info_regression(request.X, request.targets, random_state=request.seed))


def _bahsic(request: _Request) -> Ints:
    return backward_elimination(request.standardised, request.targets, request.step)


def _rfe(request: _Request) -> Ints:
    return by_weights(Ridge(), request, request.targets, _correlations(request))


def _forward(request: _Request) -> Ints:
    return rank_by_scores(request.scaled, request.targets[:, None], request.k, request.discounts)


def _forest(request: _Request) -> Ints:
    forest = ExtraTreesRegressor(100, max_features=0.3, random_state=request.seed)
    return best_first(forest.fit(request.X, request.targets).feature_importances_)


def _trees(request: _Request) -> Ints:
    return by_trees(ExtraTreeRegressor, request, request.targets, _anova(request))


_RANKERS: dict[str, Callable[[Any], Ints]] = {
    "anova": _anova,
    "mi": _mutual_information,
    "bahsic": _bahsic,
    "rfe": _rfe,
    "forward": _forward,
    "forest": _forest,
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
    """Every column's index, best first. The arguments are as for `rank_features` and `Request`."""

    def completed(request: Any) -> Ints:
        ranking, rest = _RANKERS[selector](request), _anova(request)
        return np.concatenate([ranking, rest[~np.isin(rest, ranking)]])

    one_class, weights = np.zeros(len(X), np.int64), np.ones(len(X))
    request = _Request(
        X, one_class, counts, weights, seed, step, discounts=discounts, targets=targets
    )
    return rank(completed, request)

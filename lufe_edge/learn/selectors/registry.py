"""The selectors by name, and any of them as a step of a scikit-learn pipeline."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.learn import validation
from lufe_edge.learn.selectors import elimination, filters, greedy
from lufe_edge.learn.selectors.filters import SelectionProblem

Ranker = Callable[[SelectionProblem], Ints]

_DEFAULT_K = 16

RANKERS: dict[str, Ranker] = {
    "anova": filters.anova,
    "chi2": filters.chi_squared,
    "mi": filters.mutual_information,
    "bahsic": elimination.bahsic,
    "rfe": elimination.rfe,
    "forward": greedy.forward,
    "random": filters.random,
    "discriminant": greedy.discriminant,
    "sparse": elimination.sparse,
    "trees": elimination.trees,
    "taught": greedy.taught,
}
SELECTORS = tuple(RANKERS)
_GREEDY = ("forward", "discriminant", "taught")
SELECTORS_USING_K = ("rfe", "sparse", "trees", *_GREEDY)
SELECTORS_FOR_ONE_K = ("rfe", "taught")  # their k columns have no order of their own
SELECTORS_BLIND_TO_COSTS = tuple(name for name in RANKERS if name not in _GREEDY)


def rank_features(
    selector: str | Ranker, X: Floats, y: Any, k: int, *, step: float = 0.1, seed: int = 0
) -> Ints:
    """Every column's index, best first, with constant columns last.

    k is the number to be kept. Columns that a selector never came to follow in ANOVA's order.
    `step` is how many columns `rfe` and `bahsic` drop at a time: a count, or below 1 a share.
    """
    if isinstance(selector, str) and selector not in SELECTORS:
        raise LufeError(f"There is no selector {selector!r}", f"Choose from {', '.join(SELECTORS)}")
    ranker = RANKERS[selector] if isinstance(selector, str) else selector
    X, labels = np.asarray(X), np.unique(y, return_inverse=True)[1]
    problem = SelectionProblem(X, labels, (k,), np.ones(len(X)), seed, step)
    return rank(lambda varying: _completed(ranker(varying), varying), problem)


def rank(ranker: Ranker, problem: SelectionProblem) -> Ints:
    """At least k columns, best first. The ranker never sees a constant one: those come last."""
    varies = np.ptp(problem.X, axis=0) > 0
    columns = np.flatnonzero(varies)
    if len(columns) > 1:
        columns = columns[ranker(problem.only(columns))]
    return np.concatenate([columns, np.flatnonzero(~varies)])


def rank_with(selector: Any, X: Floats, y: Any) -> tuple[Ints, int]:
    """The ranking by any scikit-learn selector, and how many columns it keeps."""
    fitted = clone(selector).fit(X, y)
    kept = fitted.get_support()
    return np.lexsort((-np.nan_to_num(_merit(fitted, X, y)), ~kept)), int(kept.sum())


def unselected(ranking: Ints, k: int, share: float = 100) -> Ints:
    """The best `share` per cent of the columns after the first k; if negative, the worst."""
    rest = ranking[k:]
    count = math.ceil(len(rest) * abs(share) / 100)
    return rest[:count] if share >= 0 else rest[len(rest) - count :]


def _completed(ranking: Ints, problem: SelectionProblem) -> Ints:
    if len(ranking) == problem.X.shape[1]:
        return ranking
    rest = filters.anova(problem)
    return np.concatenate([ranking, rest[~np.isin(rest, ranking)]])


def _merit(fitted: Any, X: Floats, y: Any) -> Floats:
    """A fitted selector's own scores, wherever it keeps them; failing that, ANOVA's."""
    model = getattr(fitted, "estimator_", None)
    if hasattr(fitted, "order_"):
        return -np.argsort(fitted.order_).astype(np.float64)
    if hasattr(fitted, "ranking_"):
        return -np.asarray(fitted.ranking_, dtype=np.float64)
    for holder, name in (
        (fitted, "scores_"),
        (fitted, "variances_"),
        (model, "feature_importances_"),
    ):
        if hasattr(holder, name):
            return np.asarray(getattr(holder, name))
    if model is not None and hasattr(model, "coef_"):
        return np.asarray(np.abs(np.atleast_2d(model.coef_)).sum(axis=0))
    return filters.f_scores(X, y)


@dataclass(repr=False, eq=False)
class SelectFeatures(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the k columns that a named selector ranks first.

    Parameters
    ----------
    selector : a selector's name, as `--selector` takes it.
    k : how many columns to keep. None keeps 16, or all if there are fewer.
    step : how many columns "rfe" and "bahsic" drop at a time: a count, or below 1 a share.
    random_state : the selector's seed.

    Attributes
    ----------
    order_ : every column's index, best first.
    k_ : how many of them are kept.
    """

    selector: str = "discriminant"
    _: KW_ONLY
    k: int | None = None
    step: float = 0.1
    random_state: int = 0

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_among(SELECTORS, selector=self.selector)
        validation.require_positive(step=self.step)
        X, labels = validation.training_data(self, X, y)
        check_k(self.k, X.shape[1])
        self.k_ = self.k or min(_DEFAULT_K, X.shape[1])
        self.order_ = rank_features(
            self.selector, X, labels, self.k_, step=self.step, seed=self.random_state
        )
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(len(self.order_)), self.order_[: self.k_])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def check_k(k: int | None, width: int) -> None:
    if not (k is None or (isinstance(k, Integral) and 1 <= k <= width)):
        raise ValueError(f"k must be from 1 to n_features={width}, not {k!r}")

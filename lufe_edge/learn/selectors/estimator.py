"""Any named selector, as a step of a scikit-learn pipeline."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from lufe_edge.arrays import Bools
from lufe_edge.learn import validation
from lufe_edge.learn.selectors.registry import SELECTORS, rank_features

_DEFAULT_K = 16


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

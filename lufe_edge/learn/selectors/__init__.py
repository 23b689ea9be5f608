"""Feature selectors. Each ranks the columns, so the unselected ones have an order too."""

from lufe_edge.learn.selectors.filters import Discounts, SelectionProblem, no_discounts
from lufe_edge.learn.selectors.registry import (
    RANKERS,
    SELECTORS,
    SELECTORS_BLIND_TO_COSTS,
    SELECTORS_FOR_ONE_K,
    SELECTORS_USING_K,
    SelectFeatures,
    rank,
    rank_features,
    rank_with,
    unselected,
)

__all__ = [
    "RANKERS",
    "SELECTORS",
    "SELECTORS_BLIND_TO_COSTS",
    "SELECTORS_FOR_ONE_K",
    "SELECTORS_USING_K",
    "Discounts",
    "SelectFeatures",
    "SelectionProblem",
    "no_discounts",
    "rank",
    "rank_features",
    "rank_with",
    "unselected",
]

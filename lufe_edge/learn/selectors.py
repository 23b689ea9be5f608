"""Feature selectors. Each ranks every column, so the unselected ones have an order too."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE, chi2, f_classif, mutual_info_classif

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.learn.hsic import backward_elimination
from lufe_edge.learn.svm import SVM

_RIDGE = 1e-3  # against columns of unit length


@dataclass(frozen=True)
class _Request:
    X: Floats  # no constant columns
    labels: Ints
    k: int
    step: float
    seed: int

    @property
    def standardised(self) -> Floats:
        return np.asarray((self.X - self.X.mean(axis=0)) / self.X.std(axis=0))


def rank_features(
    selector: str, X: Floats, y: Any, k: int, *, step: float = 0.1, seed: int = 0
) -> Ints:
    """Every column's index, best first, with constant columns last.

    Only `rfe` and `forward` look at k, the number to be kept. `step` is how many columns `rfe`
    and `bahsic` drop at a time: a count, or below 1 a share.
    """
    check_selector(selector)
    varies = np.ptp(X, axis=0) > 0
    columns = np.flatnonzero(varies)
    if len(columns) > 1:
        labels = np.unique(y, return_inverse=True)[1]
        request = _Request(X[:, columns], labels, min(k, len(columns)), step, seed)
        columns = columns[_RANKERS[selector](request)]
    return np.concatenate([columns, np.flatnonzero(~varies)])


def rank_with(selector: Any, X: Floats, y: Any) -> tuple[Ints, int]:
    """The ranking by any scikit-learn selector, and how many columns it keeps."""
    fitted = clone(selector).fit(X, y)
    kept = fitted.get_support()
    return np.lexsort((-np.nan_to_num(_merit(fitted, X, y)), ~kept)), int(kept.sum())


def check_selector(name: str) -> None:
    if name not in SELECTORS:
        raise LufeError(f"There is no selector {name!r}", f"Choose from {', '.join(SELECTORS)}")


def unselected(ranking: Ints, k: int, share: float = 100) -> Ints:
    """The best `share` per cent of the columns after the first k; if negative, the worst."""
    rest = ranking[k:]
    count = math.ceil(len(rest) * abs(share) / 100)
    return rest[:count] if share >= 0 else rest[len(rest) - count :]


def _merit(fitted: Any, X: Floats, y: Any) -> Floats:
    """A fitted selector's own scores, wherever it keeps them; failing that, ANOVA's."""
    model = getattr(fitted, "estimator_", None)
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
    return _f_scores(X, y)


def _best_first(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")


def _f_scores(X: Floats, y: Any) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        scores = f_classif(X, y)[0]
    # A column that is constant within each class divides by zero, or by rounding of either sign.
    return np.asarray(np.abs(scores))


def _anova(request: _Request) -> Ints:
    return _best_first(_f_scores(request.standardised, request.labels))


def _chi2(request: _Request) -> Ints:
    X = request.standardised
    return _best_first(chi2(X - X.min(axis=0), request.labels)[0])


def _mutual_information(request: _Request) -> Ints:
    """Columns with few distinct values are counted; the rest go by nearest neighbours."""
    X, labels = request.X, request.labels
    codes = rankdata(X, method="dense", axis=0).astype(np.int64) - 1
    discrete = codes.max(axis=0) < math.sqrt(len(X))
    scores = np.empty(X.shape[1])
    scores[discrete] = _counted_information(codes[:, discrete], labels)
    if not discrete.all():
        scores[~discrete] = mutual_info_classif(X[:, ~discrete], labels, random_state=request.seed)
    return _best_first(scores)


def _counted_information(codes: Ints, labels: Ints) -> Floats:
    """What scikit-learn gives for discrete columns, but for all at once: text has thousands."""
    width, values = codes.shape[1], codes.max(initial=0) + 1
    cells = codes + values * np.arange(width)

    def entropy(rows: Ints) -> Floats:
        counts = np.bincount(rows.ravel(), minlength=width * values).reshape(width, values)
        return np.asarray(entr(counts / len(rows)).sum(axis=1))

    within = (np.mean(labels == c) * entropy(cells[labels == c]) for c in np.unique(labels))
    return entropy(cells) - sum(within)


def _bahsic(request: _Request) -> Ints:
    return backward_elimination(request.standardised, request.labels, request.step)


def _rfe(request: _Request) -> Ints:
    X = request.standardised
    step = request.step if request.step < 1 else int(request.step)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rounds = (
            RFE(SVM(), n_features_to_select=request.k, step=step).fit(X, request.labels).ranking_
        )
    return np.lexsort((-_f_scores(X, request.labels), rounds))  # ANOVA orders each round's columns


def _forward(request: _Request) -> Ints:
    """Greedy ridge regression on one-hot labels, by extending a Cholesky factor a row at a time.

    The columns left over are ranked by what each would add next.
    """
    X = request.standardised / math.sqrt(len(request.X))
    covariance = X.T @ np.eye(request.labels.max() + 1)[request.labels]
    variance = np.full(X.shape[1], 1 + _RIDGE)  # both hold what the chosen columns leave over
    factor = np.zeros((request.k, X.shape[1]))
    chosen: list[int] = []
    while True:
        gain = np.einsum("ij,ij->i", covariance, covariance) / variance
        gain[chosen] = -np.inf
        if len(chosen) == request.k:
            return np.concatenate([chosen, _best_first(gain)[: -request.k]]).astype(np.int64)
        best = int(gain.argmax())
        length = math.sqrt(variance[best])
        row = (X[:, best] @ X - factor[:, best] @ factor) / length
        covariance -= np.outer(row, covariance[best] / length)
        variance -= row * row
        factor[len(chosen)] = row
        chosen.append(best)


def _forest(request: _Request) -> Ints:
    forest = ExtraTreesClassifier(100, random_state=request.seed).fit(request.X, request.labels)
    return _best_first(forest.feature_importances_)


def _random(request: _Request) -> Ints:
    return np.random.default_rng(request.seed).permutation(request.X.shape[1])


_RANKERS: dict[str, Callable[[_Request], Ints]] = {
    "anova": _anova,
    "chi2": _chi2,
    "mi": _mutual_information,
    "bahsic": _bahsic,
    "rfe": _rfe,
    "forward": _forward,
    "forest": _forest,
    "random": _random,
}
SELECTORS = tuple(_RANKERS)
SELECTORS_USING_K = ("rfe", "forward")

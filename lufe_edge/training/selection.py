"""Selectors that judge features by the classifier they make together, beside those of `learn`."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier

from lufe_edge import learn
from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.training.scaling import class_means
from lufe_edge.training.softmax import fit_softmax

_SHRINKAGE = 0.1  # added to each variance within the classes
_SHORTLIST = 48
_JUDGED_SCORES = 30_000  # rows x classes
_HOPELESS = 0.02  # a row whose class gets less belief than this hardly counts
_ELIMINATED_FROM = 1000
_ENDGAME = 32

Counts = tuple[int, ...]


def rank(selector: str, X: Floats, labels: Ints, weights: Floats, ks: Counts, seed: int) -> Ints:
    """Standardised columns, in an order whose first k are the choice for each k of `ks`."""
    if selector not in _WRAPPERS:
        return learn.rank_features(selector, X, labels, max(ks), seed=seed)[: max(ks)]
    varies = np.ptp(X, axis=0) > 0
    columns = np.flatnonzero(varies)
    if len(columns) > 1:
        possible = tuple(min(k, len(columns)) for k in ks)
        columns = columns[_WRAPPERS[selector](X[:, columns], labels, weights, possible, seed)]
    return np.concatenate([columns, np.flatnonzero(~varies)])[: max(ks)]


def _discriminant(X: Floats, labels: Ints, weights: Floats, ks: Counts, seed: int) -> Ints:
    """Add the feature that most lowers a linear discriminant's log loss.

    Unlike least squares, this loss ignores classes that are already told apart.
    """
    means = class_means(X, labels)
    within = (X - means[labels]) * np.sqrt(weights / len(X))[:, None]
    variance = np.square(within).sum(axis=0) + _SHRINKAGE
    prior = np.bincount(labels, weights)
    judged = sample_rows(len(X), max(_JUDGED_SCORES // len(prior), 5 * len(prior)))
    X, labels, weights = X[judged], labels[judged], weights[judged]
    own = labels, np.arange(len(X))
    scores = np.tile(np.log(prior)[:, None], len(X))

    # X, means and variance hold what the chosen features leave unexplained.
    factor = np.zeros((max(ks), X.shape[1]))
    chosen: list[int] = []
    while len(chosen) < max(ks):
        errors = -softmax(scores, axis=0)
        errors[own] += 1
        errors *= weights
        slope = (means * (errors @ X - means * errors.sum(axis=1)[:, None] / 2)).sum(axis=0)
        promise = np.abs(slope) / variance
        promise[chosen] = -1
        short = np.argsort(-promise, kind="stable")[: min(_SHORTLIST, X.shape[1] - len(chosen))]

        mean = means[:, None, short]
        trials = scores[:, :, None] + mean / variance[short] * (X[:, short] - mean / 2)
        belief = softmax(trials.astype(np.float32), axis=0)[own]
        winner = int((weights @ np.log(belief + _HOPELESS)).argmax())
        scores, best = trials[:, :, winner], int(short[winner])

        covariance = within[:, best] @ within - factor[:, best] @ factor
        X = X - np.outer(X[:, best], covariance / variance[best])
        means = means - np.outer(means[:, best], covariance / variance[best])
        factor[len(chosen)] = covariance / np.sqrt(variance[best])
        variance = (variance - factor[len(chosen)] ** 2).clip(min=_SHRINKAGE)
        chosen.append(best)
    return np.array(chosen)


def _sparse(X: Floats, labels: Ints, weights: Floats, ks: Counts, seed: int) -> Ints:
    """Drop the features with the least weight in a softmax model, and shrink the weak ones more.

    The shrinking makes near copies compete, as a group lasso would.
    """
    order = _entrants(X, labels, ks)
    gate, model = np.ones(len(order)), None
    for size, kept in _rounds(len(order), ks, far=0.7, near=0.9):
        model = fit_softmax(X[:, order[:size]] * gate, labels, weights / 10, 25, model)
        effect = model[:, :-1] * gate
        strength = np.linalg.norm(effect, axis=0) + 1e-12
        best = np.argsort(-strength, kind="stable")
        order[:size], best = order[best], best[:kept]
        gate = np.sqrt(strength[best] / strength[best].mean())
        model = np.column_stack([effect[:, best] / gate, model[:, -1]])
    return order


def _trees(X: Floats, labels: Ints, weights: Floats, ks: Counts, seed: int) -> Ints:
    """Drop the features that randomised trees use least. They see what no straight line can."""
    order = _entrants(X, labels, ks)
    rows = sample_rows(len(X), 1500)
    for size, _ in _rounds(len(order), ks, far=0.4, near=0.7):
        forest = ExtraTreesClassifier(
            30, max_features=0.3 if size < 64 else "sqrt", random_state=seed
        )
        forest.fit(X[np.ix_(rows, order[:size])], labels[rows], weights[rows])
        order[:size] = order[np.argsort(-forest.feature_importances_, kind="stable")]
    return order


def _entrants(X: Floats, labels: Ints, ks: Counts) -> Ints:
    return learn.rank_features("anova", X, labels, 1)[: max(_ELIMINATED_FROM, 2 * max(ks))]


def _rounds(size: int, ks: Counts, *, far: float, near: float) -> Iterator[tuple[int, int]]:
    """How many features enter and leave each round. Steps shorten towards the end."""
    while True:
        kept = max(min(ks), int(size * (far if size > max(_ENDGAME, 3 * min(ks)) else near)))
        yield size, kept
        if kept == min(ks):
            return
        size = kept


_WRAPPERS: dict[str, Callable[[Floats, Ints, Floats, Counts, int], Ints]] = {
    "discriminant": _discriminant,
    "sparse": _sparse,
    "trees": _trees,
}
SELECTORS = (*learn.SELECTORS, *_WRAPPERS, "teacher")  # the last is in teacher.py

"""Selectors that start from many columns, and drop the weakest round by round."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE
from sklearn.tree import ExtraTreeClassifier

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.hsic import backward_elimination
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.selectors.filters import SelectionProblem, anova, f_scores
from lufe_edge.learn.softmax import fit_softmax
from lufe_edge.learn.svm import SVM

_ELIMINATED_FROM = 1000
_ENDGAME = 32
_TREES = 30


def bahsic(problem: SelectionProblem) -> Ints:
    return backward_elimination(problem.standardised, problem.labels, problem.step)


def rfe(problem: SelectionProblem) -> Ints:
    return by_weights(
        SVM(), problem, problem.labels, f_scores(problem.standardised, problem.labels)
    )


def by_weights(
    learner: Any, problem: SelectionProblem, labels: Ints | Floats, merit: Floats
) -> Ints:
    """Drop what a linear learner weighs least. `merit` orders the columns of one round."""
    X = problem.standardised
    step = problem.step if problem.step < 1 else int(problem.step)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rounds = RFE(learner, n_features_to_select=problem.k, step=step).fit(X, labels).ranking_
    return np.lexsort((-merit, rounds))


def sparse(problem: SelectionProblem) -> Ints:
    """Drop the features with the least weight in a softmax model, and shrink the weak ones more.

    The shrinking makes near copies compete, as a group lasso would.
    """
    X, labels, weights = problem.scaled, problem.labels, problem.weights
    order = _entrants(anova(problem), problem.k)
    gate, model = np.ones(len(order)), None
    for size, kept in _rounds(len(order), problem.counts, far=0.7, near=0.9):
        model = fit_softmax(X[:, order[:size]] * gate, labels, weights / 10, 25, model)
        effect = model[:, :-1] * gate
        strength = np.linalg.norm(effect, axis=0) + 1e-12
        best = np.argsort(-strength, kind="stable")
        order[:size], best = order[best], best[:kept]
        gate = np.sqrt(strength[best] / strength[best].mean())
        model = np.column_stack([effect[:, best] / gate, model[:, -1]])
    return order


def trees(problem: SelectionProblem) -> Ints:
    """Drop the features that randomised trees use least. They see what no straight line can."""
    return by_trees(ExtraTreeClassifier, problem, problem.labels, anova(problem))


def by_trees(kind: Any, problem: SelectionProblem, labels: Ints | Floats, order: Ints) -> Ints:
    """`order` is a first ranking, of which only the best enter."""
    X, weights, order = problem.scaled, problem.weights, _entrants(order, problem.k)
    rows = sample_rows(len(X), 1500)
    X, labels, weights = X[rows].astype(np.float32), labels[rows], weights[rows]
    random = np.random.RandomState(problem.seed)
    for size, _ in _rounds(len(order), problem.counts, far=0.4, near=0.7):
        # One tree, grown again and again: a forest spends longer on copying and checking.
        tree = kind(max_features=0.3 if size < 64 else "sqrt", random_state=random)
        kept = np.asfortranarray(X[:, order[:size]])
        with config_context(skip_parameter_validation=True):
            use = sum(
                tree.fit(
                    kept, labels, weights, check_input=False
                ).tree_.compute_feature_importances()
                for _ in range(_TREES)
            )
        order[:size] = order[np.argsort(-use, kind="stable")]
    return order


def _entrants(order: Ints, k: int) -> Ints:
    return order[: max(_ELIMINATED_FROM, 2 * k)]


def _rounds(
    size: int, ks: tuple[int, ...], *, far: float, near: float
) -> Iterator[tuple[int, int]]:
    """How many features enter and leave each round. Steps shorten towards the end."""
    while True:
        kept = max(min(ks), int(size * (far if size > max(_ENDGAME, 3 * min(ks)) else near)))
        yield size, kept
        if kept == min(ks):
            return
        size = kept

"""From scores to a class. The one tie rule: the class that comes first wins."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Floats, Ints

Decision = Literal["votes", "largest"]
"""`votes`: a score for each pair of classes, in the order (0, 1), (0, 2) ... (1, 2) ...; above zero
is a vote for the second, otherwise for the first. Two classes have one such score.
`largest`: a score for each class."""


def score_count(decision: Decision, n_classes: int) -> int:
    return n_classes if decision == "largest" else n_classes * (n_classes - 1) // 2


def decide(scores: NDArray[Any], decision: Decision, n_classes: int) -> Ints:
    """The winning class of each row."""
    if decision == "largest":
        return np.asarray(scores.argmax(axis=1), dtype=np.int64)
    first, second = _pairs(n_classes)
    ballots = np.where(scores > 0, second, first) + n_classes * np.arange(len(scores))[:, None]
    votes = np.bincount(ballots.ravel(), minlength=n_classes * len(scores))
    return np.asarray(votes.reshape(-1, n_classes).argmax(axis=1), dtype=np.int64)


def margins(scores: NDArray[Any], decision: Decision, n_classes: int) -> NDArray[Any]:
    """The winner's lead over its nearest rival, or zero where it lost one of its pairs."""
    if decision == "largest":
        ordered = np.sort(scores, axis=1)
        return np.asarray(ordered[:, -1] - ordered[:, -2])
    winner = decide(scores, decision, n_classes)[:, None]
    first, second = _pairs(n_classes)
    leads = np.where(second == winner, scores, -scores)[(first == winner) | (second == winner)]
    return np.asarray(leads.reshape(-1, n_classes - 1).min(axis=1).clip(min=0))


def class_support(scores: Floats, decision: Decision, n_classes: int) -> Floats:
    """A score for each class. Under votes, that is how it did against its hardest rival."""
    if decision == "largest":
        return scores
    first, second = _pairs(n_classes)
    leads = (
        np.where(second == own, scores, -scores)[:, (first == own) | (second == own)]
        for own in range(n_classes)
    )
    return np.column_stack([lead.min(axis=1) for lead in leads])


@lru_cache(maxsize=4)
def _pairs(n_classes: int) -> tuple[Ints, ...]:
    """The first and the second class of each score."""
    return np.triu_indices(n_classes, 1)

"""An ordinary SVM that reads every feature: what selecting k of them is measured against."""

import numpy as np
from sklearn.svm import SVC

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.floating import squared_distances
from lufe_edge.training.lesson import Lesson
from lufe_edge.training.rows import Rows
from lufe_edge.training.trials import Fold, score

_MOST_ROWS = 4000  # the kernel is held whole
_TUNING_VERDICTS = 500
_SETTINGS = ((1.0, 10.0), (0.1, 10.0), (1.0, 1.0), (0.1, 100.0))  # gamma x features, and C


def all_features_svm(folds: list[Fold], lesson: Lesson, unseen: Rows, settings: int) -> Ints:
    """The answers to `unseen` of an RBF SVM, tuned on the first folds."""
    grid = _SETTINGS[:settings]
    if len(grid) > 1:
        judged = np.cumsum([len(rows) for _, rows in folds])
        folds = folds[: np.searchsorted(judged, _TUNING_VERDICTS) + 1]
        truth = np.concatenate([rows.labels for _, rows in folds])
        answers = np.hstack([_answers(*fold, grid) for fold in folds])
        grid = (grid[np.argmax([score(truth, each, lesson.terms.balanced) for each in answers])],)
    return np.asarray(_answers(lesson, unseen, grid)[0])


def _answers(lesson: Lesson, unseen: Rows, grid: tuple[tuple[float, float], ...]) -> Ints:
    if len(lesson.rows) > _MOST_ROWS:
        lesson = Lesson(lesson.rows.sample(_MOST_ROWS, lesson.terms.seed), lesson.terms)
    X = lesson.scaled

    def distances(rows: Floats) -> Floats:
        return np.asarray(squared_distances(rows, X) / X.shape[1])

    among = distances(X)
    weight = "balanced" if lesson.terms.balanced else None
    svms = [
        SVC(C=C, kernel="precomputed", class_weight=weight).fit(
            np.exp(-gamma * among), lesson.rows.labels
        )
        for gamma, C in grid
    ]
    answers = []
    for part in np.array_split(np.arange(len(unseen)), len(unseen) // 1000 + 1):
        apart = distances(lesson.scaling.apply(unseen.take(part).values(lesson.columns)))
        answers.append(
            [
                svm.predict(np.exp(-gamma * apart))
                for svm, (gamma, _) in zip(svms, grid, strict=True)
            ]
        )
    return np.hstack(answers)

"""An ordinary SVM that reads every feature: what selecting k of them is measured against."""

from dataclasses import replace

import numpy as np
from sklearn.svm import SVC

from lufe_edge.arrays import Floats, Ints
from lufe_edge.evaluation.classification import accuracy
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.tasks.task import ValidationFold

_MOST_ROWS = 4000  # the kernel is held whole
_TUNING_ROWS = 500
_SETTINGS = ((1.0, 10.0), (0.1, 10.0), (1.0, 1.0), (0.1, 100.0))  # gamma x features, and C


def all_features_svm(
    rows: TrainingSet, folds: list[ValidationFold], unseen: Examples, settings: int, balanced: bool
) -> Ints:
    """The answers to `unseen` of an RBF SVM, tuned on the first folds."""
    grid = _SETTINGS[:settings]
    if len(grid) > 1:
        tested = np.cumsum([len(test) for _, test in folds])
        folds = folds[: np.searchsorted(tested, _TUNING_ROWS) + 1]
        truth = np.concatenate([test.targets for _, test in folds])
        answers = np.hstack([_answers(*fold, grid, balanced) for fold in folds])
        grid = (grid[np.argmax([accuracy(truth, each, balanced) for each in answers])],)
    return np.asarray(_answers(rows, unseen, grid, balanced)[0])


def _answers(
    rows: TrainingSet, unseen: Examples, grid: tuple[tuple[float, float], ...], balanced: bool
) -> Ints:
    if len(rows.examples) > _MOST_ROWS:
        sample = rows.examples.sample(_MOST_ROWS, rows.settings.seed)
        rows = TrainingSet(sample, replace(rows.settings, copier=None))
    X = rows.scaled

    def distances(values: Floats) -> Floats:
        return np.asarray(squared_distances(values, X) / X.shape[1])

    among = distances(X)
    weight = "balanced" if balanced else None
    svms = [
        SVC(C=C, kernel="precomputed", class_weight=weight).fit(
            np.exp(-gamma * among), rows.examples.targets
        )
        for gamma, C in grid
    ]
    answers = []
    for part in np.array_split(np.arange(len(unseen)), len(unseen) // 1000 + 1):
        apart = distances(rows.scaling.apply(unseen.take(part).values(rows.columns)))
        answers.append(
            [
                svm.predict(np.exp(-gamma * apart))
                for svm, (gamma, _) in zip(svms, grid, strict=True)
            ]
        )
    return np.hstack(answers)

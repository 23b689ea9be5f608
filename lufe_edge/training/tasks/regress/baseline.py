"""An ordinary SVR that reads every feature: what selecting k of them is measured against."""

import numpy as np
from sklearn.svm import SVR

from lufe_edge.arrays import Floats
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.tasks.task import ValidationFold

_MOST_ROWS, _TUNING_ROWS = 4000, 1000
_SETTINGS = ((1.0, 3.0), (0.1, 3.0), (1.0, 0.3), (0.3, 30.0))  # gamma x features, and C


def all_features_svr(
    rows: TrainingSet, folds: list[ValidationFold], unseen: Examples, settings: int
) -> Floats:
    """The answers to `unseen` of an RBF SVR, tuned on the first fold."""
    train, test = folds[0]

    def error(setting: tuple[float, float]) -> float:
        return float(np.square(_answers(train, test, *setting, _TUNING_ROWS) - test.targets).sum())

    best = min(_SETTINGS[:settings], key=error) if settings > 1 else _SETTINGS[0]
    return _answers(rows, unseen, *best, _MOST_ROWS)


def _answers(rows: TrainingSet, unseen: Examples, gamma: float, C: float, most: int) -> Floats:
    taken = sample_rows(len(rows), most)
    X, targets = rows.scaled[taken], rows.examples.targets[taken]
    mean, spread = targets.mean(), targets.std() or 1
    svr = SVR(C=C, gamma=gamma / X.shape[1]).fit(X, (targets - mean) / spread)
    return np.asarray(mean + spread * svr.predict(rows.scaling.apply(unseen.values(rows.columns))))

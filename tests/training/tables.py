"""Small tables whose right answers are known."""

import csv

import numpy as np

from lufe_edge.data import Table
from lufe_edge.training import run
from lufe_edge.training.options import Options
from lufe_edge.training.preparation import prepare
from lufe_edge.training.request import Data
from lufe_edge.training.validation import trials_of


def table_of(X, y, groups=None, privileged=()):
    names = tuple(f"f{column}" for column in range(X.shape[1]))
    labels = np.array([f"c{label}" for label in y])
    return Table("test data", names, X, labels, groups, privileged=frozenset(privileged))


def blobs(rows=150, classes=3, features=10, seed=0, apart=4.0):
    """The classes stand round a circle in the first two features. The rest are noise."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, features))
    angle = 2 * np.pi * (y + 0.25) / classes
    X[:, :2] += apart * np.column_stack([np.cos(angle), np.sin(angle)])
    return X, y


def rings(rows=300, features=6, seed=0):
    """One class surrounds the other in the first two features, so no line divides them."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    X = rng.normal(size=(rows, features))
    X[:, :2] *= (rng.normal(1 + 2 * y, 0.3) / np.linalg.norm(X[:, :2], axis=1))[:, None]
    return X, y


def train(table, test=None, unlabelled=None, **flags):
    return run.train(
        Data(table, test, unlabelled), Options.of(**{"effort": "quick", "no_unknown": True} | flags)
    )


def prepared(table, test=None, unlabelled=None, **flags):
    return prepare(Data(table, test, unlabelled), Options.of(**flags), None)


def folds_of(ready):
    return trials_of(ready.setup, ready.parts.searched, ready.parts.folds)


def train_only(table, **options):
    """For a test of the model alone. Measuring on a small table would search again in each fold."""
    return train(table, table, **options)


def answers(model, X, **options):
    return model.answer(X[:, list(model.indices)], **options)


def accuracy(model, X, y):
    return np.mean(answers(model, X).classes == y)


def write_csv(path, X, y):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(f"f{column}" for column in range(X.shape[1])), "label"])
        writer.writerows([*row, f"c{label}"] for row, label in zip(X.tolist(), y, strict=True))
    return path

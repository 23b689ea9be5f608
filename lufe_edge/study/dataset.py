"""A table made ready for a comparison, and the ways of dividing its rows."""

import hashlib
import logging
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from lufe_edge.arrays import Floats, Ints, Strings
from lufe_edge.data.table import Table
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_FEWEST_RECORDINGS = 3  # of each class: to train, to tune and to test on
MAX_CELLS = 100_000_000  # folds are held dense, at 8 bytes a cell


@dataclass(frozen=True)
class Rows:
    """Labelled rows. The features that a model may read come first, then any privileged ones."""

    values: Any  # an ndarray or a CSR array, NaN where empty
    labels: Strings
    groups: Ints | None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> "Rows":
        groups = None if self.groups is None else self.groups[rows]
        return Rows(self.values[rows], self.labels[rows], groups)

    def dense(self) -> Floats:
        """A copy, which the caller may change."""
        values = self.values.toarray() if issparse(self.values) else self.values
        return np.array(values, dtype=np.float64)

    def folds(self, count: int, seed: int) -> list[tuple[Ints, Ints]]:
        """Up to `count` stratified folds that keep groups whole and train on 2 classes or more."""
        count = min(count, int(np.unique(self.labels, return_counts=True)[1].max()))
        if self.groups is not None:
            count = min(count, len(np.unique(self.groups)))
        if count < 2:
            return []
        kind = StratifiedKFold if self.groups is None else StratifiedGroupKFold
        splitter = kind(count, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
            folds = list(splitter.split(self.labels, self.labels, self.groups))
        return [fold for fold in folds if len(fold[1]) and len(set(self.labels[fold[0]])) > 1]

    def sample(self, size: float, seed: int) -> "Rows":
        """A share or a count of the rows, in the classes' proportions. Samples of a seed nest."""
        count = round(size * len(self)) if size <= 1 else int(size)
        if count == len(self):
            return self
        random = np.random.default_rng(seed)
        turn = np.empty(len(self))
        for label in np.unique(self.labels):
            members = self.labels == label
            turn[members] = random.permutation(members.sum()) / members.sum()
        return self.take(np.sort(np.argsort(turn, kind="stable")[:count]))


@dataclass(frozen=True)
class Dataset:
    """A validation table stands in for the inner folds, and a test table for the outer ones."""

    name: str
    train: Rows
    n_features: int  # not counting the privileged ones
    validation: Rows | None = None
    test: Rows | None = None

    @classmethod
    def of(
        cls, name: str, table: Table, validation: Table | None = None, test: Table | None = None
    ) -> "Dataset":
        features = [column for column in table.names if column not in table.privileged]
        privileged = [column for column in table.names if column in table.privileged]
        if not features:
            raise LufeError(
                f"Every column of {table.source} is privileged", "Narrow the --privileged pattern"
            )
        train = _rows(table, features + privileged)
        if len(set(train.labels)) < 2:
            raise LufeError(
                f"{table.source} holds only one class", "Add rows of another, or check --label"
            )
        held_out = (
            None if other is None else _rows(other, features) for other in (validation, test)
        )
        return cls(name, train, len(features), *held_out)

    @property
    def n_privileged(self) -> int:
        return int(self.train.values.shape[1]) - self.n_features

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything that a result depends on does."""
        digest = hashlib.sha256(str(self.n_features).encode())
        for rows in self.train, self.validation, self.test:
            parts = [None] if rows is None else [rows.dense(), rows.labels, rows.groups]
            for part in parts:
                digest.update(b"-" if part is None else str(part.shape).encode() + part.tobytes())
        return digest.hexdigest()

    def too_small(self) -> LufeError:
        grouped = self.train.groups is not None
        return LufeError(
            f"{self.name} has too few {'groups' if grouped else 'rows'} of each class "
            "to train, tune and test on different ones",
            "Add data, raise --train-size, or give --validation and --test files",
        )


def _rows(table: Table, names: list[str]) -> Rows:
    if table.labels is None:
        raise LufeError(f"{table.source} has no labels", "Name their column with --label")
    if len(table) * len(names) > MAX_CELLS:
        raise LufeError(
            f"{table.source} has {len(table):,} rows of {len(names):,} features, "
            f"and a comparison holds at most {MAX_CELLS:,} cells",
            "Take a sample of the rows, or drop columns with --ignore",
        )
    position = {name: index for index, name in enumerate(table.names)}
    if missing := [name for name in names if name not in position]:
        raise LufeError(
            f"{table.source} has no column {missing[0]!r}", "Give it the training file's columns"
        )
    return Rows(table.values[:, [position[name] for name in names]], table.labels, _groups(table))


def _groups(table: Table) -> Ints | None:
    """A recording's rows are alike, so recordings are groups too, if there are enough to split."""
    if table.groups is not None or table.recordings is None:
        return table.groups
    assert table.labels is not None
    fewest = min(len(set(table.recordings[table.labels == label])) for label in set(table.labels))
    if table.recording_column is None and fewest < _FEWEST_RECORDINGS:
        if len(set(table.recordings)) > 1:
            log.warning(
                "%s has too few recordings to keep each whole, which flatters", table.source
            )
        return None
    return table.recordings

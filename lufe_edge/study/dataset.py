"""A table made ready for a comparison, on new folds or on those of a trained model."""

import hashlib
import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.scores import ClassScores, ValueScores
from lufe_edge.evaluation.separation import Separation, separate, warn_of_repeats
from lufe_edge.evaluation.splits import Fold, Splitter
from lufe_edge.model import Model
from lufe_edge.study.settings import SHIPPED, Method
from lufe_edge.study.tasks import TASKS, truth_of
from lufe_edge.training.options import Options
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.revalidation import cross_validate
from lufe_edge.training.sources.base import Needs
from lufe_edge.training.sources.choice import featured

log = logging.getLogger(__name__)

MAX_CELLS = 100_000_000  # folds are held dense, at 8 bytes a cell
_NO_FLAGS = Options()
_MOST_REPEATED = 0.9  # of a held-out table's rows; a slow sensor may repeat fewer by itself


@dataclass(frozen=True)
class Shipped:
    """The recipe of a model that `train` made, scored on the folds on which it was chosen."""

    method: Method
    table: Table  # the rows that train's search saw
    folds: list[Fold]  # of `table`
    scores: list[ClassScores | ValueScores]  # on each fold
    pooled: ClassScores | ValueScores
    recorded: float  # the validation score in the model file
    balanced: bool

    @classmethod
    def of(cls, model: Model, table: Table, jobs: int, scheduler: str | None) -> "Shipped":
        if model.head.task not in TASKS:
            raise LufeError(
                f"compare takes classifiers and regressors, not this {model.head.noun}",
                "Measure it with evaluate",
            )
        record = SearchRecord.of(model)
        found: Any = cross_validate(table, model, jobs=jobs, scheduler=scheduler)
        k = min(record.recipe.k, len(found.table.names) - len(found.table.privileged))
        method = Method(record.recipe.selector, k, SHIPPED, task=model.head.task)
        recorded = float(str(model.training.get("validation_score", "nan")))
        return cls(
            method,
            found.table,
            found.folds,
            found.scores,
            found.pooled,
            recorded,
            record.flags.get("metric") == "balanced",
        )


@dataclass(frozen=True)
class Dataset:
    """A validation table stands in for the inner folds, and a test table for the outer ones."""

    name: str
    train: Table  # the features that a model may read come first, then any privileged ones
    n_features: int  # not counting the privileged ones
    validation: Table | None = None
    test: Table | None = None
    shipped: Shipped | None = None  # whose folds then stand in for the outer ones

    @classmethod
    def of(
        cls,
        name: str,
        table: Table,
        validation: Table | None = None,
        test: Table | None = None,
        *,
        options: Options = _NO_FLAGS,
    ) -> "Dataset":
        """Where the tables hold samples, the data set holds the features that `train` makes."""
        source, table, _ = featured(table, options, Needs(fitting=False))
        validation, test = (t and source.including(t).table for t in (validation, test))
        shuffled, overlap = options.shuffled, source.bank.overlapping

        def separated(rows: Table) -> Separation:
            return separate(rows, _strata(rows), shuffled=shuffled, overlap=overlap)

        train = _features_first(table)
        features = train.names[: len(train.names) - len(train.privileged)]
        validation, test = (t and _with_columns(t, features) for t in (validation, test))
        for held_out in filter(None, (validation, test)):
            if warn_of_repeats(held_out, train) > _MOST_REPEATED and not shuffled:
                raise LufeError(
                    f"{held_out.source} is a copy of training rows, so it would reward the method "
                    "that memorises them",
                    "Give separate data, or add --shuffled if these are separate readings",
                )
        separation = separated(train)
        if validation is None or test is None:
            log.info(f"{name}: {separation.reason}")
        if separation.caution and test is None:
            log.warning(f"{name}: {separation.caution}")
        return cls(
            name, separation.table, len(features), validation, test and separated(test).table
        )

    @classmethod
    def like(
        cls, name: str, table: Table, model: Model, jobs: int = 1, scheduler: str | None = None
    ) -> "Dataset":
        """The rows and folds on which `train` would choose among models of `table`."""
        shipped = Shipped.of(model, table, jobs, scheduler)
        train = _features_first(shipped.table)
        return cls(name, train, len(train.names) - len(train.privileged), shipped=shipped)

    @property
    def n_privileged(self) -> int:
        return len(self.train.names) - self.n_features

    def has_privileged(self, method: Method) -> bool:
        """Whether the method is left any feature that only training sees."""
        return bool(self.n_privileged or (method.k < self.n_features and method.unselected))

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything that a result depends on does."""
        digest = hashlib.sha256(str(self.n_features).encode())
        for rows in self.train, self.validation, self.test:
            parts = [rows.dense(), truth_of(rows), rows.groups, rows.timeline] if rows else [None]
            for part in parts:
                digest.update(b"-" if part is None else str(part.shape).encode() + part.tobytes())
        for fold in self.shipped.folds if self.shipped else ():
            digest.update(fold.test.tobytes())
        return digest.hexdigest()

    def too_small(self) -> LufeError:
        grouped, each = self.train.groups is not None, self.train.labels is not None
        return LufeError(
            f"{self.name} has too few {'groups' if grouped else 'rows'}{' of each class' * each} "
            "to train, tune and test on different ones",
            "Add data, raise --train-size, or give --validation and --test files",
        )


def _strata(table: Table) -> Ints:
    if table.labels is None:
        return np.zeros(len(table), np.int64)
    return np.unique(table.labels, return_inverse=True)[1]


def splitter(table: Table) -> Splitter:
    return Splitter.of(table, _strata(table))


def sample(table: Table, size: float, seed: int) -> Table:
    """A share or a count of the rows, in the classes' proportions. The samples of a seed nest."""
    count = round(size * len(table)) if size <= 1 else int(size)
    return table if count == len(table) else table.take(splitter(table).exact_sample(count, seed))


def _features_first(table: Table) -> Table:
    features = [name for name in table.names if name not in table.privileged]
    if not features:
        raise LufeError(
            f"Every column of {table.source} is privileged", "Narrow the --privileged pattern"
        )
    if len(set(truth_of(table))) < 2:
        raise LufeError(
            f"{table.source} holds only one class", "Add rows of another, or check --label"
        )
    return _with_columns(table, (*features, *(n for n in table.names if n in table.privileged)))


def _with_columns(table: Table, names: tuple[str, ...]) -> Table:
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
    values = table.values[:, [position[name] for name in names]]
    return replace(table, names=names, values=values, privileged=table.privileged & set(names))

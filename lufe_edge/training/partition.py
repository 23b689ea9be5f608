"""Which rows and columns play which part in one training run."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lufe_edge.data import Table
from lufe_edge.data.words import counted
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import Fold
from lufe_edge.model import Signal
from lufe_edge.training.effort import EFFORTS, Effort
from lufe_edge.training.examples import Examples
from lufe_edge.training.fitting.training_set import FitSettings, TrainingSet
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.tasks import TASKS, Task
from lufe_edge.training.tasks.task import ValidationFold

log = logging.getLogger(__name__)

Narrow = Callable[[Examples, Task], frozenset[str]]
"""Is shown the rows that the search may see, and names every column that must not be selected."""


@dataclass(frozen=True)
class Partition:
    seen: TrainingSet  # the rows that the search may see
    searched: Examples  # those, or a sample if there are too many
    splits: list[Fold]  # of `searched`
    held_out: Examples
    held_out_by: str
    final: TrainingSet | None  # every row, where some were held out

    @property
    def task(self) -> Task:
        return self.seen.settings.task

    @cached_property
    def folds(self) -> list[ValidationFold]:
        sides = map(self.searched.split, self.splits)
        return [(TrainingSet(train, self.seen.settings), test) for train, test in sides]


def partition(
    table: Table,
    test: Table | None,
    options: TrainingOptions,
    narrow: Narrow | None = None,
    signal: Signal | None = None,
) -> Partition:
    task = TASKS[options.task].of(table, options)
    effort, seed = EFFORTS[options.effort], options.seed
    examples = task.examples(table)
    if len(examples) > effort.final_rows:
        log.info(f"Training on about {effort.final_rows:,} of the rows. More --effort takes more")
    noun, gap = ("row", 0) if signal is None else ("window", signal.overlapping)
    if test is None:
        seen, held_out = _hold_out(examples, task, seed)
        held_out_by = f"{counted(len(held_out), noun)} held out"
        if n_groups := held_out.splitter.n_groups:
            held_out_by += f" ({counted(n_groups, 'whole group')})"
    else:
        seen, held_out = examples, task.examples(test)
        held_out_by = f"{counted(len(held_out), noun)} of {test.source}"

    privileged = table.privileged if narrow is None else narrow(seen, task)
    is_privileged = np.array([name in privileged for name in table.names])
    selectable = np.flatnonzero(~is_privileged)
    counts = _feature_counts(options.k, effort, len(selectable), table.source)
    settings = FitSettings(
        task, selectable, np.flatnonzero(is_privileged), counts, effort.steps, seed
    )
    searched = seen.sample(effort.search_rows, seed)
    return Partition(
        TrainingSet(seen.sample(effort.final_rows, seed), settings),
        searched,
        _folds(searched, settings, effort, gap),
        held_out,
        held_out_by,
        TrainingSet(examples.sample(effort.final_rows, seed), settings) if test is None else None,
    )


def _feature_counts(k: int | None, effort: Effort, n_features: int, source: str) -> tuple[int, ...]:
    if not n_features:
        raise LufeError(f"Every feature of {source} is privileged", "Mark fewer with --privileged")
    if k is not None and k > n_features:
        raise LufeError(
            f"k is {k:,}, but {source} has only {counted(n_features, 'feature')} to choose from",
            f"Give -k {n_features} or less, or leave it out",
        )
    return (k,) if k else tuple(sorted({min(each, n_features) for each in effort.feature_counts}))


def _hold_out(examples: Examples, task: Task, seed: int) -> tuple[Examples, Examples]:
    fold = examples.splitter.hold_out(seed)
    if fold is None and (n_groups := examples.splitter.n_groups):
        raise LufeError(
            f"With {counted(n_groups, 'group')}, what is learnt from one group cannot be tested on "
            "another",
            f"{task.advice.too_few_groups}, give a --test file, or leave out --group",
        )
    if fold is None:
        raise _too_few_rows(examples, task)
    seen, held_out = examples.split(fold)
    task.check_seen(seen)
    return seen, held_out


def _folds(examples: Examples, settings: FitSettings, effort: Effort, gap: int) -> list[Fold]:
    splitter = examples.splitter
    folds = splitter.repeated_folds(effort.folds, settings.seed, effort.tested_rows)
    if not folds and splitter.n_groups:
        log.warning(
            "There are too few groups to validate by, so the search compares its candidates on "
            "runs of neighbouring rows. The reported accuracy still comes from other data"
        )
        folds = splitter.folds_in_order(effort.folds, gap)
    if not folds:
        raise _too_few_rows(examples, settings.task)
    return folds


def _too_few_rows(examples: Examples, task: Task) -> LufeError:
    return LufeError(
        f"{examples.table.source} has too few rows to both train and test on",
        task.advice.too_few_rows,
    )

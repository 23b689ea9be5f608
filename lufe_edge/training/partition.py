"""Which rows and columns play which part in one training run."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.separation import Separation, separate, warn_of_repeats
from lufe_edge.evaluation.splits import Fold
from lufe_edge.model import Columns, Front, Signal
from lufe_edge.training.allowance import Allowance
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.recipe import Effort, effort_of
from lufe_edge.training.sources.copies import Copier
from lufe_edge.training.tasks import TASKS, Task
from lufe_edge.training.tasks.base import ValidationFold
from lufe_edge.training.training_set import FitSettings, TrainingSet
from lufe_edge.training.unlabelled import new_rows

log = logging.getLogger(__name__)

_ENOUGH_ROWS, _ENOUGH_GROUPS = 100, 10  # held out, to judge a model by
_MOST_HELD_OUT = 0.3  # of the rows; more would leave the search too little

Narrow = Callable[[Examples, Task], frozenset[str]]
"""Is shown the rows that a search may see, and names every column that must not be selected."""


@dataclass(frozen=True)
class Partition:
    """A search sees `seen`. Its winner is measured on `held_out`, if enough rows can be spared.

    Otherwise `seen` is every row, and the whole search is run again in each of `outer_folds`.
    """

    separation: Separation
    seen: TrainingSet
    searched: Examples  # the same rows, or a sample if there are too many
    splits: list[Fold]  # of `searched`
    held_out: Examples | None
    final: TrainingSet | None  # every row, where some were held out
    narrowed: Callable[[Examples], FitSettings] | None  # where the columns depend on the rows

    @property
    def task(self) -> Task:
        return self.seen.settings.task

    @cached_property
    def folds(self) -> list[ValidationFold]:
        return validation_folds(self.searched, self.splits, self.seen.settings)

    @cached_property
    def outer_folds(self) -> list[ValidationFold]:
        """They test each row once. They are among `folds`, and so share their work."""
        tested = np.zeros(len(self.searched), bool)
        folds = []
        for split, (rows, test) in zip(self.splits, self.folds, strict=True):
            if tested[split.test].any():
                break
            tested[split.test] = True
            if self.narrowed is not None:
                rows = TrainingSet(rows.originals, self.narrowed(rows.originals))
            folds.append((rows, test))
        return folds


def partition(
    table: Table,
    test: Table | None,
    options: TrainingOptions,
    narrow: Narrow | None = None,
    signal: Signal | None = None,
    copier: Copier | None = None,
    unlabelled: Table | None = None,
) -> Partition:
    if table.privileged.issuperset(table.names):
        raise LufeError(
            f"Every feature of {table.source} is privileged", "Mark fewer with --privileged"
        )
    task = TASKS[options.task].of(table, options)
    effort, seed = effort_of(options.effort, signal), options.seed
    front = signal or Columns()
    separation = _separated(replace(table, serials=np.arange(len(table))), task, options, front)
    examples = task.examples(separation.table)
    if len(examples) > effort.final_rows:
        log.info(f"Training on about {effort.final_rows:,} of the rows. More --effort takes more")
    held_out: Examples | None
    if test is None:
        seen, held_out = _hold_out(examples, separation, task, seed, signal)
        if separation.caution is not None:
            log.warning(separation.caution)
    else:
        seen, held_out = examples, task.examples(_separated(test, task, options, front).table)
        if test is not table:
            warn_of_repeats(test, table, front.unit)
        if separation.joined is not None:
            log.info(separation.joined)

    more = None
    if unlabelled is not None:
        more = new_rows(unlabelled, table, test, effort.search_rows, front.unit)
    allowance = None if signal is None else Allowance.of(signal, task, options)

    def settings_for(rows: Examples) -> FitSettings:
        privileged = table.privileged if narrow is None else narrow(rows, task)
        settings = _settings(table, privileged, task, options, signal)
        return replace(settings, copier=copier, allowance=allowance, unlabelled=more)

    settings = settings_for(seen)
    searched = seen.sample(effort.search_rows, seed)
    splits = search_splits(searched, settings, effort)
    if not splits:
        raise _too_few_rows(examples, separation, task, signal)
    if searched.splitter.n_groups and not searched.splitter.folds(effort.folds, seed):
        log.warning(
            f"There are too few {separation.unit}s to validate by, so the search compares its "
            "candidates on runs of neighbouring rows. The reported score comes from other data"
        )
    final = examples.sample(effort.final_rows, seed)
    return Partition(
        separation,
        TrainingSet(seen.sample(effort.final_rows, seed), settings),
        searched,
        splits,
        held_out,
        None if seen is examples else TrainingSet(final, settings),
        None if narrow is None else settings_for,
    )


def search_splits(examples: Examples, settings: FitSettings, effort: Effort) -> list[Fold]:
    """The folds on which a search compares its recipes; none if there are too few rows."""
    splitter = examples.splitter
    splits = splitter.repeated_folds(effort.folds, settings.seed, effort.tested_rows)
    if splits or not splitter.n_groups:
        return splits
    gap = 0 if settings.signal is None else settings.signal.overlapping
    return splitter.folds_in_order(effort.folds, gap)


def validation_folds(
    examples: Examples, splits: list[Fold], settings: FitSettings
) -> list[ValidationFold]:
    return [(TrainingSet(train, settings), test) for train, test in map(examples.split, splits)]


def _separated(table: Table, task: Task, options: TrainingOptions, front: Front) -> Separation:
    strata = task.examples(table).splitter.strata.clip(min=0)
    return separate(table, strata, shuffled=options.shuffled, overlap=front.overlapping)


def _settings(
    table: Table,
    privileged: frozenset[str],
    task: Task,
    options: TrainingOptions,
    signal: Signal | None,
) -> FitSettings:
    effort = effort_of(options.effort, signal)
    is_privileged = np.array([name in privileged for name in table.names])
    selectable = np.flatnonzero(~is_privileged)
    given = (
        None if options.like is None else _given_columns(options.like.features, table, selectable)
    )
    k = options.k if given is None else len(given)
    counts = _feature_counts(k, effort, len(selectable), table.source)
    return FitSettings(
        task,
        selectable,
        np.flatnonzero(is_privileged),
        counts,
        effort.steps,
        options.seed,
        signal,
        given,
        effort.knee_rows,
    )


def _given_columns(features: tuple[str, ...], table: Table, selectable: Ints) -> Ints:
    places = {table.names[column]: column for column in selectable}
    if lacking := [name for name in features if name not in places]:
        raise LufeError(
            f"The model reads {listed(lacking)}, which cannot be made from {table.source}",
            "Train without --like, and change the sketch to suit the new inputs",
        )
    return np.array([places[name] for name in features])


def _feature_counts(k: int | None, effort: Effort, n_features: int, source: str) -> tuple[int, ...]:
    if k is not None and k > n_features:
        raise LufeError(
            f"k is {k:,}, but {source} has only {counted(n_features, 'feature')} to choose from",
            f"Give -k {n_features} or less, or leave it out",
        )
    return (k,) if k else tuple(sorted({min(each, n_features) for each in effort.feature_counts}))


def _hold_out(
    examples: Examples, separation: Separation, task: Task, seed: int, signal: Signal | None
) -> tuple[Examples, Examples | None]:
    """The rows to search on, and about a fifth to test on, if that is enough to judge by."""
    fold = examples.splitter.hold_out(seed)
    if fold is None and separation.unit == "group":
        raise LufeError(
            f"With {counted(examples.splitter.n_groups, 'group')}, what is learnt from one group "
            "cannot be tested on another" + (f". {separation.joined}" if separation.joined else ""),
            f"{task.advice.too_few_groups}, give a --test file, or leave out --group",
        )
    if fold is None:
        raise _too_few_rows(examples, separation, task, signal)
    seen, held_out = examples.split(fold)
    if len(held_out) < _ENOUGH_ROWS or 0 < held_out.splitter.n_groups < _ENOUGH_GROUPS:
        return examples, None
    if len(held_out) > _MOST_HELD_OUT * len(examples):
        return examples, None
    task.check_seen(seen)
    return seen, held_out


def _too_few_rows(
    examples: Examples, separation: Separation, task: Task, signal: Signal | None
) -> LufeError:
    if separation.unit == "distinct row":
        return LufeError(
            f"{examples.table.source} has only {examples.splitter.n_groups:,} distinct rows, too "
            "few to both train and test on",
            f"{task.advice.too_few_rows}. If the repeats are separate readings, give --shuffled",
        )
    if signal is not None:
        return LufeError(
            f"The recordings are too short to keep windows of {signal.window} samples for testing",
            "Lower --window, or make more or longer recordings",
        )
    return LufeError(
        f"{examples.table.source} has too few rows to both train and test on",
        task.advice.too_few_rows,
    )

"""Which rows and columns play which part in one training run."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.model import Signal
from lufe_edge.training.effort import EFFORTS, Effort
from lufe_edge.training.lesson import Lesson, Terms
from lufe_edge.training.options import Metric, TrainingOptions
from lufe_edge.training.rows import Rows, Split, folds, folds_in_order, hold_out
from lufe_edge.training.trials import Fold

log = logging.getLogger(__name__)

_DOMINANT_SHARE = 0.75
_DOMINANT_RATIO = 10
_FEW_ROWS = 10  # a smaller class is too small to steer the search


@dataclass(frozen=True)
class Plan:
    classes: tuple[str, ...]
    metric: Metric
    folds: list[Fold]  # of the lesson's rows
    lesson: Lesson  # the rows that the search may see
    unseen: Rows
    held_out_by: str
    final: Lesson | None  # every row, where some were held out


def make_plan(
    table: Table,
    test: Table | None,
    options: TrainingOptions,
    narrow: Callable[[Table], Table] | None,
    signal: Signal | None = None,
) -> Plan:
    if table.labels is None:
        raise LufeError(f"{table.source} has no labels", "Name their column with --label")
    effort, seed = EFFORTS[options.effort], options.seed
    classes = tuple(np.unique(table.labels).tolist())
    rows = Rows.of(table, classes)
    if len(rows) > effort.final_rows:
        log.info(f"Training on about {effort.final_rows:,} of the rows. More --effort takes more")
    noun, gap = ("row", 0) if signal is None else ("window", signal.overlapping)
    if test is None:
        seen, unseen = _held_out(rows, classes, seed)
        held_out_by = f"{counted(len(unseen), noun)} held out"
        held_out_by += f" ({counted(unseen.n_groups, 'whole group')})" if rows.n_groups else ""
    else:
        seen, unseen = rows, Rows.of(test, classes)
        held_out_by = f"{counted(len(unseen), noun)} of {test.source}"

    privileged = (table if narrow is None else narrow(seen.table)).privileged
    is_privileged = np.array([name in privileged for name in table.names])
    selectable = np.flatnonzero(~is_privileged)
    metric = options.metric or _metric(rows.counts, classes)
    terms = Terms(
        selectable,
        np.flatnonzero(is_privileged),
        _feature_counts(options.k, effort, len(selectable), table.source),
        metric == "balanced",
        effort.steps,
        seed,
    )
    splits = _folds(seen.sample(effort.search_rows, seed), effort, seed, gap)
    return Plan(
        classes,
        metric,
        [(Lesson(train, terms), judged) for train, judged in splits],
        Lesson(seen.sample(effort.final_rows, seed), terms),
        unseen,
        held_out_by,
        Lesson(rows.sample(effort.final_rows, seed), terms) if test is None else None,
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


def _metric(counts: Ints, classes: tuple[str, ...]) -> Metric:
    share = counts.max() / counts.sum()
    smallest = counts[counts >= _FEW_ROWS].min(initial=counts.max())
    if share < _DOMINANT_SHARE and counts.max() < _DOMINANT_RATIO * smallest:
        return "accuracy"
    log.info(
        f"The classes are imbalanced ({listed([classes[counts.argmax()]])} has {share:.0%} of the "
        "rows), so the search goes by balanced accuracy. --metric accuracy overrides this"
    )
    return "balanced"


def _held_out(rows: Rows, classes: tuple[str, ...], seed: int) -> Split:
    split = hold_out(rows, seed)
    if split is None and rows.n_groups:
        raise LufeError(
            f"With {counted(rows.n_groups, 'group')}, no class can be both learnt from one group "
            "and tested on another",
            "Record each class in more groups, give a --test file, or leave out --group",
        )
    if split is None:
        raise _too_few_rows(rows)
    if len(missing := np.flatnonzero(split[0].counts == 0)):
        log.warning(
            f"Every row of {listed(classes[index] for index in missing)} is in a held-out group, "
            "so they all count as wrong. The saved model does learn them"
        )
    return split


def _folds(rows: Rows, effort: Effort, seed: int, gap: int) -> list[Split]:
    splits = folds(rows, effort.folds, effort.verdicts, seed)
    if not splits and rows.n_groups:
        log.warning(
            "There are too few groups to validate by, so the search compares its candidates on "
            "runs of neighbouring rows. The reported accuracy still comes from other data"
        )
        splits = folds_in_order(rows, effort.folds, gap)
    if not splits:
        raise _too_few_rows(rows)
    return splits


def _too_few_rows(rows: Rows) -> LufeError:
    return LufeError(
        f"{rows.table.source} has too few rows to both train and test on",
        "Record at least 5 rows of each class; 50 or more give useful figures",
    )

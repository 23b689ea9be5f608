"""Which rows play which part in one training run."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from lufe_edge.data import Table
from lufe_edge.data.words import counted
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.separation import Separation, separate, warn_of_repeats
from lufe_edge.evaluation.splits import Fold
from lufe_edge.training.examples import Examples
from lufe_edge.training.trainer import Setup

log = logging.getLogger(__name__)

_ENOUGH_ROWS, _ENOUGH_GROUPS = 100, 10  # held out, to judge a model by
_MOST_HELD_OUT = 0.3  # of the rows; more would leave the search too little


@dataclass(frozen=True)
class Partition:
    """A search sees `seen`. Its winner is measured on `held_out`, if enough rows can be spared.

    Otherwise `seen` is every row, and the whole search is run again within each of the folds.
    """

    separation: Separation
    seen: Examples
    searched: Examples  # the same rows, or a sample if there are too many
    folds: list[Fold]  # of `searched`
    held_out: Examples | None
    whole: Examples | None  # every row, where some were held out


def partition(table: Table, test: Table | None, setup: Setup) -> Partition:
    task, effort, seed, front = setup.task, setup.effort, setup.options.seed, setup.source.bank
    separation = _separated(replace(table, serials=np.arange(len(table))), setup)
    examples = task.examples(separation.table)
    if len(examples) > effort.final_rows:
        log.info(f"Training on about {effort.final_rows:,} of the rows. More --effort takes more")
    held_out: Examples | None
    if test is None:
        seen, held_out = _hold_out(examples, separation, setup)
        if separation.caution is not None:
            log.warning(separation.caution)
    else:
        seen, held_out = examples, task.examples(_separated(test, setup).table)
        if test is not table:
            warn_of_repeats(test, table, front.unit)
    if separation.joined is not None:
        log.info(separation.joined)
    searched = seen.sample(effort.search_rows, seed)
    if not (folds := search_folds(searched, setup, effort.tested_rows)):
        raise _too_few_rows(examples, separation, setup)
    if searched.splitter.n_groups and not searched.splitter.folds(effort.folds, seed):
        log.warning(
            f"There are too few {separation.unit}s to validate by, so the search compares its "
            "candidates on runs of neighbouring rows. The reported score comes from other data"
        )
    whole = None if seen is examples else examples.sample(effort.final_rows, seed)
    return Partition(
        separation, seen.sample(effort.final_rows, seed), searched, folds, held_out, whole
    )


def search_folds(examples: Examples, setup: Setup, tested_rows: int) -> list[Fold]:
    """On which a search compares its recipes; none if there are too few rows."""
    splitter, count = examples.splitter, setup.effort.folds
    folds = splitter.repeated_folds(count, setup.options.seed, tested_rows)
    if folds or not splitter.n_groups:
        return folds
    return splitter.folds_in_order(count, setup.source.bank.overlapping or 0)


def _separated(table: Table, setup: Setup) -> Separation:
    strata = setup.task.examples(table).splitter.strata.clip(min=0)
    overlap = setup.source.bank.overlapping
    return separate(table, strata, shuffled=setup.options.shuffled, overlap=overlap)


def _hold_out(
    examples: Examples, separation: Separation, setup: Setup
) -> tuple[Examples, Examples | None]:
    """The rows to search on, and about a fifth to test on, if that is enough to judge by."""
    fold = examples.splitter.hold_out(setup.options.seed)
    if fold is None and separation.unit == "group":
        raise LufeError(
            f"With {counted(examples.splitter.n_groups, 'group')}, what is learnt from one group "
            "cannot be tested on another" + (f". {separation.joined}" if separation.joined else ""),
            f"{setup.task.advice.too_few_groups}, give a --test file, or leave out --group",
        )
    if fold is None:
        raise _too_few_rows(examples, separation, setup)
    seen, held_out = examples.split(fold)
    if len(held_out) < _ENOUGH_ROWS or 0 < held_out.splitter.n_groups < _ENOUGH_GROUPS:
        return examples, None
    if len(held_out) > _MOST_HELD_OUT * len(examples):
        return examples, None
    return seen, held_out


def _too_few_rows(examples: Examples, separation: Separation, setup: Setup) -> LufeError:
    if separation.unit == "distinct row":
        return LufeError(
            f"{examples.table.source} has only {examples.splitter.n_groups:,} distinct rows, too "
            "few to both train and test on",
            f"{setup.task.advice.too_few_rows}. If the repeats are separate readings, give "
            "--shuffled",
        )
    if setup.options.sound:
        return LufeError(
            f"{examples.table.source} has too few sounds to both train and test on",
            "Record at least 10 of each kind; 30 or more give useful figures",
        )
    if setup.source.bank.keeps_samples:
        return LufeError(
            "The recordings are too short to keep some windows for testing",
            "Lower --window, or make more or longer recordings",
        )
    return LufeError(
        f"{examples.table.source} has too few rows to both train and test on",
        setup.task.advice.too_few_rows,
    )

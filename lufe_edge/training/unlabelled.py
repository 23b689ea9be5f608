"""Rows that were recorded but never labelled. A teacher labels them for the small model."""

import logging
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.copies import repeated_in
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.learn.learners import OF_UNLABELLED
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.tasks import TASKS
from lufe_edge.training.ties import UnlabelledRows
from lufe_edge.training.training_set import TrainingSet

# Rows that were recorded but never labelled. A teacher labels them for the small model.


log = logging.getLogger(__name__)

_MOST_CELLS = 8_000_000
_FAR = 3  # standard deviations, between a column's median in the two sets of rows
_OTHER_SCALE = 5  # times, between its spans in the two
_MOST_FAR = 0.2  # of the columns


def is_usable(unlabelled: Table, options: TrainingOptions) -> bool:
    """Refuses a task that has no teacher, and warns of options that leave it out."""
    if "taught" not in TASKS[options.task].choices["learner"]:
        raise LufeError(
            f"--unlabelled does not apply to --task {options.task}, which has no teacher",
            "Leave it out. To learn what is normal from those rows, give them as DATA",
        )
    if options.like is None:
        by_selector = options.selector in (None, "taught")
        can_serve = by_selector or options.learner in (None, *OF_UNLABELLED)
    else:
        can_serve = were_used(options.like.recipe, options)
    if options.no_privileged or not can_serve:
        log.warning(f"These options leave out the teacher, so {unlabelled.source} is not used")
        return False
    return True


def were_used(recipe: Recipe, options: TrainingOptions) -> bool:
    """By its learner or its selector. Under --like, no selector is asked."""
    return recipe.learner in OF_UNLABELLED or (recipe.selector == "taught" and not options.like)


def new_rows(
    unlabelled: Table, table: Table, test: Table | None, at_most: int, noun: str
) -> UnlabelledRows:
    """Those that are not labelled already, and that give nothing of `test` away."""
    source, at_most = unlabelled.source, min(at_most, _MOST_CELLS // len(table.names))
    unlabelled = unlabelled.take(sample_rows(len(unlabelled), at_most))
    readable = np.flatnonzero([name not in table.privileged for name in table.names])
    seen = {key for known in filter(None, (table, test)) for key in _keys(known, readable)}
    is_new = np.array([key not in seen for key in _keys(unlabelled, readable)], bool)
    is_new &= np.isfinite(unlabelled.dense(readable)).any(axis=1)
    if test is not None:
        is_new &= ~repeated_in(unlabelled, test) & ~_in_test_groups(unlabelled, table, test)
    if not is_new.any():
        raise LufeError(
            f"Every {noun} of {source} is empty, is in the labelled data already, or is of a group "
            "that only --test has",
            "Give --unlabelled other recordings, or leave it out",
        )
    if n_known := int((~is_new).sum()):
        log.info(
            f"Left out of {source}, as empty, labelled or under test: {counted(n_known, noun)}"
        )
    log.info(f"The teacher labels {counted(int(is_new.sum()), noun)} of {source}")
    return UnlabelledRows.tied_to(table, replace(unlabelled.take(is_new), labels=None))


def warn_if_unlike(rows: TrainingSet) -> None:
    """A teacher labels rows in other units as confidently as any."""
    if rows.settings.unlabelled is None:
        return
    table = rows.settings.unlabelled.table
    ours, theirs = rows.scaled, rows.scaling.offsets(table.dense(rows.columns)) * rows.scaling.scale
    is_far = np.abs(np.median(theirs, axis=0) - np.median(ours, axis=0)) > _FAR
    our_span, their_span = (
        np.ptp(np.percentile(v, (1, 99), axis=0), axis=0) for v in (ours, theirs)
    )
    low, high = np.sort([our_span, their_span], axis=0)
    is_far |= (low > 0) & (high > _OTHER_SCALE * low)
    if is_far.mean() > _MOST_FAR:
        log.warning(
            f"{table.source} lies far from the labelled data in "
            f"{listed([table.names[column] for column in rows.columns[is_far]], 3)}, so the "
            "teacher's labels may be wrong. Check its units, and that it holds the same classes"
        )


def _in_test_groups(unlabelled: Table, table: Table, test: Table) -> Bools:
    """Such as the people who were kept out of training, to test on."""
    if unlabelled.groups is None or not unlabelled.group_names:
        return np.zeros(len(unlabelled), bool)
    kept_out = set(test.group_names) - set(table.group_names)
    return np.array([name in kept_out for name in unlabelled.group_names])[unlabelled.groups]


def _keys(table: Table, columns: Ints) -> list[int]:
    """A number for each row. The table may be sparse, and too wide to hold whole."""
    parts = np.array_split(np.arange(len(table)), len(table) * len(columns) // _MOST_CELLS + 1)
    return [hash(row.tobytes()) for part in parts for row in table.take(part).dense(columns)]

"""Rows that were recorded but never labelled. A teacher labels them for the small model."""

import logging
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError
from lufe_edge.learn.kernels import sample_rows
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.tasks import TASKS

log = logging.getLogger(__name__)

_MOST_CELLS = 8_000_000
_FAR = 3  # standard deviations, between a column's median in the two sets of rows
_MOST_FAR = 0.2  # of the columns


def is_usable(unlabelled: Table, options: TrainingOptions) -> bool:
    """Refuses a task that has no teacher, and warns of options that leave it out."""
    if "taught" not in TASKS[options.task].choices["learner"]:
        raise LufeError(
            f"--unlabelled does not apply to --task {options.task}, which has no teacher",
            "Leave it out. To learn what is normal from those rows, give them as DATA",
        )
    recipe = options.like.recipe if options.like else None
    selector, learner = (recipe or options).selector, (recipe or options).learner
    could_be_taught = {selector, learner} & {None, "taught", "self-taught"}
    if options.no_privileged or not could_be_taught:
        log.warning(f"These options leave out the teacher, so {unlabelled.source} is not used")
        return False
    return True


def new_rows(unlabelled: Table, known: list[Table], at_most: int, noun: str) -> Table:
    """Those that are in no `known` table. A model must not learn the rows that will test it."""
    source, first = unlabelled.source, known[0]
    at_most = min(at_most, _MOST_CELLS // len(first.names))
    unlabelled = unlabelled.take(sample_rows(len(unlabelled), at_most))
    readable = np.flatnonzero([name not in first.privileged for name in first.names])
    seen = {key for table in known for key in _keys(table, readable)}
    is_new = np.array([key not in seen for key in _keys(unlabelled, readable)], bool)
    is_new &= np.isfinite(unlabelled.dense(readable)).any(axis=1)
    if not is_new.any():
        raise LufeError(
            f"Every {noun} of {source} is empty, or is in the labelled data already",
            "Give --unlabelled other recordings, or leave it out",
        )
    if n_known := int((~is_new).sum()):
        log.info(f"Left out of {source}, as empty or labelled already: {counted(n_known, noun)}")
    log.info(f"The teacher labels {counted(int(is_new.sum()), noun)} of {source}")
    return replace(unlabelled.take(is_new), labels=None)


def warn_if_unlike(rows: TrainingSet) -> None:
    """A teacher labels rows in other units as confidently as any."""
    if (table := rows.settings.unlabelled) is None:
        return
    ours, theirs = rows.scaled, rows.scaling.offsets(table.dense(rows.columns)) * rows.scaling.scale
    is_far = np.abs(np.median(theirs, axis=0) - np.median(ours, axis=0)) > _FAR
    if is_far.mean() > _MOST_FAR:
        log.warning(
            f"{table.source} lies far from the labelled data in "
            f"{listed([table.names[column] for column in rows.columns[is_far]], 3)}, so the "
            "teacher's labels may be wrong. Check its units, and that it holds the same classes"
        )


def _keys(table: Table, columns: Ints) -> list[int]:
    """A number for each row. The table may be sparse, and too wide to hold whole."""
    parts = np.array_split(np.arange(len(table)), len(table) * len(columns) // _MOST_CELLS + 1)
    return [hash(row.tobytes()) for part in parts for row in table.take(part).dense(columns)]

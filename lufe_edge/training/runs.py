"""The ways into training, for tables and signals alike."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import Fold
from lufe_edge.model import Model, Signal
from lufe_edge.progress import Progress, silent
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import partition
from lufe_edge.training.pipeline import train_table
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.search.validation import CrossValidator
from lufe_edge.training.signals.pipeline import Windowing, train_signal, windowed
from lufe_edge.training.tasks import Scores
from lufe_edge.workers import keeping

log = logging.getLogger(__name__)

_SHORTEST_RECORDING = 8


def train_model(
    table: Table,
    options: TrainingOptions,
    windowing: Windowing | None = None,
    *,
    test: Table | None = None,
    progress: Progress = silent,
) -> TrainingResult:
    """With `windowing` the table's rows are samples; without, they are features already."""
    if windowing is not None:
        return train_signal(table, options, windowing, test, progress)
    return train_table(_grouped(table), options, test=test, progress=progress)


@dataclass(frozen=True)
class RecipeValidation:
    table: Table  # the rows that the search saw; of a signal, its windows
    folds: list[Fold]  # of `table`
    scores: list[Scores]  # on each fold
    pooled: Scores  # on all the folds' test rows together


def cross_validate(
    table: Table,
    model: Model,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> RecipeValidation:
    """The scores of `model`'s recipe on each of the folds that `train` would make of `table`.

    On the model's own data, the pooled score is its `validation_score`.
    """
    record = SearchRecord.of(model)
    options, signal, narrow = record.options, None, None
    if not isinstance(model.front, Signal):
        table = _grouped(table)
    else:
        windowing = Windowing(model.front.window, model.front.hop, record.max_channels)
        windows = windowed(table, options, windowing, progress)
        table, signal, narrow = windows.table, windows.bank, windows.narrow
    # Any test table leaves every row to the search, as the model's own did.
    parts = partition(table, table if record.had_test_file else None, options, narrow, signal)
    recipe = replace(record.recipe, k=min(record.recipe.k, len(parts.seen.settings.selectable)))
    with keeping(parts.folds, jobs, scheduler) as workers:
        validator = CrossValidator(parts.task, workers, len(parts.folds), progress)
        if not validator.validate("Validating the model's recipe", [recipe]):
            raise LufeError(
                f"The model's recipe gives no model of {table.source}", parts.task.advice.no_model
            )
    return RecipeValidation(
        parts.searched.table,
        parts.splits,
        [parts.task.scores(fold) for fold in validator.by_fold[recipe]],
        parts.task.scores(validator.predictions(recipe)),
    )


def feature_table(samples: Table, windowing: Windowing) -> Table:
    """A row for each window and a column for each feature of the bank, grouped for splitting."""
    return windowed(samples, TrainingOptions(), windowing, silent).table


def _grouped(table: Table) -> Table:
    if table.groups is None and table.recording_column is not None:
        return replace(table, groups=table.recordings)
    if table.groups is None and _looks_like_recordings(table):
        log.info(
            "The rows come in runs of one label each. If they are raw samples, give --window: "
            "neighbours are near copies, and would flatter the accuracy"
        )
    return table


def _looks_like_recordings(table: Table) -> bool:
    count = 0 if table.recordings is None else len(np.unique(table.recordings))
    return 1 < count == table.starts().sum() <= len(table) / _SHORTEST_RECORDING

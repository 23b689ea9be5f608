"""Cross-validating a saved model's recipe, as its search did."""

import logging
from dataclasses import dataclass, replace

from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import Fold
from lufe_edge.model import Model
from lufe_edge.progress import Progress, silent
from lufe_edge.training.columns import unfit_for_floats, without
from lufe_edge.training.cutting import windowing_like
from lufe_edge.training.like import columns_like
from lufe_edge.training.options import Like
from lufe_edge.training.partition import partition
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.sources.recordings import at_one_rate
from lufe_edge.training.sources.windows import windowed
from lufe_edge.training.tasks import Scores
from lufe_edge.training.validation import CrossValidator
from lufe_edge.workers import keeping

log = logging.getLogger(__name__)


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
    if record.had_unlabelled:
        log.warning("That model also learnt from unlabelled rows, so it may score lower here")
    options, rate = record.options, model.front.sample_rate
    signal, copier, narrow = None, None, None
    table = without(table, unfit_for_floats(table))
    if record.given_features:
        table = columns_like(model, table)
        options = replace(options, like=Like(record.recipe, model.features, rate))
    if (windowing := windowing_like(model, record.max_channels)) is not None:
        options = replace(options, rate=rate)
        windows = windowed(at_one_rate(table, rate)[0], options, windowing, progress)
        table, signal, copier, narrow = windows.table, windows.bank, windows.copier, windows.narrow
    # Any test table leaves every row to the search, as the model's own did.
    test = table if record.had_test_file else None
    parts = partition(table, test, options, narrow, signal, copier)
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

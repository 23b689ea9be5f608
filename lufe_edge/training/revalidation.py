"""Cross-validating a saved model's recipe, as its search did."""

from dataclasses import dataclass, replace

from lufe_edge.boards import all_boards
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import Fold
from lufe_edge.model import Model
from lufe_edge.progress import Progress, silent
from lufe_edge.training.options import Options
from lufe_edge.training.preparation import prepare
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.request import Data
from lufe_edge.training.tasks.base import Scores
from lufe_edge.training.validation import CrossValidator, trials_of
from lufe_edge.workers import keeping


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
    board = next((each.id for each in all_boards() if each.id == record.flags.get("board")), None)
    like, rate = model if record.given_features else None, model.front.sample_rate
    options = Options.of(**record.flags | {"board": board}, like=like, rate=rate)
    # Any test table leaves every row to the search, as the model's own did.
    _, _, setup, parts, _ = prepare(
        Data(table, table if record.had_test_file else None), options, model
    )
    setup, task = setup.chosen_on(parts.seen), setup.task
    recipe = replace(record.recipe, k=min(record.recipe.k, len(setup.source.selectable)))
    trials = trials_of(setup, parts.searched, parts.folds)
    with keeping(trials, jobs, scheduler) as workers:
        validator = CrossValidator(task, workers, len(trials), progress)
        if not validator.validate("Validating the model's recipe", [recipe]):
            raise LufeError(
                f"The model's recipe gives no model of {table.source}", task.advice.no_model
            )
    return RecipeValidation(
        parts.searched.table,
        parts.folds,
        [task.scores(fold) for fold in validator.by_fold[recipe]],
        task.scores(validator.predictions(recipe)),
    )

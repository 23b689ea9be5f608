"""The recipe of a model that `train` made, scored on the folds on which `train` chose it."""

from dataclasses import dataclass
from typing import Any

from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.classification import ClassScores
from lufe_edge.evaluation.regression import ValueScores
from lufe_edge.evaluation.splits import Fold
from lufe_edge.model import Model
from lufe_edge.study.settings import SHIPPED, Method
from lufe_edge.study.tasks import TASKS
from lufe_edge.training import cross_validate
from lufe_edge.training.record import SearchRecord


@dataclass(frozen=True)
class Shipped:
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
            record.metric == "balanced",
        )

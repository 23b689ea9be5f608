"""What a model file keeps of its training: figures for people, and what it takes to repeat it."""

from dataclasses import dataclass
from typing import Self

from pydantic import JsonValue, TypeAdapter, ValidationError

from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.result import TrainingResult


@dataclass(frozen=True)
class SearchRecord:
    """The winning recipe, and all that decided the folds on which it won."""

    recipe: Recipe
    task: str
    metric: str
    effort: str
    seed: int
    k: int | None  # as the user gave it
    had_test_file: bool
    max_channels: int | None = None

    @classmethod
    def of(cls, model: Model) -> Self:
        try:
            return TypeAdapter(cls).validate_python(model.training.get("search"))
        except ValidationError as error:
            raise LufeError(
                "That model does not say how it was trained: it was imported, or made by another "
                "release",
                "Train it once without --like",
            ) from error

    @property
    def options(self) -> TrainingOptions:
        return TrainingOptions(
            task=self.task, metric=self.metric, effort=self.effort, seed=self.seed, k=self.k
        )

    def as_json(self) -> JsonValue:
        written: JsonValue = TypeAdapter(type(self)).dump_python(self, mode="json")
        return written


def summary(
    result: TrainingResult, figures: dict[str, JsonValue], options: TrainingOptions
) -> dict[str, JsonValue]:
    """`figures` are the task's own."""
    board: dict[str, JsonValue] = {} if options.board is None else {"board": options.board.id}
    return {
        "selector": result.selector,
        "learner": result.learner,
        "rows": result.n_rows,
        "seed": options.seed,
        "effort": options.effort,
        "metric": result.metric,
        "held_out_rows": result.held_out.n_rows,
        **figures,
        "float_agreement": round(result.fidelity, 4),
        "validation_score": next(round(c.score, 4) for c in result.candidates if c.chosen),
        **board,
    }

"""What a model file keeps of its training: figures for people, and what it takes to repeat it."""

import logging
import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from pydantic import JsonValue, TypeAdapter, ValidationError

from lufe_edge.boards import all_boards
from lufe_edge.errors import LufeError
from lufe_edge.learn.learners import LEARNERS
from lufe_edge.model import Model
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.tasks import Scores, Task
from lufe_edge.training.tasks.classify import ClassifierRecipes

log = logging.getLogger(__name__)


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
    shuffled: bool = False
    unsure_below: int = 0
    no_unknown: bool = False
    false_alarms: float | None = None
    normal: tuple[str, ...] = ()
    max_channels: int | None = None
    given_features: bool = False  # by --like
    no_copies: bool = False
    no_privileged: bool = False
    had_unlabelled: bool = False
    board: str | None = None  # a signal's features are selected to fit it and these limits
    max_flash: int | None = None
    max_ram: int | None = None
    max_latency: float | None = None

    @classmethod
    def of(cls, model: Model) -> Self:
        try:
            record = TypeAdapter(cls).validate_python(
                model.training.get("search") or _from_the_first_release(model)
            )
        except ValidationError as error:
            raise LufeError(
                "That model does not say how it was trained: it was imported, or edited",
                "Train it once without --like",
            ) from error
        # The file's checksum does not cover this record.
        recipe = record.recipe
        needs_smoothing = recipe.centres and recipe.learner in LEARNERS
        is_whole = recipe.k == len(model.features) and (recipe.smoothing or not needs_smoothing)
        if not is_whole or min(recipe.C, recipe.privileged_C) <= 0:
            raise LufeError(
                "That model's record of its training is damaged", "Train it once without --like"
            )
        replace(record.options, selector=recipe.selector, learner=recipe.learner)  # checks them
        return record

    @property
    def options(self) -> TrainingOptions:
        return TrainingOptions(
            task=self.task,
            metric=self.metric,
            effort=self.effort,
            seed=self.seed,
            k=self.k,
            shuffled=self.shuffled,
            no_unknown=self.no_unknown,
            no_copies=self.no_copies,
            board=next((board for board in all_boards() if board.id == self.board), None),
            max_flash=self.max_flash,
            max_ram=self.max_ram,
            max_latency=self.max_latency,
            false_alarms=self.false_alarms,
            normal=self.normal,
        )

    def as_json(self) -> JsonValue:
        written: JsonValue = TypeAdapter(type(self)).dump_python(self, mode="json")
        return written


def _from_the_first_release(model: Model) -> dict[str, Any]:
    """It kept a classifier's selector, learner and size. The usual settings fill in the rest."""
    facts: dict[str, Any] = {**model.training, **model.head.facts(), **model.scorer.facts()}
    if not {"selector", "learner", "decision"} <= facts.keys():
        return {}
    recipes = ClassifierRecipes(len(model.classes), TrainingOptions(), signal=None)
    usual = recipes.first(facts["selector"], len(model.features), facts["n_centres"])
    recipe = replace(usual, head=facts["decision"], bits=model.bits, learner=facts["learner"])
    log.info("That model is too old to hold its learner's settings, so the usual ones are taken")
    return {
        **facts,
        "recipe": asdict(recipe),
        "task": "classify",
        "k": None,
        "had_test_file": False,
    }


def held_out_figures(scores: Scores, task: Task) -> dict[str, JsonValue]:
    return {
        "held_out_rows": scores.n_rows,
        **task.summary(scores),
        "interval": [round(end, 4) if math.isfinite(end) else None for end in scores.interval],
    }


def recorded(
    result: TrainingResult,
    task: Task,
    recipe: Recipe,
    options: TrainingOptions,
    had_test_file: bool,
) -> dict[str, JsonValue]:
    """The `training` object of the model file."""
    search = SearchRecord(
        recipe,
        options.task,
        task.metric,
        options.effort,
        options.seed,
        options.k,
        had_test_file,
        options.shuffled,
        options.unsure_below,
        options.no_unknown,
        options.false_alarms,
        options.normal,
        given_features=options.like is not None,
        no_copies=options.no_copies,
        no_privileged=options.no_privileged,
        had_unlabelled=options.has_unlabelled,
        board=None if options.board is None else options.board.id,
        max_flash=options.max_flash,
        max_ram=options.max_ram,
        max_latency=options.max_latency,
    )
    board: dict[str, JsonValue] = {} if options.board is None else {"board": options.board.id}
    return {
        "selector": result.selector,
        "learner": result.learner,
        "rows": result.n_rows,
        "seed": options.seed,
        "effort": options.effort,
        "metric": result.metric,
        **held_out_figures(result.held_out, task),
        "float_agreement": round(result.fidelity, 4),
        "validation_score": next(round(c.score, 4) for c in result.candidates if c.chosen),
        **board,
        "search": search.as_json(),
    }

"""What a model file keeps of its training: figures for people, and what it takes to repeat it."""

import logging
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from pydantic import JsonValue, TypeAdapter, ValidationError

from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.options import OPTIONS, TYPES
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.result import Measured, Searched
from lufe_edge.training.tasks import TASKS
from lufe_edge.training.trainer import Setup

log = logging.getLogger(__name__)

_RECORDED = [name for name, each in OPTIONS.items() if each.recorded or each.like == "kept"]
# For the selectors and learners that older model files may name.
_SELECTOR_NOW = {"teacher": "forward", "untaught": "forward", "forest": "trees"}
_LEARNER_NOW = {"mimic": "taught", "self-taught": "taught", "untaught": "softmax"}


@dataclass(frozen=True)
class SearchRecord:
    """The winning recipe, and all that decided the folds on which it won."""

    recipe: Recipe
    had_test_file: bool
    had_unlabelled: bool = False
    given_features: bool = False  # by --like
    flags: dict[str, Any] = field(default_factory=dict)  # in the file, they stand beside the rest

    @classmethod
    def of(cls, model: Model) -> Self:
        saved: Any = model.training.get("search") or _from_the_first_release(model)
        try:
            record = TypeAdapter(cls).validate_python(saved)
            flags = {
                name: TypeAdapter(TYPES[name]).validate_python(saved[name])
                for name in _RECORDED
                if name in saved
            }
        except ValidationError as error:
            raise LufeError(
                "That model does not say how it was trained: it was imported, or edited",
                "Train it once without --like",
            ) from error
        selector = _SELECTOR_NOW.get(record.recipe.selector, record.recipe.selector)
        learner = _LEARNER_NOW.get(record.recipe.learner, record.recipe.learner)
        recipe = replace(record.recipe, selector=selector, learner=learner)
        # The file's checksum does not cover this record.
        choices = TASKS[model.head.task].choices
        is_known = selector in choices["selector"] and learner in choices["learner"]
        needs_smoothing = recipe.centres and model.head.task != "anomaly"
        is_whole = recipe.k == len(model.features) and (recipe.smoothing or not needs_smoothing)
        if not (is_known and is_whole) or min(recipe.C, recipe.privileged_C) <= 0:
            raise LufeError(
                "That model's record of its training is damaged", "Train it once without --like"
            )
        return replace(record, recipe=recipe, flags=flags | {"task": model.head.task})

    def as_json(self) -> JsonValue:
        written = TypeAdapter(type(self)).dump_python(self, mode="json")
        flags = written.pop("flags")
        return {**written, **flags}


def _from_the_first_release(model: Model) -> dict[str, Any]:
    """It kept a classifier's selector, learner and size. The usual settings fill in the rest."""
    facts: dict[str, Any] = {**model.training, **model.head.facts(), **model.scorer.facts()}
    if not {"selector", "learner", "decision"} <= facts.keys():
        return {}
    centres, k = facts["n_centres"], len(model.features)
    usual = CentreSettings(gamma=2, C=10) if centres else None
    recipe = Recipe(
        facts["selector"],
        k,
        centres,
        usual,
        facts["decision"],
        model.bits,
        facts["learner"],
        usual.C if usual else 1,
    )
    log.info("That model is too old to hold its learner's settings, so the usual ones are taken")
    return {**facts, "recipe": asdict(recipe), "had_test_file": False}


def recorded(setup: Setup, search: Searched, measured: Measured) -> dict[str, JsonValue]:
    """The `training` object of the model file."""
    options, recipe, scores = setup.options, search.recipe, measured.scores
    board = setup.budget.board.id if options.board else None
    flags = {name: getattr(options, name) for name in _RECORDED} | {"board": board}
    record = SearchRecord(
        recipe,
        measured.rows.test_file is not None,
        search.n_unlabelled > 0,
        options.like is not None,
        flags,
    )
    return {
        "selector": recipe.selector,
        "learner": recipe.learner,
        "rows": search.n_rows,
        "seed": options.seed,
        "effort": options.effort,
        "metric": options.metric,
        "held_out_rows": scores.n_rows,
        **setup.task.summary(scores),
        "interval": [round(end, 4) if math.isfinite(end) else None for end in scores.interval],
        "float_agreement": round(measured.fidelity, 4),
        "validation_score": round(search.validation.score, 4),
        **({"board": board} if board else {}),
        "search": record.as_json(),
    }

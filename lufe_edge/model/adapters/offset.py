"""A regressor's adapter: an offset from reference readings, and a wider interval if they ask."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.adapters.base import Adapter, Examples, State, Trained, divided
from lufe_edge.model.adapters.normal import (
    LONGEST_MEAN,
    MAX_CENTRES,
    centres_layout,
    learn_centres,
    nearest_learnt,
)
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.model.flags import Flag
from lufe_edge.model.heads import Fields
from lufe_edge.model.heads.value import ValueHead

LIMIT = 2**28  # on each learnt number, so that no sum with a level passes 31 bits
_DOUBT = 5  # training counts as this many readings with no error


class Offset(Adapter):
    """Its numbers are levels, so on a curved target the offset is nearly a factor."""

    usual_examples: ClassVar[int] = 1

    kind: Literal["offset"] = "offset"
    n_centres: int = Field(ge=0, le=MAX_CENTRES)  # for the guard, so 0 if there is none
    n_inputs: int = Field(ge=1, le=MAX_INPUTS)

    @property
    def layout(self) -> np.dtype[Any]:
        numbers = [(name, "<i4") for name in ("mean_error", "offset", "widening")]
        return np.dtype([*numbers, ("count", "u1"), centres_layout(self.n_centres, self.n_inputs)])

    def suits(self, model: Trained) -> bool:
        return (
            isinstance(model.head, ValueHead)
            and self.n_inputs == len(model.features)
            and (self.n_centres == 0) == (model.guard is None)
        )

    def answer(
        self, model: Trained, inputs: Ints, scores: Ints, flags: Ints, exact: Floats | None
    ) -> Fields:
        head, state = _head(model), self.state()
        if model.guard is not None:
            guard = model.guard.inputs
            _, distance, _ = nearest_learnt(state["centres"], guard.scorer, inputs)
            flags = np.where(distance <= guard.threshold, flags & ~int(Flag.UNKNOWN), flags)
        level, half = head.levels(scores)
        level = (level + _limited(state["offset"])).clip(head.lowest, head.highest)
        widening = max(0, _limited(state["widening"])) * (head.spread is not None)
        return head.at_levels(level, half + widening, flags)

    def learn(self, model: Trained, state: State, examples: Examples) -> None:
        head = _head(model)
        levels, halves = head.levels(model.scorer.scores(examples.inputs))
        errors = head.level_of(head.as_scaled(np.array(examples.truths, float))) - levels
        for error, half in zip(map(_limited, errors), map(_limited, halves), strict=True):
            state["count"] = count = min(int(state["count"]) + 1, LONGEST_MEAN)
            mean, widening = _limited(state["mean_error"]), _limited(state["widening"])
            state["mean_error"] = mean = mean + int(divided(error - mean, count))
            # Only as much of the mean is doubted as chance could explain.
            doubted = mean if head.spread is None else min(max(mean, -4 * half), 4 * half)
            state["offset"] = offset = mean - int(divided(_DOUBT * doubted, count + _DOUBT))
            # A 90% interval reaches about twice the mean size of an error.
            lacking = _limited(2 * abs(error - offset) - half)
            state["widening"] = widening + divided(lacking - widening, count + _DOUBT)
        if model.guard is not None:
            guard = model.guard.inputs
            learn_centres(state["centres"], guard.scorer, guard.threshold, examples)

    def learnt_words(self, model: Trained) -> str:
        head, state = _head(model), self.state()
        middle = np.clip(head.offset, head.lowest, head.highest)
        levels = np.array([middle, middle + _limited(state["offset"])])
        before, after = head.predictions(head.at_levels(levels, 0 * levels, 0 * levels))
        where = f" at a value of {before:.4g}" if head.knee_bits else ""
        wider = ", and a wider interval" if head.spread and state["widening"] > 0 else ""
        return f"an offset of {after - before:+.4g}{where}{wider}"


def _head(model: Trained) -> ValueHead:
    assert isinstance(model.head, ValueHead)
    return model.head


def _limited(number: Any) -> int:
    return min(max(int(number), -LIMIT), LIMIT)

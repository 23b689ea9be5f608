"""Steadier answers, exactly as `model_smooth` gives them."""

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.model.heads import Fields
from lufe_edge.model.model import Model
from lufe_edge.model.recordings import first_rows

MAX_SMOOTHED = 255


def smoothed(model: Model, fields: Fields, starts: Bools, count: int) -> Ints:
    """For each answer, the one among the last `count` that the others support most.

    `starts` marks the answers before which the earlier ones are forgotten.
    """
    check_ranges(("--smooth", count, 1, MAX_SMOOTHED))
    if count > 1 and not model.front.is_continuous:
        raise LufeError(
            f"--smooth is for a continuous signal, and this model answers each {model.front.unit}",
            "Leave it out",
        )
    recent = np.arange(len(starts))[:, None] - np.arange(count)  # the latest first, to win a tie
    is_kept = recent >= first_rows(starts)[:, None]
    recent = recent.clip(min=0)
    support = np.column_stack(
        [_support(model.head.ordered_by, fields, own, recent, is_kept) for own in recent.T]
    )
    best = np.where(is_kept, support, -count).argmax(axis=1)
    return np.asarray(recent[np.arange(len(recent)), best])


def _support(ordered_by: str | None, fields: Fields, own: Ints, recent: Ints, kept: Bools) -> Ints:
    """The nearness to the median where answers have an order, and else a vote by confidence."""
    if ordered_by is None:
        agrees = kept & (fields["classes"][recent] == fields["classes"][own, None])
        return np.asarray((agrees * (fields["confidence"][recent] + 1)).sum(axis=1))
    sides = kept * np.sign(fields[ordered_by][recent] - fields[ordered_by][own, None])
    return np.asarray(-np.maximum((sides < 0).sum(axis=1), (sides > 0).sum(axis=1)))

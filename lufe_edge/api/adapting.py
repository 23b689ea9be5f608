"""Adapting a model to a user's data, here or on a board: the work behind `adapt`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from lufe_edge.data import ReadOptions, Source, read_inputs
from lufe_edge.data.labelling import States
from lufe_edge.device.link.client import Device
from lufe_edge.evaluation.adapting import lesson_from
from lufe_edge.model import Model
from lufe_edge.report.adapting import lesson_sentences


class Adapted(NamedTuple):
    model: Model
    sentences: list[str]


def adapted(
    model: Model,
    source: Source,
    reading: ReadOptions,
    *,
    y: Any = None,
    teacher: Source | None = None,
    normal: tuple[str, ...] = (),
    board: AbstractContextManager[Device] | None = None,
) -> Adapted:
    """With a `board`, the examples add to what that has learnt, and it stores the result."""
    model.required_adapter()
    if teacher is None:
        # Faults that are marked in a column of any name must not be learnt as normal.
        states = States(normal) if model.head.task == "anomaly" else None
        table = read_inputs(source, model, y, options=reading, states=states)
        model, lesson = lesson_from(model, table, normal, reading.kept_apart)
    else:
        from lufe_edge.training.rig import lesson_by_teacher  # only this needs scikit-learn

        lesson = lesson_by_teacher(model, source, teacher, reading)
    with board or nullcontext() as device:
        before = model if device is None else model.restoring(device.model.saved_learning())
        assert before is not None
        lesson = lesson.spelt_as(before.classes)
        after = lesson.taught_to(before)
        if device is not None:
            device.teach(after)
    return Adapted(after, lesson_sentences(before, after, lesson, by_teacher=teacher is not None))

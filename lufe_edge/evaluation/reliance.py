"""Whether a model's answers come from one input that drifts."""

import logging

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data import Table
from lufe_edge.data.words import quoted
from lufe_edge.evaluation.drift import drifts_slowly
from lufe_edge.model import Model
from lufe_edge.model.heads import Fields

log = logging.getLogger(__name__)

_MOST_INPUTS_TRIED = 8
_SAME = 0.9  # of the answers


def warn_of_drifting_input(model: Model, table: Table) -> None:
    """`table` is what the model was trained on: rows, or a signal's samples, in the file's order.

    Classes that were recorded one after another differ in whatever drifted meanwhile, such as a
    room's temperature. No split of that log can show that the next day's will differ otherwise.
    """
    if table.labels is None or model.front.is_triggered:  # a stilled input would change the events
        return
    values = table.dense(np.array([table.names.index(name) for name in model.inputs]))
    drifting = np.flatnonzero(drifts_slowly(values, np.unique(table.labels, False, True)[1]))
    if not 0 < len(drifting) <= _MOST_INPUTS_TRIED:
        return
    starts, usual = table.starts(), np.nanmedian(values, axis=0)

    def answers(rows: Floats) -> Fields:
        return model.answer(rows, starts).fields

    real = answers(values)
    for place in drifting.tolist():
        is_it = np.arange(len(usual)) == place
        alone, without = (
            model.head.agreement(real, answers(np.where(kept, values, usual)))
            for kept in (is_it, ~is_it)
        )
        if without < _SAME <= alone:
            log.warning(
                f"The model rests on {quoted(model.inputs[place])}, which drifts slowly, so it may "
                "have learnt when each class was recorded. Record the classes in turns, on "
                "different days, or leave that column out with --ignore"
            )

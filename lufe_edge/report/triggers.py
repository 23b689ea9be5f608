"""Whether each recording got one answer from an event model."""

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.data.timing import names_of, runs_of
from lufe_edge.data.words import counted
from lufe_edge.evaluation.answered import Answered


def trigger_sentences(answered: Answered, samples: Table) -> list[str]:
    """None for one long stream, in which any number of events may be right."""
    if not answered.model.front.is_triggered or samples.starts().sum() < 2:
        return []
    runs, counts = runs_of(samples), _events_in_each(answered, samples)
    sentences = []
    for is_odd, how_many in (counts == 0, "no event"), (counts > 1, "more than one event"):
        if odd := [runs[place] for place in np.flatnonzero(is_odd)]:
            sentences.append(
                f"{len(odd):,} of {counted(len(runs), 'recording')} started {how_many}: "
                f"{names_of(odd, samples)}."
            )
    return sentences


def trigger_facts(answered: Answered, samples: Table) -> dict[str, int]:
    if not answered.model.front.is_triggered:
        return {}
    counts = _events_in_each(answered, samples)
    return {"missed": int(np.sum(counts == 0)), "extra": int((counts - 1).clip(min=0).sum())}


def _events_in_each(answered: Answered, samples: Table) -> Ints:
    assert answered.table.stretches is not None
    return np.bincount(answered.table.stretches - 1, minlength=int(samples.starts().sum()))

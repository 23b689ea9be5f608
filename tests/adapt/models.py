"""Made-up adaptable models, and examples for them."""

import numpy as np

from lufe_edge.model.adapters import Examples, Normal, Offset
from lufe_edge.training.adapter import fit_prototypes
from tests.models import random_rows


def adaptable(model, n_axes=16, n_centres=3):
    k = len(model.features)
    if model.head.task == "anomaly":
        return model.replace(adapter=Normal(n_centres=n_centres, n_inputs=k))
    if model.head.task == "regress":
        return model.replace(adapter=Offset(n_centres=n_centres * bool(model.guard), n_inputs=k))
    answers = some_answers(model, 60)
    groups = np.arange(len(answers)) % 2
    adapter = fit_prototypes(model, answers.inputs, answers.classes, groups, min(k, n_axes))
    return model.replace(adapter=adapter)


def some_answers(model, count, seed=0):
    front = model.front
    length = getattr(front, "window", 0) + count * getattr(front, "hop", 1)
    return model.answer(random_rows(model, length, seed))


def with_everything_learnt(model):
    """Every slot and centre is in use, which makes for the slowest answers."""
    answers = some_answers(model, 40)
    truths = [*model.classes, "new", "newer"] if model.head.task == "classify" else [1.0] * 40
    inputs = np.resize(answers.inputs, (len(truths), len(model.features)))
    model = model.learning(Examples(inputs, np.zeros(len(truths), int), truths))
    state = model.adapter.state()
    if "centres" in state.dtype.names:
        state["centres"]["count"] |= 1
    return model.replace(adapter=model.adapter.holding(state.tobytes()))

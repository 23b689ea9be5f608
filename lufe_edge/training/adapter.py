"""Giving a trained model an adapter, and measuring what it gains on groups that were held out."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.adapters import NormalShape, OffsetShape, PrototypesShape
from lufe_edge.codegen.cost.on_board import eeprom_size, stored_bytes
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.adapting import Gain, Lesson
from lufe_edge.model import Calibration, Model
from lufe_edge.model.adapters import Normal, Offset, Prototypes
from lufe_edge.model.adapters.prototypes import (
    CURVE_SHIFT,
    LONGEST_MEAN,
    MAX_PLACE,
    MAX_STEP,
    MIDDLE,
    N_SPARE,
    SPREAD,
)
from lufe_edge.model.fields import MAX_CLASSES
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, Linear
from lufe_edge.model.scorers.linear import score_bounds
from lufe_edge.training.budget import Budget
from lufe_edge.training.examples import Examples
from lufe_edge.training.training_set import TrainingSet

EXAMPLES = 5  # of each class, by which the gain is measured

_USUAL_AXES, _FEWEST_AXES = 16, 2
_CENTRE_BYTES, _USUAL_CENTRES, _GUARD_CENTRES, _FEWEST_CENTRES = 280, 4, 2, 2

_RIDGE = 0.02  # of each input's variance, added to that within a class
_LEAST_SHIFT = 0.1  # variance by which any axis may move, though no training group did
_NEW_CLASS_FAVOUR = 4  # in squared spreads: examples taken in a row are more alike than later ones
_NEAR = 4  # squared spreads for each axis
_TRUST = 2, 1  # in the trained model, against the prototypes: with some classes given, and all
# The share of answers that were right at each lead, on held-out people of five data sets.
_AFTER_SOME = 42, 52, 62, 72, 81, 87, 91, 93, 95, 96, 97, 97, 97, 97, 98, 98, 98
_AFTER_EVERY = 48, 60, 73, 85, 92, 95, 97, 98, 98, 98, 99, 99, 99, 99, 99, 99, 99


def with_room_for_adapter(shape: Shape, task: str, budget: Budget) -> Shape:
    return replace(shape, extras=(*shape.extras, _usual_shape(shape, task, budget)))


def _usual_shape(shape: Shape, task: str, budget: Budget) -> PrototypesShape | NormalShape:
    """A classifier's has as many axes as let a named board's EEPROM hold its state twice."""
    k = shape.conversion.n_inputs
    most = max(_FEWEST_CENTRES, _CENTRE_BYTES // (4 * k + 2))
    if task == "anomaly":
        return NormalShape(Normal(n_centres=min(most, _USUAL_CENTRES), n_inputs=k))
    if task == "regress":
        return OffsetShape(Offset(n_centres=min(most, _GUARD_CENTRES), n_inputs=k))
    if shape.head.n_labels > MAX_CLASSES - N_SPARE:
        raise LufeError(
            f"An adaptable model has at most {MAX_CLASSES - N_SPARE} classes",
            "Merge some with --rename, or leave out --adaptable",
        )
    room = eeprom_size(budget.board) if budget.must_fit_board else None
    adapter = PrototypesShape(k, shape.head.n_labels, min(k, _USUAL_AXES), shape.conversion.bits)
    while room and adapter.n_axes > _FEWEST_AXES:
        if stored_bytes(replace(shape, extras=(adapter,))) <= room:
            break
        adapter = replace(adapter, n_axes=adapter.n_axes - 1)
    return adapter


def with_adapter(
    model: Model, rows: TrainingSet, budget: Budget, like: Model | None, *, has_groups: bool
) -> Model:
    """`model` was trained on `rows`. An adapter of `like` sets the size."""
    shape = _usual_shape(Shape.of(model), model.head.task, budget)
    if isinstance(shape, OffsetShape) and model.guard is None:
        return model.replace(adapter=shape.adapter.replace(n_centres=0))
    if isinstance(shape, NormalShape):
        return model.replace(adapter=shape.adapter)
    earlier = like and like.adapter
    n_axes = earlier.axes.n_scores if isinstance(earlier, Prototypes) else shape.n_axes
    examples = rows.originals
    groups = examples.table.groups if has_groups else None
    inputs = _lesson(model, rows, examples).inputs
    return model.replace(adapter=fit_prototypes(model, inputs, examples.targets, groups, n_axes))


def gains_by_group(
    folds: Iterable[tuple[Model, TrainingSet, Examples]],
) -> tuple[Gain, ...]:
    """Each fold is an adaptable model, the rows that it was trained on, and unseen groups."""
    gains = []
    for model, rows, unseen in folds:
        lesson, groups = _lesson(model, rows, unseen), unseen.table.groups
        is_used = (
            unseen.targets == 0 if model.head.task == "anomaly" else np.ones(len(unseen), bool)
        )
        for group in np.unique(groups) if groups is not None else ():
            own = lesson.take((groups == group) & is_used)
            apart = own.take(own.turns()[0] % (model.front.overlapping or 1) == 0)
            if model.classes:  # one that training lacked may have a name that no slot takes
                apart = apart.take(np.isin(apart.truths, model.classes))
            gains.append(apart.gain(model, EXAMPLES))
    return tuple(filter(None, gains))


def _lesson(model: Model, rows: TrainingSet, examples: Examples) -> Lesson:
    table, places = examples.table, {name: place for place, name in enumerate(rows.source.names)}
    values = rows.source.values(table, np.array([places[name] for name in model.features]))
    truths = table.labels if model.classes else table.targets
    if model.head.task == "anomaly":
        truths = np.full(len(table), "normal")
    assert truths is not None
    return Lesson(*model.conversion.from_floats(values), truths)


def fit_prototypes(
    model: Model, inputs: Ints, labels: Ints, groups: Ints | None, n_axes: int
) -> Prototypes:
    """`labels` index the model's classes. One with no rows here starts in the middle."""
    n_classes = len(model.classes)
    centre, scale = inputs.mean(axis=0), inputs.std(axis=0)
    scale = scale.clip(min=max(1, scale.max() / 64))  # or one input would take all of 16 bits
    axes, shifts = _axes((inputs - centre) / scale, labels, groups, n_axes)
    projection, shift = _rounded(SPREAD * axes.T / scale, centre)
    places = (projection.scores(inputs) >> shift).clip(0, MAX_PLACE)
    means = np.zeros((n_classes, n_axes))
    for label in np.unique(labels):
        means[label] = places[labels == label].mean(axis=0) - MIDDLE
    step = min(int(np.abs(means).max() / 127) + 1, MAX_STEP)

    # A prototype with n examples is uncertain by a variance of 1 / (n + 1 / shift).
    known = np.arange(LONGEST_MEAN + 1)[:, None] + np.append(1 / shifts, 0)
    weights = known / (known + 1)
    logs = -np.log(np.where(known > 0, weights, 1))
    penalties = np.column_stack(
        [logs[:, :-1].sum(axis=1) + _NEW_CLASS_FAVOUR, n_axes * logs[:, -1]]
    )
    score_shift = int(np.clip(np.log2(model.scorer.unit / 16), 0, 31))
    per_deficit = 32 * 16 * 2**score_shift / model.scorer.unit
    some, every = (min(255, round(trust * per_deficit)) for trust in _TRUST)
    return Prototypes(
        axes=projection,
        shift=shift,
        means=nearest(means / step).clip(max=127),
        step=step,
        weights=nearest(256 * weights).clip(max=255),
        penalties=nearest(16 * penalties),
        near=16 * _NEAR * n_axes,
        score_shift=score_shift,
        trust=(some, every),
        calibration=Calibration(
            shift=CURVE_SHIFT, percent=np.append(_AFTER_SOME, _AFTER_EVERY), n_curves=2
        ),
    )


def _axes(X: Floats, labels: Ints, groups: Ints | None, n_axes: int) -> tuple[Floats, Floats]:
    """Inputs x axes, and how far a class moves along each from group to group, as a variance.

    Along each axis, one group's rows of one class have a variance of 1, whatever the others show.
    """
    pairs = np.column_stack([labels, 0 * labels if groups is None else groups])
    cells, cell_of, sizes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    if np.median(sizes) < 2 and groups is not None:  # which shows no spread within a group
        return _axes(X, labels, None, n_axes)
    means = np.zeros((len(cells), X.shape[1]))
    np.add.at(means, cell_of.ravel(), X)
    means /= sizes[:, None]
    within = _scatter(X - means[cell_of.ravel()], len(X) - len(cells)) + _RIDGE * np.eye(X.shape[1])
    moves = means - [means[cells[:, 0] == label].mean(axis=0) for label in cells[:, 0]]
    # Of more directions than axes, those are kept in which classes and groups differ most.
    kept = eigh(
        _scatter(means - means.mean(axis=0), len(means)) + 1e-3 * np.eye(len(within)), within
    )[1][:, -n_axes:]
    if not moves.any():
        return kept, np.ones(n_axes)
    shifts, turn = eigh(_scatter(moves @ kept, len(moves)))
    return kept @ turn, shifts.clip(min=0) + _LEAST_SHIFT


def _scatter(rows: Floats, count: int) -> Floats:
    return np.asarray(rows.T @ rows / max(1, count))


def _rounded(weights: Floats, centre: Floats) -> tuple[Linear, int]:
    """With the most bits that cannot overflow. The inputs' centre goes to the middle place."""
    biases = MIDDLE + 0.5 - weights @ centre  # with a half, since a shift rounds down
    for shift in range(19, -1, -1):
        whole = nearest(weights * 2**shift), nearest(biases * 2**shift)
        if np.abs(whole[0]).max() < 2**15 and score_bounds(*whole, 16).max() <= MAX_SCORE:
            break
    return Linear(bits=16, unit=SPREAD * 2**shift, weights=whole[0], biases=whole[1]), shift

"""A fitted scikit-learn pipeline as a deployable model, with nothing retrained."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from lufe_edge.arrays import Floats
from lufe_edge.data.words import position_name
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, Columns, Model
from lufe_edge.training.imported import classifier, linear, rbf, regressor
from lufe_edge.training.imported.inputs import dense, inputs_after
from lufe_edge.training.imported.steps import runnable_steps

log = logging.getLogger(__name__)

_KERNELS = {"linear": linear, "rbf": rbf}  # each has `SPREADS` and `convert`
_GOOD_AGREEMENT = 0.995


def from_sklearn(
    pipeline: Any, *, sample: Any = None, names: Sequence[str] | None = None, bits: Bits = 16
) -> Model:
    """The pipeline's own function, in integers.

    `sample` holds typical full-width rows. They set each input's range, and the model's agreement
    with the pipeline is measured on them. `names` names the columns, if no data frame did.
    """
    if bits not in (8, 16):
        raise LufeError(f"bits cannot be {bits!r}", "Give 8 or 16")
    *transforms, estimator = steps = runnable_steps(pipeline)
    columns = _column_names(steps[0], names)
    kernel = _KERNELS[getattr(estimator, "kernel", "linear")]
    inputs = inputs_after(transforms, len(columns), kernel.SPREADS)
    rows = None
    if sample is not None:
        if hasattr(sample, "iloc") and hasattr(steps[0], "feature_names_in_"):
            sample = sample.reindex(columns=steps[0].feature_names_in_)
        rows = _sample_rows(sample, columns)[:, inputs.indices]
        if not inputs.clipped:
            unknown = np.full(len(inputs.indices), np.nan)
            inputs = replace(inputs, low=unknown, high=unknown).covering(rows)
    task = regressor if is_regressor(estimator) else classifier
    floating, quantised, head = task.convert(estimator, kernel.convert, inputs, rows, bits)
    model = Model(
        columns=columns,
        features=tuple(columns[index] for index in inputs.indices),
        front=Columns(),
        conversion=quantised.conversion,
        scorer=quantised.scorer,
        head=head,
        floating=floating,
        training={"imported": [type(step).__name__ for step in steps]},
    )
    if rows is not None:
        agreement = task.agreement(
            head, model.answer(rows).fields, estimator, pipeline.predict(sample)
        )
        level = logging.INFO if agreement >= _GOOD_AGREEMENT else logging.WARNING
        log.log(level, f"The {bits}-bit model agrees with the pipeline on {agreement:.2%} of rows")
    elif bits == 8:
        log.warning("Ranges that are guessed waste most of 8 bits. Give typical rows as sample")
    return model


def _column_names(first: Any, names: Sequence[str] | None) -> tuple[str, ...]:
    width = first.n_features_in_
    if names is None:
        names = getattr(first, "feature_names_in_", list(map(position_name, range(width))))
    if not len(names) == len(set(names)) == width:
        raise LufeError(
            f"There are {len(set(names))} different names for {width} columns",
            "Give each column a name of its own",
        )
    return tuple(map(str, names))


def _sample_rows(sample: Any, columns: tuple[str, ...]) -> Floats:
    rows = dense(sample)
    if rows.shape[1:] != (len(columns),) or not len(rows) or not np.isfinite(rows).all():
        raise LufeError(
            f"The sample is not rows of {len(columns)} finite numbers",
            "Give rows that the pipeline's predict would take",
        )
    return rows

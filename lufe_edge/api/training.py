"""The two ways to make a model: train one, or bring a scikit-learn pipeline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lufe_edge.api.model import AnyPath, Model, label_texts, load
from lufe_edge.data import (
    Source,
)
from lufe_edge.model import Bits
from lufe_edge.training import run
from lufe_edge.training.imported import pipeline as importing
from lufe_edge.training.options import Options
from lufe_edge.training.request import read


def train(
    X: Source,
    y: Any = None,
    *,
    groups: Any = None,
    recordings: Any = None,
    test: Source | tuple[Source, Any] | None = None,
    unlabelled: Source | None = None,
    like: Model | AnyPath | None = None,
    normal: Any = (),
    **flags: Any,
) -> Model:
    """What `lufe-edge train` does, on a data frame, an array, a file or a folder.

    `y`, `groups` and `recordings` each name a column of `X`, or hold one. `test` is labelled data,
    or a pair `(X, y)`, and `unlabelled` is more data like `X`. `like` is a model, or its file.
    Each of the command's other flags is an argument with underscores, such as `k`, `board`,
    `window` or `max_flash`. One that may be repeated takes a value or a list, and `trigger` and
    `rename` also take a dictionary.
    """
    earlier = None if like is None else (like if isinstance(like, Model) else load(like))._model
    options = Options.of(like=earlier, normal=label_texts(normal), **flags)
    data = read(
        X, options, y=y, groups=groups, recordings=recordings, test=test, unlabelled=unlabelled
    )
    result = run.train(data, options)
    model = Model(result.model, result)
    if options.verbose:
        print(model.summary())
    return model


def from_sklearn(
    pipeline: Any, *, sample: Any = None, names: Sequence[str] | None = None, bits: Bits = 16
) -> Model:
    """A fitted pipeline of a scaler, selectors and an SVC or a linear classifier, as it stands.

    `sample` holds typical rows, which set the inputs' ranges. `names` names the columns, if no data
    frame did.
    """
    return Model(importing.from_sklearn(pipeline, sample=sample, names=names, bits=bits))


def export(
    model: Any, folder: AnyPath, *, name: str = "model", format: str = "c", force: bool = False
) -> list[Path]:
    """Write a `Model`, or a pipeline that `from_sklearn` takes, as C. Returns the files."""
    deployable = model if isinstance(model, Model) else from_sklearn(model)
    return deployable.export(folder, name=name, format=format, force=force)

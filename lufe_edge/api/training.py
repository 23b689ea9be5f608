"""The two ways to make a model: train one, or bring a scikit-learn pipeline."""

import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lufe_edge.api.model import AnyPath, Model, label_texts, load
from lufe_edge.boards import find_board
from lufe_edge.data import (
    LabelsFile,
    Markers,
    ReadOptions,
    Renames,
    Source,
    Table,
    from_arrays,
    labelling_for,
    read_like,
    read_unlabelled,
)
from lufe_edge.model import Bits
from lufe_edge.training import TrainingOptions, cutting_of, task_of, train_model
from lufe_edge.training.imported import pipeline as importing
from lufe_edge.training.sources.trigger import TriggerFlag


def train(
    X: Source,
    y: Any = None,
    *,
    task: str | None = None,
    groups: Any = None,
    recordings: Any = None,
    ignore: str | Sequence[str] = (),
    privileged: str | Sequence[str] = (),
    test: Source | tuple[Source, Any] | None = None,
    unlabelled: Source | None = None,
    missing: Markers = None,
    skip_bad_rows: bool = False,
    channels: int | None = None,
    keep_numbers: bool = False,
    path: str | None = None,
    labels: LabelsFile = None,
    rename: Renames = None,
    keep: str | Sequence[str] = (),
    window: int | None = None,
    hop: int | None = None,
    max_channels: int | None = None,
    events: bool = False,
    trigger: TriggerFlag = None,
    before: int | None = None,
    rest: int | None = None,
    board: AnyPath | None = None,
    like: Model | AnyPath | None = None,
    normal: Any = (),
    **options: Any,
) -> Model:
    """What `lufe-edge train` does, on a data frame, an array, a file or a folder.

    `y`, `groups` and `recordings` each name a column of `X`, or hold one. `test` is labelled data,
    or a pair `(X, y)`, and `unlabelled` is more data like `X`. The options are the command's other
    flags: `k`, `selector`, `learner`, `kernel`, `centres`, `bits`, `max_flash`, `max_ram`,
    `max_latency`, `metric`, `unsure_below`, `no_unknown`, `false_alarms`, `rate`, `no_copies`,
    `no_privileged`, `shuffled`, `effort`, `seed`, `jobs` and `scheduler`. `like` is a model, or its
    file. `normal` is one label, or several. `trigger` is a size, or a dictionary from channels to
    sizes.
    """
    earlier = None if like is None else (like if isinstance(like, Model) else load(like))._model
    chosen = TrainingOptions(
        task=task_of(task, earlier),
        board=find_board(os.fspath(board)) if board else None,
        normal=label_texts(normal),
        has_unlabelled=unlabelled is not None,  # here, so that `options` cannot name it
        **{name: _plain(value) for name, value in options.items()},
    )
    cutting = cutting_of(
        *map(_plain, (window, hop, max_channels)),
        events=events,
        trigger=trigger,
        before=_plain(before),
        rest=_plain(rest),
    )
    if earlier is not None:
        y = earlier.label_column if y is None else y
        recordings = earlier.recording_column if recordings is None else recordings
    reading = ReadOptions.of(
        missing,
        skip_bad_rows,
        _plain(channels),
        keep_numbers,
        path=path,
        labels=labels,
        rename=rename,
        keep=keep,
    ).as_for(earlier)
    table = from_arrays(
        X,
        y,
        groups=groups,
        recordings=recordings,
        ignore=ignore,
        privileged=privileged,
        labelling=labelling_for(chosen.task, chosen.normal),
        options=reading,
    )
    test = X if test is None and table.as_read.has_test_half else test
    unseen = unseen_rows(test, table, reading, chosen.task)
    more = None if unlabelled is None else read_unlabelled(unlabelled, table, reading)
    result = train_model(table, chosen, cutting, test=unseen, unlabelled=more, like=earlier)
    return Model(result.model, result)


def _plain(value: Any) -> Any:
    """A whole number of numpy's, or written as 2.0, as an int."""
    is_whole = (
        isinstance(value, numbers.Real)
        and not isinstance(value, bool)
        and float(value).is_integer()
    )
    return int(value) if is_whole else value


def unseen_rows(
    test: Source | tuple[Source, Any] | None,
    like: Table,
    reading: ReadOptions,
    task: str = "classify",
) -> Table | None:
    if test is None:
        return None
    if isinstance(test, tuple | list) and len(test) == 2 and np.ndim(test[0]) == 2:
        return read_like(test[0], like, test[1], task, reading)
    return read_like(test, like, task=task, options=reading)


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

"""Whether privileged learning helps on some data."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lufe_edge import study
from lufe_edge.api.model import AnyPath, Model, load
from lufe_edge.api.training import unseen_rows
from lufe_edge.data import (
    LabelsFile,
    Markers,
    ReadOptions,
    Renames,
    Source,
    from_arrays,
    labelling_for,
)
from lufe_edge.report.compare import sections, verdict
from lufe_edge.report.compare_files import ComparisonFiles
from lufe_edge.training import Windowing, task_of

_LISTS = "C", "privileged_reg", "delta", "gamma_scale", "privileged_gamma_scale"


class Comparison:
    """What `compare` found. Printing it gives the command's tables and verdict."""

    def __init__(self, found: study.Comparison, diagnostics: bool = False) -> None:
        self._found, self._diagnostics = found, diagnostics

    def __str__(self) -> str:
        tables = sections(self._found, diagnostics=self._diagnostics)
        return "\n\n".join([*(table.as_text() for table in tables), self.verdict])

    @property
    def scores(self) -> pd.DataFrame:
        """The rows of `lufe-edge compare --csv`."""
        return self._found.scores.copy()

    @property
    def verdict(self) -> str:
        return "\n".join(verdict(self._found))

    def report(self, path: AnyPath, *, diagnostics: bool = False, force: bool = False) -> None:
        """Write the page of `lufe-edge compare --report`."""
        ComparisonFiles(report=Path(path), force=force).write(self._found, diagnostics=diagnostics)


def compare(
    X: Source | Mapping[str, Source],
    y: Any = None,
    *,
    task: str | None = None,
    groups: Any = None,
    recordings: Any = None,
    ignore: str | Sequence[str] = (),
    privileged: str | Sequence[str] = (),
    missing: Markers = None,
    skip_bad_rows: bool = False,
    channels: int | None = None,
    keep_numbers: bool = False,
    path: str | None = None,
    labels: LabelsFile = None,
    rename: Renames = None,
    keep: str | Sequence[str] = (),
    validation: Source | tuple[Source, Any] | None = None,
    test: Source | tuple[Source, Any] | None = None,
    window: int | None = None,
    hop: int | None = None,
    shuffled: bool = False,
    like: Model | AnyPath | None = None,
    k: int | Iterable[int] | None = None,
    selector: str | Iterable[str] | None = None,
    learner: str | Iterable[str] | None = None,
    control: str | Iterable[str] = "shuffled",
    best: float | Iterable[float] = (),
    worst: float | Iterable[float] = (),
    train_size: float | Iterable[float] = 1,
    repeats: int = 1,
    protocol: str = "nested",
    diagnostics: bool = False,
    csv: AnyPath | None = None,
    plots: AnyPath | None = None,
    report: AnyPath | None = None,
    journal: AnyPath | None = None,
    force: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    **settings: Any,
) -> Comparison:
    """What `lufe-edge compare` does, on one data set or on a dictionary of named ones.

    The data arguments are those of `train`. The settings are the command's flags for scoring and
    tuning, such as `folds`, `kernel`, `balanced`, `seed`, and lists for `C` and `delta`.
    """
    lists = {name: _several(settings[name]) for name in _LISTS if settings.get(name) is not None}
    windowing = Windowing.of(window, hop, None)
    model = None if like is None else (like if isinstance(like, Model) else load(like))._model
    task = task_of(task, model)
    procedure = study.Procedure.of(protocol, task=task, **settings | lists)
    if model is not None:
        chosen = {"test": test, "validation": validation, "window": window, "hop": hop}
        study.refuse_beside_like(**chosen, folds=settings.get("folds"), shuffled=shuffled)
        y = model.label_column if y is None else y
        groups = model.group_column if groups is None else groups
        recordings = model.recording_column if recordings is None else recordings
    sources = X if isinstance(X, Mapping) else {"data": X}
    inputs = *sources.values(), validation, test, like, journal, labels
    files = ComparisonFiles(_path(csv), _path(plots), _path(report), inputs, force)
    files.check()
    reading = ReadOptions.of(
        missing,
        skip_bad_rows,
        channels,
        keep_numbers,
        path=path,
        labels=labels,
        rename=rename,
        keep=keep,
    ).as_for(model)
    datasets = []
    for name, source in sources.items():
        table = from_arrays(
            source,
            y,
            groups=groups,
            recordings=recordings,
            ignore=ignore,
            privileged=privileged,
            labelling=labelling_for(task),
            options=reading,
        )
        held_out = (unseen_rows(other, table, reading, task) for other in (validation, test))
        datasets.append(
            study.Dataset.like(name, table, model, jobs, scheduler)
            if model
            else study.Dataset.of(name, table, *held_out, windowing=windowing, shuffled=shuffled)
        )
    grid = study.MethodGrid(
        k=_several(study.default_k(datasets) if k is None else k),
        task=task,
        selectors=_several(study.default_selector(datasets) if selector is None else selector),
        learners=_several(study.default_learner(task) if learner is None else learner),
        controls=_several(control),
        unselected=study.unselected_shares(_several(best), _several(worst)),
        train_sizes=_several(train_size),
        repeats=repeats,
    )
    found = study.compare(
        datasets, grid, procedure, journal=_path(journal), jobs=jobs, scheduler=scheduler
    )
    files.write(found, diagnostics=diagnostics)
    return Comparison(found, diagnostics)


def _path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def _several(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)

"""Whether privileged learning helps on some data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from inspect import signature
from pathlib import Path
from typing import Any, Self, get_args

import pandas as pd

from lufe_edge.api.model import AnyPath, Model, load
from lufe_edge.data import ReadOptions, Source
from lufe_edge.errors import LufeError
from lufe_edge.model import Sound
from lufe_edge.report.compare import sections, verdict
from lufe_edge.report.compare_files import ComparisonFiles
from lufe_edge.study import comparison, harness
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.options import Listed, Methods, Rows, Running, Tuning
from lufe_edge.study.settings import MethodGrid, Procedure
from lufe_edge.study.tasks import TASKS
from lufe_edge.training.like import task_of
from lufe_edge.training.options import DataOptions, Options, spelt
from lufe_edge.training.request import training_rows, unseen_rows
from lufe_edge.training.sources.sounds import check_sound_flags

_INPUTS = "validation", "test", "like", "journal", "labels"
_CUTTING = "window", "hop", "sound"
_CHOOSE_ROWS = "test", "validation", "folds", *_CUTTING, "shuffled"


class Comparison:
    """What `compare` found. Printing it gives the command's tables and verdict."""

    def __init__(self, found: comparison.Comparison, diagnostics: bool = False) -> None:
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


def compare(X: Source | Mapping[str, Source], y: Any = None, **flags: Any) -> Comparison:
    """What `lufe-edge compare` does, on one data set or on a dictionary of named ones.

    `y`, `groups` and `recordings` each name a column of `X`, or hold one. `test` and `validation`
    are labelled data, or a pair `(X, y)`. Every other flag of the command is an argument too, such
    as `k`, `learner`, `folds` or `C`, with a list where the command takes commas.
    """
    request = Request.of(X if isinstance(X, Mapping) else {"data": X}, y=y, **flags)
    found = harness.compare(
        *request.prepared(), journal=request.journal, jobs=request.jobs, scheduler=request.scheduler
    )
    request.files.write(found, diagnostics=request.diagnostics)
    return Comparison(found, request.diagnostics)


@dataclass(frozen=True, kw_only=True)
class Request(Rows, Methods, Running):
    """A comparison's flags. Each is a field of this or of one of its parts, found by its name."""

    sources: Mapping[str, Source]
    data: Options
    procedure: Procedure
    inputs: tuple[object, ...]  # which no output may replace
    y: Any = None  # these three each name a column or hold one, in place of their flags
    groups: Any = None
    recordings: Any = None

    @classmethod
    def of(cls, sources: Mapping[str, Source], **flags: Any) -> Self:
        """A flag that is None keeps its default. Mistakes are found before any data is read."""
        flags = _plain(flags)
        inputs = *sources.values(), *map(flags.get, _INPUTS)
        if (like := flags.get("like")) is not None:
            _refuse_beside_like(flags)
            like = flags["like"] = (like if isinstance(like, Model) else load(like))._model
            columns = like.label_column, like.group_column, like.recording_column
            flags = dict(zip(("label", "group", "recording"), columns, strict=True)) | flags
        flags["task"] = task_of(flags.get("task"), like)

        def those_of(part: Any) -> dict[str, Any]:
            return {each.name: flags.pop(each.name) for each in fields(part) if each.name in flags}

        data = Options.of(**those_of(DataOptions), **{n: flags.get(n) for n in _CUTTING})
        if like is not None and isinstance(like.front, Sound):
            data = replace(data, sound=True, rate=like.front.hertz)
        check_sound_flags(data)
        procedure = Procedure.of(**those_of(Procedure))
        request = cls(sources=sources, data=data, procedure=procedure, inputs=inputs, **flags)
        request._grid(1, "anova")
        request.files.check()
        return request

    @property
    def files(self) -> ComparisonFiles:
        return ComparisonFiles(self.csv, self.plots, self.report, self.inputs, self.force)

    def prepared(self) -> tuple[list[Dataset], MethodGrid, Procedure]:
        """Reads the data, and gives what `harness.compare` takes."""
        datasets = [self._dataset(name, source) for name, source in self.sources.items()]
        grid = self._grid(harness.default_k(datasets), harness.default_selector(datasets))
        return datasets, grid, self.procedure

    def _dataset(self, name: str, source: Source) -> Dataset:
        task, data, flags = self.procedure.task, self.data, signature(ReadOptions.of).parameters
        reading = ReadOptions.of(**{flag: getattr(data, flag) for flag in flags}).as_for(self.like)
        y = data.label if self.y is None else self.y
        groups = data.group if self.groups is None else self.groups
        recordings = data.recording if self.recordings is None else self.recordings
        table = training_rows(source, replace(data, task=task), reading, y, groups, recordings)
        if self.like is not None:
            return Dataset.like(name, table, self.like, self.jobs, self.scheduler)
        unseen = (unseen_rows(rows, table, reading, task) for rows in (self.validation, self.test))
        return Dataset.of(name, table, *unseen, options=data)

    def _grid(self, k: int, selector: str) -> MethodGrid:
        """With this k and this selector, unless the user chose them."""
        if min(self.best + self.worst, default=0) < 0:
            raise LufeError("A share of the unselected is negative", "Give 0 to 100 per cent")
        shares = *self.best, *(-share if share < 100 else share for share in self.worst)
        return MethodGrid(
            task=self.procedure.task,
            k=self.k or (k,),
            selectors=self.selector or (selector,),
            learners=self.learner or (f"{TASKS[self.procedure.task].plain}+",),
            controls=self.control,
            unselected=shares or (100,),
            train_sizes=self.train_size,
            repeats=self.repeats,
        )


def _plain(flags: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, with paths as paths, and each list as its distinct values."""
    given = {name: value for name, value in flags.items() if value is not None}
    for each in (*fields(Methods), *fields(Tuning), *fields(Running)):
        if (value := given.get(each.name)) is not None:
            kind, option = get_args(each.type)
            if isinstance(option, Listed):
                is_many = isinstance(value, Iterable) and not isinstance(value, str)
                given[each.name] = tuple(dict.fromkeys(value if is_many else [value]))
            elif Path in get_args(kind):
                given[each.name] = Path(value)
    return given


def _refuse_beside_like(flags: dict[str, Any]) -> None:
    chosen = [name for name in _CHOOSE_ROWS if flags.get(name, False) is not False]
    chosen += [name for name in ("repeats", "train_size") if flags.get(name, 1) not in (1, (1,))]
    if chosen:
        raise LufeError("--like uses the rows and folds that train did", f"Drop {spelt(chosen[0])}")

"""Whether privileged learning helps on some data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any, Self

import pandas as pd

from lufe_edge import model as core
from lufe_edge import study
from lufe_edge.api.model import AnyPath, Model, load
from lufe_edge.data import ReadOptions, Source, from_arrays, labelling_for
from lufe_edge.errors import LufeError
from lufe_edge.report.compare import sections, verdict
from lufe_edge.report.compare_files import ComparisonFiles
from lufe_edge.study.settings import several
from lufe_edge.study.tasks import TASKS
from lufe_edge.training.like import task_of
from lufe_edge.training.options import Options
from lufe_edge.training.request import unseen_rows

_INPUTS = "validation", "test", "like", "journal", "labels"  # which no output may replace
_OUTPUTS = "csv", "plots", "report", "journal"
_CHOOSE_ROWS = "test", "validation", "folds", "window", "hop", "shuffled"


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


def compare(X: Source | Mapping[str, Source], y: Any = None, **flags: Any) -> Comparison:
    """What `lufe-edge compare` does, on one data set or on a dictionary of named ones.

    `y`, `groups` and `recordings` each name a column of `X`, or hold one. `test` and `validation`
    are labelled data, or a pair `(X, y)`. Every other flag of the command is an argument too, such
    as `k`, `learner`, `folds` or `C`, with a list where the command takes commas.
    """
    request = Request.of(X if isinstance(X, Mapping) else {"data": X}, y=y, **flags)
    found = study.compare(
        *request.prepared(), journal=request.journal, jobs=request.jobs, scheduler=request.scheduler
    )
    request.files.write(found, diagnostics=request.diagnostics)
    return Comparison(found, request.diagnostics)


@dataclass(frozen=True, kw_only=True)
class Request:
    """A comparison's flags. Each is a field of this or of one of its parts, found by its name."""

    sources: Mapping[str, Source]
    reading: ReadOptions
    procedure: study.Procedure
    files: ComparisonFiles

    y: Any = None
    groups: Any = None
    recordings: Any = None
    ignore: str | Sequence[str] = ()
    privileged: str | Sequence[str] = ()
    validation: Source | tuple[Source, Any] | None = None
    test: Source | tuple[Source, Any] | None = None
    window: int | None = None
    hop: int | None = None
    shuffled: bool = False

    like: core.Model | None = None
    k: int | Iterable[int] | None = None
    selector: str | Iterable[str] | None = None
    learner: str | Iterable[str] | None = None
    control: str | Iterable[str] = "shuffled"
    best: float | Iterable[float] = ()
    worst: float | Iterable[float] = ()
    train_size: float | Iterable[float] = 1
    repeats: int = 1

    diagnostics: bool = False
    journal: Path | None = None
    jobs: int = 1
    scheduler: str | None = None

    @classmethod
    def of(cls, sources: Mapping[str, Source], **flags: Any) -> Self:
        """A flag that is None keeps its default. Mistakes are found before any data is read."""
        flags = {name: value for name, value in flags.items() if value is not None}
        inputs = *sources.values(), *map(flags.get, _INPUTS)
        flags |= {name: Path(flags[name]) for name in _OUTPUTS if name in flags}
        if (like := flags.get("like")) is not None:
            like = flags["like"] = (like if isinstance(like, Model) else load(like))._model
            _refuse_beside_like(flags)
            columns = like.label_column, like.group_column, like.recording_column
            flags = dict(zip(("y", "groups", "recordings"), columns, strict=True)) | flags
        flags["task"] = task_of(flags.get("task"), like)

        def those_of(part: Any) -> dict[str, Any]:
            return {n: flags.pop(n) for n in signature(part).parameters if n in flags}

        request = cls(
            sources=sources,
            reading=ReadOptions.of(**those_of(ReadOptions.of)).as_for(like),
            procedure=study.Procedure.of(**those_of(study.Procedure)),
            files=ComparisonFiles(**those_of(ComparisonFiles), inputs=inputs),
            **flags,
        )
        request._grid(1, "anova")
        request.files.check()
        return request

    def prepared(self) -> tuple[list[study.Dataset], study.MethodGrid, study.Procedure]:
        """Reads the data, and gives what `study.compare` takes."""
        datasets = [self._dataset(name, source) for name, source in self.sources.items()]
        grid = self._grid(study.default_k(datasets), study.default_selector(datasets))
        return datasets, grid, self.procedure

    def _dataset(self, name: str, source: Source) -> study.Dataset:
        task = self.procedure.task
        options = Options.of(window=self.window, hop=self.hop, shuffled=self.shuffled)
        table = from_arrays(
            source,
            self.y,
            groups=self.groups,
            recordings=self.recordings,
            ignore=self.ignore,
            privileged=self.privileged,
            labelling=labelling_for(task),
            options=self.reading,
        )
        if self.like is not None:
            return study.Dataset.like(name, table, self.like, self.jobs, self.scheduler)
        held_out = (unseen_rows(x, table, self.reading, task) for x in (self.validation, self.test))
        return study.Dataset.of(name, table, *held_out, options=options)

    def _grid(self, k: int, selector: str) -> study.MethodGrid:
        """With this k and this selector, unless the user chose them."""
        task, best, worst = self.procedure.task, several(self.best), several(self.worst)
        if min(best + worst, default=0) < 0:
            raise LufeError("A share of the unselected is negative", "Give 0 to 100 per cent")
        return study.MethodGrid(
            task=task,
            k=several(k if self.k is None else self.k),
            selectors=several(selector if self.selector is None else self.selector),
            learners=several(f"{TASKS[task].plain}+" if self.learner is None else self.learner),
            controls=several(self.control),
            unselected=(*best, *(-share if share < 100 else share for share in worst)) or (100,),
            train_sizes=several(self.train_size),
            repeats=self.repeats,
        )


def _refuse_beside_like(flags: dict[str, Any]) -> None:
    chosen = [name for name in _CHOOSE_ROWS if flags.get(name, False) is not False]
    chosen += [name for name in ("repeats", "train_size") if several(flags.get(name, 1)) != (1,)]
    if chosen:
        flag = chosen[0].replace("_", "-")
        raise LufeError("--like uses the rows and folds that train did", f"Drop --{flag}")

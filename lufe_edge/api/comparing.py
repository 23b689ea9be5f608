"""Whether privileged learning helps on some data."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lufe_edge import study
from lufe_edge.api.model import AnyPath
from lufe_edge.api.training import unseen_rows
from lufe_edge.data import Source, from_arrays
from lufe_edge.report.compare import sections
from lufe_edge.report.compare_verdict import verdict


class Comparison:
    """What `compare` found. Printing it gives the command's tables and verdict."""

    def __init__(self, found: study.Comparison) -> None:
        self._found = found

    def __str__(self) -> str:
        tables = (section.as_text() for section in sections(self._found, diagnostics=False))
        return "\n\n".join([*tables, self.verdict])

    @property
    def scores(self) -> pd.DataFrame:
        """The rows of `lufe-edge compare --csv`."""
        return self._found.scores.copy()

    @property
    def verdict(self) -> str:
        return "\n".join(verdict(self._found))

    def report(self, path: AnyPath, *, diagnostics: bool = False) -> None:
        """Write the page of `lufe-edge compare --report`."""
        from lufe_edge.report.html import write_comparison_report

        write_comparison_report(self._found, Path(path), diagnostics=diagnostics)


def compare(
    X: Source | Mapping[str, Source],
    y: Any = None,
    *,
    groups: Any = None,
    ignore: str | Sequence[str] = (),
    privileged: str | Sequence[str] = (),
    validation: Source | tuple[Source, Any] | None = None,
    test: Source | tuple[Source, Any] | None = None,
    k: int | Iterable[int] | None = None,
    selector: str | Iterable[str] = "anova",
    learner: str | Iterable[str] = "svm+",
    control: str | Iterable[str] = "shuffled",
    train_size: float | Iterable[float] = 1,
    repeats: int = 1,
    protocol: str = "nested",
    jobs: int = 1,
    scheduler: str | None = None,
    **settings: Any,
) -> Comparison:
    """What `lufe-edge compare` does, on one data set or on a dictionary of named ones.

    The data arguments are those of `train`. The settings are the command's flags for scoring and
    tuning, such as `folds`, `kernel`, `balanced`, `seed`, and lists for `C` and `delta`.
    """
    lists = {name: tuple(value) for name, value in settings.items() if isinstance(value, list)}
    procedure = study.Procedure.of(protocol, **settings | lists)
    datasets = []
    for name, source in (X if isinstance(X, Mapping) else {"data": X}).items():
        table = from_arrays(source, y, groups=groups, ignore=ignore, privileged=privileged)
        held_out = unseen_rows(validation, table), unseen_rows(test, table)
        datasets.append(study.Dataset.of(name, table, *held_out))
    plan = study.Plan(
        k=_several(study.default_k(datasets) if k is None else k),
        selectors=_several(selector),
        learners=_several(learner),
        controls=_several(control),
        train_sizes=_several(train_size),
        repeats=repeats,
    )
    return Comparison(study.compare(datasets, plan, procedure, jobs=jobs, scheduler=scheduler))


def _several(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)

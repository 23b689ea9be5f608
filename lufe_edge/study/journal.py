"""Finished results, one JSON line each, so that an interrupted comparison resumes."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from lufe_edge.errors import LufeError
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.study.trial import Trial, TrialResult

_HEADER = b'{"journal": "lufe-edge compare"}'
_VERSION = version("lufe-edge")


def key_of(trial: Trial, method: Method) -> str:
    """Covers all that a result depends on, so one journal can serve many different runs."""
    numbers_alike = [float(part) if isinstance(part, int) else part for part in astuple(method)]
    parts = _VERSION, trial.dataset.digest, trial.procedure, trial.fold, numbers_alike
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def default_journal(datasets: Sequence[Dataset], grid: MethodGrid, procedure: Procedure) -> Path:
    """A file in the user's cache, where the same comparison will look again."""
    parts = [dataset.digest for dataset in datasets], grid, procedure
    name = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    return user_cache_path("lufe-edge") / f"compare-{name}.jsonl"


class Journal:
    """With no path, results are kept in memory only."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.outcomes: dict[str, TrialResult] = {}
        if path is None:
            return
        self._append(b"")
        lines = path.read_bytes().splitlines()
        if not lines:
            self._append(_HEADER)
        elif lines[0] != _HEADER:
            raise LufeError(f"{path} is not a comparison's journal", "Give --journal a new file")
        for line in lines[1:]:
            with contextlib.suppress(ValueError):  # cut off when a run was killed
                self.outcomes.update(json.loads(line))

    def record(self, outcomes: dict[str, TrialResult]) -> None:
        self.outcomes.update(outcomes)
        self._append(b"\n" + json.dumps(outcomes).encode())

    def _append(self, text: bytes) -> None:
        if self._path is None:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(text)
        except OSError as error:
            raise LufeError(
                f"Cannot write {self._path}: {error.strerror}",
                "Give --journal a path that you can write to",
            ) from error

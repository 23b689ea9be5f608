"""Runs methods on data sets: in parallel, with progress, and from where a journal left off."""

import contextlib
import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from functools import cache, partial
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.splits import Fold
from lufe_edge.learn import kernels
from lufe_edge.progress import Progress, silent
from lufe_edge.study.comparison import Comparison
from lufe_edge.study.dataset import Dataset, splitter
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.study.tasks import TASKS, truth_of
from lufe_edge.study.trial import Trial, TrialResult
from lufe_edge.version import code_digest
from lufe_edge.workers import as_finished

log = logging.getLogger(__name__)

_USUAL_K = 16
_IMBALANCE = 4  # the largest class against the smallest
_HEADER = b'{"journal": "lufe-edge compare"}'
_LIBRARIES = "cvxopt", "numpy", "scikit-learn", "scipy"


def compare(
    datasets: Sequence[Dataset],
    grid: MethodGrid,
    procedure: Procedure,
    *,
    journal: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Score every method of the grid on the same folds. Results never depend on `jobs`."""
    if shipped := datasets[0].shipped:
        grid = grid.including(shipped.method)
        procedure = replace(procedure, balanced=shipped.balanced)
    if procedure.kernel == "rbf" and "taught" in grid.learners:
        raise LufeError(
            "In compare, the learner 'taught' is linear",
            "Leave out --kernel rbf. For an RBF student, run train",
        )
    trials = [trial for dataset in datasets for trial in _trials(dataset, grid, procedure)]
    finished = Journal(journal)
    waiting = []
    for trial in trials:
        if left := [m for m in trial.methods if _key(trial, m) not in finished.outcomes]:
            waiting.append((replace(trial, methods=tuple(left)), [_key(trial, m) for m in left]))
    total = sum(len(trial.methods) for trial in trials)
    done = total - sum(len(keys) for _, keys in waiting)
    if done:
        log.info("Resuming: %d of %d results are already in %s", done, total, journal)
    if stale := sum(not key.startswith(_code_stamp()) for key in finished.outcomes):
        log.info("Not using %d results in %s, since other code made them", stale, journal)

    progress("Comparing", done, total)
    for outcomes in as_finished(partial(_outcomes, code_digest()), waiting, jobs, scheduler):
        finished.record(outcomes)
        done += len(outcomes)
        progress("Comparing", done, total)

    results = [
        (trial.dataset.name, method, trial.fold, finished.outcomes[_key(trial, method)])
        for trial in trials
        for method in trial.methods
    ]
    results += [result for dataset in datasets for result in _shipped_results(dataset, grid)]
    return Comparison.of(datasets, grid, procedure, results)


def default_k(datasets: Sequence[Dataset]) -> int:
    """Every feature if there are privileged columns to learn from; else 16, or half if fewer."""
    if shipped := datasets[0].shipped:
        return shipped.method.k
    width = min(dataset.n_features for dataset in datasets)
    if all(dataset.n_privileged for dataset in datasets):
        return width
    return max(1, min(_USUAL_K, width // 2))


def default_selector(datasets: Sequence[Dataset]) -> str:
    return shipped.method.selector if (shipped := datasets[0].shipped) else "anova"


def _shipped_results(
    dataset: Dataset, grid: MethodGrid
) -> Iterator[tuple[str, Method, int, TrialResult]]:
    if dataset.shipped is None or grid.shipped is None:
        return
    for number, scores in enumerate(dataset.shipped.scores):
        train, test = dataset.shipped.folds[number]
        outcome = TASKS[grid.task].figures(scores.truth, scores.answers) | {
            "train_rows": len(train),
            "test_rows": len(test),
            "collapsed": not np.ptp(scores.answers),
            "converged": True,
        }
        yield dataset.name, grid.shipped, number, outcome


def _outcomes(code: str, work: tuple[Trial, list[str]]) -> dict[str, TrialResult]:
    """Runs in a worker, which on a cluster has its own copy of the package."""
    if code_digest() != code:
        raise LufeError(
            "A worker has other code than this computer",
            "Install the same lufe-edge on every machine, and run the command again",
        )
    trial, keys = work
    return dict(zip(keys, trial.run(), strict=True))


def _trials(dataset: Dataset, grid: MethodGrid, procedure: Procedure) -> Iterator[Trial]:
    """One for each fold and each set of methods that share their rows and their ranking."""
    folds: list[Fold | None] = [None] * grid.repeats
    if dataset.shipped is not None:
        folds = [*dataset.shipped.folds]
    elif dataset.test is None:
        seeds = np.random.SeedSequence(procedure.seed).generate_state(grid.repeats)
        dealer = splitter(dataset.train)
        folds = [fold for seed in seeds for fold in dealer.folds(procedure.folds, int(seed))]
        if len(folds) < 2:
            raise dataset.too_small()
        if len(folds) < procedure.folds * grid.repeats:
            log.info("%s has rows or groups for only %d folds", dataset.name, len(folds))
    train_rows = [len(dataset.train if fold is None else fold.train) for fold in folds]
    _check(dataset, grid, min(train_rows))
    if dataset.train.labels is not None:
        _check_classes(dataset, procedure)
    _announce_nystrom(dataset, grid, procedure, max(train_rows))

    sharing: dict[tuple[float, str], list[Method]] = defaultdict(list)
    for method in grid.methods():
        if method != grid.shipped:
            sharing[method.train_size, method.selector].append(method)
    for number, rows in enumerate(folds):
        for methods in sharing.values():
            yield Trial(dataset, procedure, number, rows, tuple(methods))


def _check(dataset: Dataset, grid: MethodGrid, train_rows: int) -> None:
    k, width = max(grid.k), dataset.n_features
    if k > width:
        raise LufeError(f"k is {k}, but {dataset.name} has {width} features", "Give a smaller -k")
    if k == width and "unselected" in grid.controls:
        raise LufeError(
            f"k = {k} leaves {dataset.name} no unselected features to train an SVM on",
            "Give a smaller -k, or drop the control 'unselected'",
        )
    if max(grid.train_sizes) > train_rows:
        raise LufeError(
            f"{dataset.name} has {train_rows} rows to train on, not {max(grid.train_sizes):g}",
            "Give a smaller --train-size",
        )


def _announce_nystrom(
    dataset: Dataset, grid: MethodGrid, procedure: Procedure, train_rows: int
) -> None:
    rows = max(round(size * train_rows) if size <= 1 else int(size) for size in grid.train_sizes)
    noisy_rows = rows * (1 + procedure.noise_copies * ("noise" in grid.controls))
    rank = procedure.privileged_rank
    for what, kernel, length, cap in (
        ("RBF kernel", procedure.kernel, noisy_rows, None),
        ("privileged RBF kernel", procedure.privileged_kernel, rows, rank),
    ):
        if kernel == "rbf" and not kernels.rbf_is_exact(length, cap):
            log.info(
                "%s: the %s on %d rows is approximated by at most %d Nystrom centres",
                *(dataset.name, what, length, cap or kernels.most_centres(length)),
            )


def _check_classes(dataset: Dataset, procedure: Procedure) -> None:
    name = dataset.name
    classes, counts = np.unique(truth_of(dataset.train), return_counts=True)
    if not procedure.balanced and counts.max() > _IMBALANCE * counts.min():
        log.warning("The classes of %s differ much in size; consider --balanced", name)
    for held_out in filter(None, (dataset.validation, dataset.test)):
        labels = set(truth_of(held_out).tolist())
        unknown = sorted(labels.difference(classes))
        if len(unknown) == len(labels):
            raise LufeError(
                f"{name} trains on none of the labels of {held_out.source}: {listed(unknown)}",
                "Match them to its classes with --rename OLD=NEW",
            )
        if unknown:
            log.warning("%s never trains on %s, so all methods miss it", name, listed(unknown))


def default_journal(datasets: Sequence[Dataset], grid: MethodGrid, procedure: Procedure) -> Path:
    """A file in the user's cache, where the same comparison will look again."""
    parts = [dataset.digest for dataset in datasets], grid, procedure
    return user_cache_path("lufe-edge") / f"compare-{_hashed(parts)[:16]}.jsonl"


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


def _key(trial: Trial, method: Method) -> str:
    """Covers all that a result depends on, so one journal can serve many different runs."""
    numbers_alike = [float(part) if isinstance(part, int) else part for part in astuple(method)]
    parts = trial.dataset.digest, trial.procedure, trial.fold, numbers_alike
    return _code_stamp() + _hashed(parts)


@cache
def _code_stamp() -> str:
    """Begins every key. A release's number would not do, since code changes between releases."""
    found = [each.version for name in _LIBRARIES for each in distributions(name=name)]
    return _hashed((code_digest(), found))[:16]


def _hashed(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

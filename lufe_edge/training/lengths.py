"""`--window auto`: the shortest window with which a quick learner does as well as with any."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.timing import runs_of
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.separation import separate
from lufe_edge.model.fronts.statistics import MAX_WINDOW
from lufe_edge.model.recordings import final_rows, first_rows
from lufe_edge.progress import quietly
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import Options
from lufe_edge.training.scaling import fit_scaling
from lufe_edge.training.sources.choice import featured
from lufe_edge.training.sources.copies import ends_of
from lufe_edge.training.sources.recordings import at_one_rate
from lufe_edge.training.tasks.base import Task

log = logging.getLogger(__name__)

_SHORTEST = 16
_FEWEST_WINDOWS = 5  # end to end, that the longest must leave of the rarest class
_LEFT_OUT = 0.05  # the share of a class's recordings that may be shorter than the longest
_ROWS, _FOLDS, _USUAL_K, _KNEE_ROWS = 600, 4, 32, 100  # with which each is tried
_AS_GOOD = 0.005  # of the score, or else one window's worth
_HOPELESS = 0.04  # a window this far below a longer one is the last to be tried


@dataclass(frozen=True)
class Lengths:
    samples: Table  # at one rate
    options: Options
    task: Task
    _sketches: dict[int, tuple[Examples, Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, readings: Table, options: Options, kind: type[Task]) -> Self:
        with quietly():  # it is all said again, for the window that is chosen
            samples, _ = at_one_rate(readings, options.rate)
            return cls(samples, options, kind.of(samples, options))

    def announced(self) -> int:
        """The choice from all the samples."""
        scores = self._scores(np.ones(len(self.samples), bool))
        if not scores:
            raise LufeError(
                f"{self.samples.source} is too short for --window auto to compare windows on",
                "Make more or longer recordings, or give --window a number",
            )
        window = _shortest_as_good(scores)
        tried = ", ".join(f"{n:,} scored {scores[n][0]:.3f}" for n in sorted(scores))
        log.info(
            f"The window is {window:,} samples, the shortest that is as good as the best. "
            f"In a quick trial, {tried}"
        )
        return window

    def chosen_without(
        self, window: int, train: Examples, test: Examples
    ) -> tuple[int, Table, Table] | None:
        """The choice from the samples of `train` alone, with those and the samples of `test`.

        Both hold windows of length `window`. None if that would be chosen again.
        """
        sides = self._sides(window, ends_of(train.table), ends_of(test.table))
        scores = self._scores(sides[0])
        if not scores or (other := _shortest_as_good(scores)) == window:
            return None
        seen, unseen = (
            replace(self.samples, stretches=np.cumsum(self.samples.starts() | ~side)).take(side)
            for side in sides
        )
        return other, seen, unseen

    def _scores(self, within: Bools) -> dict[int, tuple[float, int]]:
        """For each length, the mean score and the windows behind it. All share their folds."""
        scores: dict[int, tuple[float, int]] = {}
        folds: list[tuple[Bools, Bools]] = []
        for window in self._candidates():
            rows, X = self._sketch(window)
            folds = folds or self._folds(window, rows, within)
            total, count = 0.0, 0
            for sides in folds:
                train, test = (_inside(side, ends_of(rows.table), window) for side in sides)
                if len(test) and len(train) > rows.splitter.n_strata:
                    k = min(self.options.k or _USUAL_K, X.shape[1])
                    total += self.task.quick_score(
                        X[train], rows.take(train), X[test], rows.take(test), k
                    )
                    count += len(test)
            if count:
                scores[window] = total / count, count
                if total / count < max(scores.values())[0] - _HOPELESS:
                    break
        return scores

    def _candidates(self) -> Iterator[int]:
        """Powers of two, falling; and first a whole recording, where those are short."""
        labels, lengths = self.samples.labels, dict[str, list[int]]()
        for run in runs_of(self.samples):
            label = "" if labels is None else labels[run.rows.start]
            lengths.setdefault(label, []).append(len(run.rows))
        fitting = min(
            int(np.quantile(each, _LEFT_OUT, method="lower")) for each in lengths.values()
        )
        enough = min(map(sum, lengths.values())) // _FEWEST_WINDOWS
        longest, shortest = min(fitting, enough, MAX_WINDOW), max(2, self.options.hop or 0)
        powers = [2**n for n in range(longest.bit_length()) if 2**n >= min(_SHORTEST, longest / 2)]
        if longest == fitting:
            powers = [*(n for n in powers if 1.2 * n < longest), longest]
        return (n for n in reversed(powers) if n >= shortest)

    def _sketch(self, window: int) -> tuple[Examples, Floats]:
        """Some of the windows, with a small bank of scaled features."""
        if window not in self._sketches:
            options = replace(self.options, window=window, hop=None, effort="quick")
            needs = self.task.needs._replace(copies=False, fitting=False, most_rows=_ROWS)
            with quietly():
                source, table, _ = featured(self.samples, options, needs)
            strata = self.task.examples(table).splitter.strata
            values = table.dense(source.selectable)
            X = fit_scaling(values, np.zeros_like(strata), _KNEE_ROWS).apply(values)
            table = separate(table, strata, overlap=source.bank.overlapping).table
            rows = self.task.examples(replace(table, names=(), values=table.values[:, :0].copy()))
            self._sketches[window] = rows, X
        return self._sketches[window]

    def _folds(self, window: int, rows: Examples, within: Bools) -> list[tuple[Bools, Bools]]:
        rows = rows.take(_inside(within, ends_of(rows.table), window))
        if len(rows) < _FOLDS:
            return []
        splitter, ends = rows.splitter, ends_of(rows.table)
        folds = splitter.folds(_FOLDS, self.options.seed) or splitter.folds_in_order(_FOLDS, 2)
        sides = (self._sides(window, ends[fold.train], ends[fold.test]) for fold in folds)
        return [(train & within, test & within) for train, test in sides]

    def _sides(self, window: int, train: Ints, test: Ints) -> tuple[Bools, Bools]:
        """The samples that go with the windows that end at these rows. None goes with both."""
        starts, rows = self.samples.starts(), np.arange(len(self.samples))
        ends = np.sort(np.concatenate([train, test]))
        # A sample in no window goes with the one before it in its recording, if there is one.
        latest = ends[(np.searchsorted(ends, rows + window) - 1).clip(min=0)]
        latest = np.minimum(latest, ends[np.searchsorted(ends, final_rows(starts), "right") - 1])
        is_own = (latest - window < rows) & (latest >= first_rows(starts))
        steps = np.zeros(len(rows) + 1, np.int64)
        np.add.at(steps, test + 1 - window, 1)
        np.add.at(steps, test + 1, -1)
        is_tested = (np.cumsum(steps[:-1]) > 0) | (is_own & np.isin(latest, test))
        return is_own & ~is_tested, is_tested


def _inside(side: Bools, ends: Ints, window: int) -> Ints:
    """Which of the windows that end at these rows lie wholly on that side."""
    before = np.append(0, np.cumsum(side))
    return np.flatnonzero(before[ends + 1] - before[ends + 1 - window] == window)


def _shortest_as_good(scores: dict[int, tuple[float, int]]) -> int:
    best, count = max(scores.values())
    return min(n for n, (score, _) in scores.items() if score >= best - max(_AS_GOOD, 1 / count))

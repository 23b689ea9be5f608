"""The unit of work: tune, train and score some methods on one outer fold."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

from lufe_edge.arrays import Bools, Ints, Strings
from lufe_edge.learn import make_learner
from lufe_edge.study import tuning
from lufe_edge.study.dataset import Dataset, Rows
from lufe_edge.study.settings import ALL_FEATURES, Method, Procedure
from lufe_edge.study.split import Inputs, Split

Outcome = dict[str, Any]  # plain JSON, so that it can be journalled


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    procedure: Procedure
    fold: int  # counts on through the repeats
    rows: tuple[Ints, Ints] | None  # to train and to test on; None with a test table
    methods: tuple[Method, ...]  # all of one training size

    def run(self) -> list[Outcome]:
        with (
            threadpool_limits(1),  # the matrices are small, and results must not depend on --jobs
            config_context(assume_finite=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            fold = _Fold(self)
            return [fold.outcome(method) for method in self.methods]


@dataclass(frozen=True)
class _Fit:
    model: Any
    inputs: Inputs
    predictions: Strings

    @property
    def collapsed(self) -> bool:
        return bool(getattr(self.model, "collapsed_", False))

    @property
    def converged(self) -> bool:
        return bool(getattr(self.model, "converged_", True))

    @property
    def sound(self) -> bool:
        return self.converged and not self.collapsed


class _Fold:
    def __init__(self, trial: Trial) -> None:
        data = self._dataset = trial.dataset
        self._procedure = trial.procedure
        self._seed = int(
            np.random.SeedSequence([trial.procedure.seed, trial.fold]).generate_state(1)[0]
        )
        train, test = (
            (data.train, data.test) if trial.rows is None else map(data.train.take, trial.rows)
        )
        assert train is not None
        assert test is not None
        self._train = train.sample(trial.methods[0].train_size, self._seed)
        if len(set(self._train.labels)) < 2:
            raise data.too_small()
        self._outer = self._split(self._train, test, None)

    def outcome(self, method: Method) -> Outcome:
        point, fit = self._tuned(method)
        answers, rows = self._outer.answers, len(self._train)
        hits = fit.predictions == answers
        outcome: Outcome = {
            "accuracy": float(hits.mean()),
            "balanced_accuracy": _balanced_accuracy(hits, answers),
            "f1": float(f1_score(answers, fit.predictions, average="macro")),
            "train_accuracy": float(fit.model.score(fit.inputs.train[:rows], self._outer.labels)),
            "train_rows": rows,
            "test_rows": len(answers),
            "collapsed": fit.collapsed,
            "converged": fit.converged,
            **dict(point),
        }
        if method == method.plain and method.selector != ALL_FEATURES:
            outcome |= self._outer.dependence(method)
        if self._dataset.test is not None:  # with no folds, tests pair the rows instead
            outcome["hits"] = np.packbits(hits).tobytes().hex()
        return outcome

    def _tuned(self, method: Method) -> tuple[tuning.Point, _Fit]:
        """The best point whose final fit is sound; if there is none, the best."""
        grid = tuning.grid_for(method, self._procedure)
        points = tuning.points(grid)
        if len(points) > 1:
            points = tuning.search(grid, lambda p: self._merit(method, p), self._procedure.refine)
        for point in points:
            if (fit := self._fit(self._outer, method, point)).sound:
                return point, fit
        return points[0], self._fit(self._outer, method, points[0])

    def _merit(self, method: Method, point: tuning.Point) -> tuning.Merit:
        fits = [self._fit(split, method, point) for split in self._inner]
        answers = np.concatenate([split.answers for split in self._inner])
        hits = np.concatenate([fit.predictions for fit in fits]) == answers
        score = _balanced_accuracy(hits, answers) if self._procedure.balanced else hits.mean()
        return all(fit.sound for fit in fits), float(score)

    def _fit(self, split: Split, method: Method, point: tuning.Point) -> _Fit:
        parameters = dict(point)
        inputs = split.inputs(method, parameters.pop("gamma_scale", None))
        Z = split.privileged(method, parameters.pop("privileged_gamma_scale", None))
        weights = "balanced" if self._procedure.balanced else None
        model = make_learner(
            method.learner, class_weight=weights, random_state=self._seed, **parameters
        ).fit(inputs.train, inputs.labels, X_star=Z)
        return _Fit(model, inputs, split.classes[model.predict(inputs.held_out)])

    @cached_property
    def _inner(self) -> list[Split]:
        if self._dataset.validation is not None:
            return [self._split(self._train, self._dataset.validation, self._outer)]
        folds = self._train.folds(self._procedure.inner_folds, self._seed)
        if not folds:
            raise self._dataset.too_small()
        ranked_by = self._outer if self._procedure.protocol == "thesis" else None
        take = self._train.take
        return [self._split(take(train), take(held_out), ranked_by) for train, held_out in folds]

    def _split(self, train: Rows, held_out: Rows, ranked_by: Split | None) -> Split:
        n_features = self._dataset.n_features
        return Split(train, held_out, n_features, self._procedure, self._seed, ranked_by)


def _balanced_accuracy(hits: Bools, answers: Strings) -> float:
    return float(np.mean([hits[answers == label].mean() for label in np.unique(answers)]))

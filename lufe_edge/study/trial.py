"""The unit of work: tune, train and score some methods on one outer fold."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from lufe_edge.data import Table
from lufe_edge.evaluation.splits import Fold
from lufe_edge.learn import make_learner
from lufe_edge.learn.learners import PLAIN, parameters_of
from lufe_edge.study.controls import Untaught
from lufe_edge.study.dataset import Dataset, sample, splitter
from lufe_edge.study.prepared import LearnerData, PreparedFold
from lufe_edge.study.settings import ALL_FEATURES, Method, Procedure
from lufe_edge.study.tasks import TASKS, Values, truth_of
from lufe_edge.threads import one_thread

TrialResult = dict[str, Any]  # plain JSON, so that it can be journalled
GridPoint = tuple[tuple[str, float], ...]  # each parameter's name and value
Grid = dict[str, tuple[float, ...]]
Merit = tuple[bool, float]  # whether every fit was sound, then the validation score


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    procedure: Procedure
    fold: int  # counts on through the repeats
    rows: Fold | None  # None with a test table
    methods: tuple[Method, ...]  # all of one training size

    def run(self) -> list[TrialResult]:
        with (
            one_thread(),  # the matrices are small, and results must not depend on --jobs
            config_context(assume_finite=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            fold = _OuterFold(self)
            return [fold.outcome(method) for method in self.methods]


@dataclass(frozen=True)
class _Fit:
    model: Any
    inputs: LearnerData
    predictions: Values

    @property
    def collapsed(self) -> bool:
        return bool(getattr(self.model, "collapsed_", False))

    @property
    def converged(self) -> bool:
        return bool(getattr(self.model, "converged_", True))

    @property
    def sound(self) -> bool:
        return self.converged and not self.collapsed


class _OuterFold:
    def __init__(self, trial: Trial) -> None:
        data = self._dataset = trial.dataset
        self._procedure, self._task = trial.procedure, TASKS[trial.procedure.task]
        self._seed = int(
            np.random.SeedSequence([trial.procedure.seed, trial.fold]).generate_state(1)[0]
        )
        train, test = (
            (data.train, data.test) if trial.rows is None else map(data.train.take, trial.rows)
        )
        assert train is not None
        assert test is not None
        self._train = sample(train, trial.methods[0].train_size, self._seed)
        if len(set(truth_of(self._train))) < 2:
            raise data.too_small()
        self._outer = self._prepare(self._train, test, None)

    def outcome(self, method: Method) -> TrialResult:
        point, fit = self._tuned(method.as_trained)
        truth, rows = self._outer.truth, len(self._train)
        outcome: TrialResult = {
            **self._task.figures(truth, fit.predictions),
            f"train_{self._task.metric}": float(
                fit.model.score(fit.inputs.train[:rows], self._outer.labels)
            ),
            "train_rows": rows,
            "test_rows": len(truth),
            "collapsed": fit.collapsed,
            "converged": fit.converged,
            **dict(point),
        }
        if method == method.plain and method.selector != ALL_FEATURES:
            outcome |= self._outer.dependence(method)
        if self._dataset.test is not None:  # with no folds, tests pair the rows instead
            outcome["hits"] = self._task.pack(truth, fit.predictions).hex()
        return outcome

    def _tuned(self, method: Method) -> tuple[GridPoint, _Fit]:
        """The best point whose final fit is sound; if there is none, the best."""
        grid = grid_for(method, self._procedure)
        points = points_of(grid)
        if len(points) > 1:
            points = search(grid, lambda p: self._merit(method, p), self._procedure.refine)
        for point in points:
            if (fit := self._fit(self._outer, method, point)).sound:
                return point, fit
        return points[0], self._fit(self._outer, method, points[0])

    def _merit(self, method: Method, point: GridPoint) -> Merit:
        fits = [self._fit(fold, method, point) for fold in self._inner]
        truth = np.concatenate([fold.truth for fold in self._inner])
        answers = np.concatenate([fit.predictions for fit in fits])
        score = self._task.figures(truth, answers)[self._procedure.metric]
        return all(fit.sound for fit in fits), score

    def _fit(self, fold: PreparedFold, method: Method, point: GridPoint) -> _Fit:
        parameters = dict(point)
        inputs = fold.inputs(method, parameters.pop("gamma_scale", None))
        Z = fold.privileged(method, parameters.pop("privileged_gamma_scale", None))
        weights = "balanced" if self._procedure.balanced else None
        is_untaught = method.control == "untaught"
        make: Any = Untaught if is_untaught else partial(make_learner, method.learner)
        model = make(class_weight=weights, random_state=self._seed, **parameters)
        model.fit(inputs.train, inputs.labels, X_star=Z)
        return _Fit(model, inputs, fold.decode(model.predict(inputs.held_out)))

    @cached_property
    def _inner(self) -> list[PreparedFold]:
        if self._dataset.validation is not None:
            return [self._prepare(self._train, self._dataset.validation, self._outer)]
        folds = splitter(self._train).folds(self._procedure.inner_folds, self._seed)
        if not folds:
            raise self._dataset.too_small()
        ranked_by = self._outer if self._procedure.protocol == "thesis" else None
        take = self._train.take
        return [self._prepare(take(train), take(held_out), ranked_by) for train, held_out in folds]

    def _prepare(
        self, train: Table, held_out: Table, ranked_by: PreparedFold | None
    ) -> PreparedFold:
        n_features = self._dataset.n_features
        return PreparedFold(train, held_out, n_features, self._procedure, self._seed, ranked_by)


def grid_for(method: Method, procedure: Procedure) -> Grid:
    """The values to try. The network has none, as in the thesis."""
    own = parameters_of(method.learner)
    grid: Grid = {
        name: getattr(procedure, name) for name in ("C", "privileged_reg", "delta") if name in own
    }
    if method.learner == "svm-delta+":
        grid["delta"] = tuple(delta for delta in grid["delta"] if delta < math.inf) or (1.0,)
    # Learners are handed the kernel's factor, so one with no kernel of its own can use it too.
    if "C" in own and procedure.kernel == "rbf":
        grid["gamma_scale"] = procedure.gamma_scale
    has_kernel = not (method.learner in PLAIN or method.takes_features)
    if has_kernel and "C" in own and procedure.privileged_kernel == "rbf":
        grid["privileged_gamma_scale"] = procedure.privileged_gamma_scale
    return {name: tuple(sorted(set(values))) for name, values in grid.items()}


def points_of(grid: Grid) -> list[GridPoint]:
    return [tuple(zip(grid, values, strict=True)) for values in product(*grid.values())]


def search(grid: Grid, merit: Callable[[GridPoint], Merit], refine: int) -> list[GridPoint]:
    """Every point tried, best first. Of equals, the one tried first leads: the smallest C."""
    tried = {point: merit(point) for point in points_of(grid)}
    for halvings, (name, values) in product(range(1, refine + 1), grid.items()):
        if len(values) < 2 or values[-1] == math.inf:
            continue
        ratio = (values[-1] / values[0]) ** (1 / (len(values) - 1) / 2**halvings)
        best = dict(max(tried, key=tried.__getitem__))
        for value in best[name] / ratio, best[name] * ratio:
            point = tuple((best | {name: value}).items())
            tried[point] = merit(point)
    return sorted(tried, key=tried.__getitem__, reverse=True)

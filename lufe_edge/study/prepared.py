"""One division into training and held-out rows, with all that is learned from the former.

Filling, scaling, ranking and kernel factors are computed here once, and shared by every grid
point and learner. Nothing is ever computed from the held-out rows.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from sklearn.preprocessing import normalize

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.learn import hsic, kernels, selectors
from lufe_edge.learn.learners import PLAIN
from lufe_edge.study.controls import TEACHER_CONTROLS, separable, shuffled, with_noisy_copies
from lufe_edge.study.settings import ALL_FEATURES, Method, Procedure
from lufe_edge.study.tasks import TASKS, Values, truth_of

T = TypeVar("T")


@dataclass(frozen=True)
class LearnerData:
    """What a linear learner is given."""

    train: Floats
    labels: Values
    held_out: Floats


class PreparedFold:
    def __init__(
        self,
        train: Table,
        held_out: Table,
        n_features: int,
        procedure: Procedure,
        seed: int,
        ranked_by: "PreparedFold | None" = None,
    ) -> None:
        self._task = TASKS[procedure.task]
        self.labels, self.decode = self._task.encode(truth_of(train))
        self.truth = truth_of(held_out)
        self._n_features = n_features
        self._procedure = procedure
        self._seed = seed
        self._ranked_by = ranked_by
        self._cache: dict[Hashable, Any] = {}
        self._train = train.dense().astype(np.float64)  # copies, which are changed in place
        self._held_out = held_out.dense()[:, :n_features].astype(np.float64)
        _fill(self._train, self._held_out)
        if procedure.scaling == "standard":
            _standardise(self._train, self._held_out)

    def ranking(self, method: Method) -> Ints:
        if method.selector == ALL_FEATURES:
            return np.arange(self._n_features)
        if self._ranked_by is not None:
            return self._ranked_by.ranking(method)
        X, step = self._train[:, : self._n_features], self._procedure.step
        return self._once(
            (
                "ranking",
                method.selector,
                method.selector in (*selectors.SELECTORS_USING_K, "untaught") and method.k,
            ),
            lambda: self._task.rank(method.selector, X, self.labels, method.k, step, self._seed),
        )

    def inputs(self, method: Method, gamma_scale: float | None) -> LearnerData:
        """The factor of the kernel on the method's features, or the features themselves."""
        control = method.control if method.learner == self._task.plain else "none"
        key = ("inputs", method.selector, method.k, control, method.takes_features, gamma_scale)
        return self._once(key, lambda: self._inputs(method, gamma_scale))

    def privileged(self, method: Method, gamma_scale: float | None) -> Floats | None:
        """The same for the privileged features, or for the control that replaces them."""
        if method.learner in PLAIN or method.control in TEACHER_CONTROLS:
            return None
        columns = (method.selector, method.k, method.unselected, method.control)
        key = ("privileged", *columns, method.takes_features and method.learner, gamma_scale)
        return self._once(key, lambda: self._privileged(method, gamma_scale))

    def dependence(self, method: Method) -> dict[str, float]:
        """HSIC between the selected features, the privileged ones and the labels."""
        rows = kernels.sample_rows(len(self.labels), hsic.MAX_ROWS)
        selected, unselected = (
            hsic.feature_kernel(self._block(self._train[rows], columns))
            for columns in (self._selected(method), self._unselected(method))
        )
        labels = hsic.label_kernel(self.labels[rows])
        return {
            "hsic_selected_labels": hsic.hsic(selected, labels),
            "hsic_unselected_labels": hsic.hsic(unselected, labels),
            "hsic_selected_unselected": hsic.hsic(selected, unselected),
        }

    def _inputs(self, method: Method, gamma_scale: float | None) -> LearnerData:
        columns = self._selected(method)
        if method.control == "unselected":
            columns = self.ranking(method)[method.k :]
        train, held_out = self._block(self._train, columns), self._block(self._held_out, columns)
        if method.control == "noise":
            train = with_noisy_copies(train, self._procedure.noise_copies, self._random())
        if not method.takes_features and (basis := _basis(train, gamma_scale)):
            train, held_out = basis.factor(train), basis.factor(held_out)
        return LearnerData(train, np.resize(self.labels, len(train)), held_out)

    def _privileged(self, method: Method, gamma_scale: float | None) -> Floats | None:
        columns = self._unselected(method)
        if not len(columns):
            return None
        if method.control == "random":
            Z = self._scaled(self._random().standard_normal((len(self.labels), len(columns))))
        elif method.control == "separable":
            Z = self._scaled(separable(self.labels, len(columns), self._random()))
        else:
            Z = self._block(self._train, columns)
        if method.control == "shuffled":
            Z = shuffled(Z, self._random())
        if method.takes_features:
            return Z[:, : method.k].copy() if method.learner == "mtl" else Z
        rank = self._procedure.privileged_rank
        if gamma_scale is None:
            return kernels.narrowed(kernels.privileged_factor(Z, "linear", "median", rank))
        return kernels.privileged_factor(Z, "rbf", gamma_scale * kernels.median_gamma(Z), rank)

    def _selected(self, method: Method) -> Ints:
        return self.ranking(method)[: method.k or None]

    def _unselected(self, method: Method) -> Ints:
        """The columns that exist only in training, then the chosen share of the unselected."""
        rest = selectors.unselected(self.ranking(method), method.k, method.unselected)
        return np.concatenate([np.arange(self._n_features, self._train.shape[1]), rest])

    def _block(self, values: Floats, columns: Ints) -> Floats:
        block = values.take(columns, axis=1)
        return normalize(block) if self._procedure.scaling == "unit" and block.size else block

    def _scaled(self, made_up: Floats) -> Floats:
        if self._procedure.scaling == "standard":
            _standardise(made_up, made_up[:0])
        return normalize(made_up) if self._procedure.scaling == "unit" else made_up

    def _random(self) -> np.random.Generator:
        """A fresh stream, so that no result depends on which others were asked for."""
        return np.random.default_rng([self._seed, len(self.labels)])

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._cache:
            self._cache[key] = compute()
        value: T = self._cache[key]
        return value


def _basis(X: Floats, gamma_scale: float | None) -> kernels.Basis | None:
    """An RBF basis if there is a width; else a linear one if that makes X narrower."""
    if gamma_scale is not None:
        return kernels.Basis.rbf(X, gamma_scale * kernels.median_gamma(X))
    return kernels.Basis.spanning(X, None) if X.shape[1] > len(X) else None


def _fill(train: Floats, held_out: Floats) -> None:
    """Cells that hold no finite number get the training rows' median."""
    gaps = np.asarray(~np.isfinite(train).all(axis=0))
    gaps[: held_out.shape[1]] |= ~np.isfinite(held_out).all(axis=0)
    for column in np.flatnonzero(gaps):
        known = train[np.isfinite(train[:, column]), column]
        for values in train, held_out:
            if column < values.shape[1]:
                values[~np.isfinite(values[:, column]), column] = (
                    np.median(known) if known.size else 0
                )


def _standardise(train: Floats, held_out: Floats) -> None:
    """A column that is constant in training becomes zero everywhere."""
    mean, spread = (
        train.mean(axis=0),
        np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), np.inf),
    )
    for values in train, held_out:
        values -= mean[: values.shape[1]]
        values /= spread[: values.shape[1]]

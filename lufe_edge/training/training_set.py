"""Rows to train on, with the work that all recipes share done once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.evaluation.scores import row_weights
from lufe_edge.learn.kernels import privileged_factor
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.teaching import StudentRows
from lufe_edge.model import Scaling
from lufe_edge.training.examples import Examples
from lufe_edge.training.recipe import Effort
from lufe_edge.training.scaling import fit_scaling
from lufe_edge.training.sources.base import FeatureSource
from lufe_edge.training.unlabelled import UnlabelledRows

T = TypeVar("T")

_MOST_CELLS = 8_000_000  # held as an ordinary array
_FEWEST_COLUMNS = 500
_SHORT_TABLE = 300  # rows x scores, up to which the privileged features are used whole
_PRIVILEGED_RANK = 16


@dataclass(frozen=True)
class FitSettings:
    """What holds for every training set of one search."""

    effort: Effort
    seed: int
    balanced: bool  # whether each class counts equally, however rare
    most_k: int
    given: Ints | None = None  # the columns to select, in order, if no selector is to be asked
    unlabelled: UnlabelledRows | None = None  # with the same columns, for a teacher to label


class TrainingSet:
    """Everything here is learnt from its own rows alone, so nothing leaks from held-out rows.

    `originals` are those rows as they were given, and `examples` has the source's copies too.
    """

    def __init__(self, originals: Examples, source: FeatureSource, settings: FitSettings) -> None:
        self.originals, self.settings, self._unfitted = originals, settings, source
        self._done: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.originals)

    @property
    def source(self) -> FeatureSource:
        return self._fitted[0]

    @property
    def examples(self) -> Examples:
        return self._fitted[1]

    @property
    def worth(self) -> float:
        """Of a row, as evidence. A learner's C is multiplied by it, since copies add none."""
        return len(self.originals) / len(self.examples)

    @cached_property
    def strata(self) -> Ints:
        """Counted from 0, leaving out any that these rows lack."""
        return np.unique(self.examples.splitter.strata, return_inverse=True)[1]

    @cached_property
    def weights(self) -> Floats:
        return row_weights(self.strata, self.settings.balanced)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """The result of `work`, which is done only the first time that `key` is given."""
        if key not in self._done:
            self._done[key] = work()
        result: T = self._done[key]
        return result

    @cached_property
    def columns(self) -> Ints:
        """The selectable columns. Of too many to hold, those whose strata differ most."""
        columns = self.source.selectable
        fewest = max(_FEWEST_COLUMNS, 2 * self.settings.most_k)
        room = max(_MOST_CELLS // len(self.examples), fewest)
        if len(columns) <= room:
            return columns
        parts = np.array_split(columns, len(columns) // room + 1)
        merit = np.concatenate([self._separation(part) for part in parts])
        if self.settings.given is not None:
            merit[np.isin(columns, self.settings.given)] = np.inf
        return np.sort(columns[np.argsort(-merit, kind="stable")[:room]])

    @cached_property
    def scaling(self) -> Scaling:
        return fit_scaling(
            self.examples.values(self.columns), self.strata, self.settings.effort.knee_rows
        )

    @cached_property
    def scaled(self) -> Floats:
        return self.scaling.apply(self.examples.values(self.columns))

    def scaled_like(self, others: Table) -> Floats:
        """The same columns of other rows, on the same scale."""
        return self.scaling.apply(self.source.values(others, self.columns))

    @cached_property
    def training_only(self) -> Floats:
        """The columns that no device can read, scaled."""
        return self._scale_training_only(self.examples.values(self.source.training_only))

    @cached_property
    def student_rows(self) -> StudentRows:
        """Their first columns are `columns`, and the training-only ones follow."""
        X = np.hstack([self.scaled, self.training_only]) if self.training_only.size else self.scaled
        unlabelled = X[:0]
        if self.settings.unlabelled is not None:
            table = self.settings.unlabelled.beside(self.originals.table)
            values = self.source.values(table, self.source.training_only)
            others = np.where(np.isnan(values), np.nan, self._scale_training_only(values))
            unlabelled = np.hstack([self.scaled_like(table), others])
        weights = self.worth * self.weights
        return StudentRows(X, self.strata, weights, unlabelled, self.settings.seed)

    def privileged(self, selected: Ints, n_scores: int) -> Floats | None:
        """The unselected and the training-only features, as rows of about unit length.

        Each kind has an equal say, so that one laboratory sensor is not lost among hundreds of
        unselected features. The more scores a row is learnt for, the fewer columns are kept.
        """

        def condense() -> Floats | None:
            parts = [_condensed(kind, n_scores) for kind in self._privileged_kinds(selected)]
            return np.hstack(parts) if parts else None

        return self.once(("privileged", selected.tobytes(), n_scores), condense)

    def has_privileged(self, selected: Ints) -> bool:
        return bool(self._privileged_kinds(selected))

    @cached_property
    def _fitted(self) -> tuple[FeatureSource, Examples]:
        """Put off, so that it is done by the worker that keeps this fold."""
        return self._unfitted.fitted_to(self.originals)

    def _scale_training_only(self, values: Floats) -> Floats:
        def fit() -> Scaling:
            return fit_scaling(self.examples.values(self.source.training_only), self.strata)

        return self.once("training-only scaling", fit).apply(values) if values.size else values

    def _privileged_kinds(self, selected: Ints) -> list[Floats]:
        kinds = np.delete(self.scaled, selected, axis=1), self.training_only
        return [kind for kind in kinds if kind.any()]

    def _separation(self, columns: Ints) -> Floats:
        values = np.nan_to_num(self.examples.values(columns), posinf=0, neginf=0)
        bands, targets = self.strata, self.examples.table.targets
        if targets is not None:  # a quantity has one stratum, so its quarters stand in
            bands = np.argsort(np.argsort(targets)) * 4 // len(targets)
        between = class_means(values, bands)[bands].var(axis=0)
        return np.asarray(between / (values.var(axis=0) + 1e-300))


def _condensed(Z: Floats, n_scores: int) -> Floats:
    if len(Z) * n_scores > _SHORT_TABLE:
        Z = privileged_factor(Z, "linear", "median", _PRIVILEGED_RANK)
    elif Z.shape[1] > len(Z):  # the same dot products, in fewer columns
        Z = np.linalg.qr(Z.T).R.T
    return np.asarray(Z / np.sqrt(np.square(Z).sum(axis=1).mean()))

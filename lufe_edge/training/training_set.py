"""Rows to train on, with the work that all recipes share done once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.kernels import privileged_factor
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.selectors import SELECTORS_BLIND_TO_COSTS, SELECTORS_FOR_ONE_K, no_discounts
from lufe_edge.learn.teaching import StudentRows
from lufe_edge.model import Scaling, Signal
from lufe_edge.training.examples import Examples, Fitted
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.scaling import KNEE_ROWS, fit_scaling
from lufe_edge.training.sources.copies import Copier
from lufe_edge.training.ties import UnlabelledRows

if TYPE_CHECKING:
    from lufe_edge.training.allowance import Allowance
    from lufe_edge.training.tasks.base import Task

T = TypeVar("T")

_MOST_CELLS = 8_000_000  # held as an ordinary array
_FEWEST_COLUMNS = 500
_SHORT_TABLE = 300  # rows x scores, up to which the privileged features are used whole
_PRIVILEGED_RANK = 16


@dataclass(frozen=True)
class FitSettings:
    """What holds for every training set of one search."""

    task: "Task"
    selectable: Ints  # the table's columns that a device can read
    privileged: Ints
    feature_counts: tuple[int, ...]  # the values of k to try, rising
    steps: int
    seed: int
    signal: Signal | None = None  # the bank, if the columns are window features
    given: Ints | None = None  # the columns to select, in order, where no selector is to be asked
    knee_rows: int = KNEE_ROWS
    copier: Copier | None = None  # these two come with `signal`
    allowance: "Allowance | None" = None
    unlabelled: UnlabelledRows | None = None  # with the same columns, for a teacher to label


class TrainingSet:
    """Everything here is learnt from `examples` alone, so nothing leaks from held-out rows.

    `originals` are those rows as they were given, and `examples` has a signal's copies too.
    With `features_of`, it selects and scales exactly as that set does.
    """

    def __init__(
        self, examples: Examples, settings: FitSettings, features_of: "TrainingSet | None" = None
    ) -> None:
        self.originals, self.settings, self._features_of = examples, settings, features_of
        self._done: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.originals)

    @cached_property
    def examples(self) -> Examples:
        copier = self.settings.copier
        return self.originals if copier is None else copier.with_copies(self.originals)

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
        return self.settings.task.weights(self.examples)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """The result of `work`, which is done only the first time that `key` is given."""
        if key not in self._done:
            self._done[key] = work()
        result: T = self._done[key]
        return result

    @cached_property
    def columns(self) -> Ints:
        """The selectable columns. Of too many to hold, those whose strata differ most."""
        if self._features_of is not None:
            return self._features_of.columns
        columns = self.settings.selectable
        fewest = max(_FEWEST_COLUMNS, 2 * self.settings.feature_counts[-1])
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
        if self._features_of is not None:
            return self._features_of.scaling
        return fit_scaling(self.examples.values(self.columns), self.strata, self.settings.knee_rows)

    @cached_property
    def scaled(self) -> Floats:
        return self.scaling.apply(self.examples.values(self.columns))

    @cached_property
    def training_only(self) -> Floats:
        """The columns that no device can read, scaled."""
        return self._scale_training_only(self.examples.values(self.settings.privileged))

    @cached_property
    def student_rows(self) -> StudentRows:
        """Their first columns are `columns`, and the training-only ones follow."""
        X = np.hstack([self.scaled, self.training_only]) if self.training_only.size else self.scaled
        unlabelled = X[:0]
        if self.settings.unlabelled is not None:
            table = self.settings.unlabelled.beside(self.originals.table)
            readable = self.scaling.apply(table.dense(self.columns))
            values = table.dense(self.settings.privileged)
            others = np.where(np.isnan(values), np.nan, self._scale_training_only(values))
            unlabelled = np.hstack([readable, others])
        weights = self.worth * self.weights
        return StudentRows(X, self.strata, weights, unlabelled, self.settings.seed)

    def selected(self, recipe: Recipe) -> Ints:
        """The recipe's features, best first, as places in `columns`."""
        if self._features_of is not None:
            return self._features_of.selected(recipe)
        if self.settings.given is not None:
            return np.searchsorted(self.columns, self.settings.given)
        selector, k, allowance = recipe.selector, recipe.k, self.settings.allowance
        rank = partial(self.settings.task.rank, selector, self)
        if allowance is None or selector in SELECTORS_BLIND_TO_COSTS:
            counts = (k,) if selector in SELECTORS_FOR_ONE_K else self.settings.feature_counts
            return self.once(("ranking", selector, counts), partial(rank, counts, no_discounts))[:k]
        # The more features must share the board, the cheaper each has to be.
        select = partial(allowance.select, k, self.columns, partial(rank, (k,)))
        return self.once(("ranking", selector, k), select)[:k]

    def fit(self, recipe: Recipe) -> Fitted | None:
        return self.once(recipe, lambda: self.settings.task.fit(recipe, self))

    def has_privileged(self, recipe: Recipe) -> bool:
        return bool(self._privileged_kinds(recipe))

    def privileged(self, recipe: Recipe, n_scores: int) -> Floats | None:
        """The unselected and the training-only features, as rows of about unit length.

        Each kind has an equal say, so that one laboratory sensor is not lost among hundreds of
        unselected features. The more scores a row is learnt for, the fewer columns are kept.
        """

        def condense() -> Floats | None:
            parts = [_condensed(kind, n_scores) for kind in self._privileged_kinds(recipe)]
            return np.hstack(parts) if parts else None

        return self.once(("privileged", recipe.selector, recipe.k, n_scores), condense)

    def _scale_training_only(self, values: Floats) -> Floats:
        def fit() -> Scaling:
            return fit_scaling(self.examples.values(self.settings.privileged), self.strata)

        return self.once("training-only scaling", fit).apply(values) if values.size else values

    def _privileged_kinds(self, recipe: Recipe) -> list[Floats]:
        kinds = np.delete(self.scaled, self.selected(recipe), axis=1), self.training_only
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

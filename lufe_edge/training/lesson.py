"""A set of training rows, with the work that all recipes share done once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn import selectors
from lufe_edge.learn.kernels import privileged_factor
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.teacher import teacher_scores
from lufe_edge.model import Scaling
from lufe_edge.training.centres import Centres, learn_centres
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.rows import Rows
from lufe_edge.training.scaling import fit_scaling

_MOST_CELLS = 8_000_000  # held as an ordinary array
_FEWEST_COLUMNS = 500
_SHORT_TABLE = 300  # rows x scores, up to which the privileged features are used whole
_PRIVILEGED_RANK = 16


@dataclass(frozen=True)
class Terms:
    """What holds for every lesson of one search."""

    selectable: Ints  # the table's columns that a device can read
    privileged: Ints
    feature_counts: tuple[int, ...]  # the values of k to try, rising
    balanced: bool
    steps: int
    seed: int


class Lesson:
    """Everything here is learnt from `rows` alone, so nothing leaks from the rows that judge it."""

    def __init__(self, rows: Rows, terms: Terms) -> None:
        self.rows, self.terms = rows, terms
        self.classes, self.labels = np.unique(rows.labels, return_inverse=True)
        self.weights = rows.weights(terms.balanced)
        self._rankings: dict[object, Ints] = {}
        self._centres: dict[object, Centres] = {}
        self._privileged: dict[tuple[str, int], Floats | None] = {}

    @cached_property
    def columns(self) -> Ints:
        """The selectable columns. Of too many to hold, those whose class means differ most."""
        columns = self.terms.selectable
        room = max(
            _MOST_CELLS // len(self.rows), _FEWEST_COLUMNS, 2 * self.terms.feature_counts[-1]
        )
        if len(columns) <= room:
            return columns
        parts = np.array_split(columns, len(columns) // room + 1)
        merit = np.concatenate([self._separation(part) for part in parts])
        return np.sort(columns[np.argsort(-merit, kind="stable")[:room]])

    @cached_property
    def scaling(self) -> Scaling:
        return fit_scaling(self.rows.values(self.columns), self.labels)

    @cached_property
    def scaled(self) -> Floats:
        return self.scaling.apply(self.rows.values(self.columns))

    @cached_property
    def training_only(self) -> Floats:
        """The columns that no device can read, scaled."""
        values = self.rows.values(self.terms.privileged)
        return fit_scaling(values, self.labels).apply(values) if values.size else values

    @cached_property
    def teacher(self) -> Floats:
        """The scores of a model that sees every column."""
        everything = np.hstack([self.scaled, self.training_only])
        return teacher_scores(everything, self.labels, self.weights)

    def selected(self, recipe: Recipe) -> Ints:
        """The recipe's features, best first, as places in `columns`."""
        # One ranking serves every k, except that rfe's last round has no order of its own.
        counts = (recipe.k,) if recipe.selector == "rfe" else self.terms.feature_counts
        if (key := (recipe.selector, counts)) not in self._rankings:
            self._rankings[key] = self._rank(*key)
        return self._rankings[key][: recipe.k]

    def _rank(self, selector: str, counts: tuple[int, ...]) -> Ints:
        teacher = self.teacher if selector in selectors.SELECTORS_USING_TEACHER else None
        request = selectors.Request(
            self.scaled,
            self.labels,
            counts,
            self.weights,
            self.terms.seed,
            is_scaled=True,
            teacher=teacher,
        )
        return selectors.rank(selectors.RANKERS[selector], request)

    def adopt_features(self, other: "Lesson") -> None:
        """Select and scale exactly as `other` did, so that a recipe costs what it did there."""
        vars(self).pop("scaled", None)
        self.columns, self.scaling = other.columns, other.scaling
        self._rankings = dict(other._rankings)

    def centres(self, recipe: Recipe) -> Centres:
        assert recipe.smoothing is not None
        selected = self.selected(recipe)
        if (key := (selected.tobytes(), recipe.centres, recipe.smoothing)) not in self._centres:
            self._centres[key] = learn_centres(
                self.scaled[:, selected],
                self.labels,
                self.weights,
                recipe.centres,
                recipe.smoothing,
                self.terms.steps,
                self.terms.seed,
            )
        return self._centres[key]

    def privileged(self, recipe: Recipe) -> Floats | None:
        """The unselected and the training-only features, as rows of about unit length.

        Each kind has an equal say, so that one laboratory sensor is not lost among hundreds of
        unselected features.
        """
        if (key := (recipe.selector, recipe.k)) not in self._privileged:
            kinds = [np.delete(self.scaled, self.selected(recipe), axis=1), self.training_only]
            parts = [self._condensed(kind) for kind in kinds if kind.any()]
            self._privileged[key] = np.hstack(parts) if parts else None
        return self._privileged[key]

    def _condensed(self, Z: Floats) -> Floats:
        if len(Z) * (len(self.classes) - 1) > _SHORT_TABLE:
            Z = privileged_factor(Z, "linear", "median", _PRIVILEGED_RANK)
        elif Z.shape[1] > len(Z):  # the same dot products, in fewer columns
            Z = np.linalg.qr(Z.T).R.T
        return np.asarray(Z / np.sqrt(np.square(Z).sum(axis=1).mean()))

    def _separation(self, columns: Ints) -> Floats:
        values = np.nan_to_num(self.rows.values(columns), posinf=0, neginf=0)
        between = class_means(values, self.labels)[self.labels].var(axis=0)
        return np.asarray(between / (values.var(axis=0) + 1e-300))

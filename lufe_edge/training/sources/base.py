"""What training asks of whatever makes the candidate features, and the plainest such source."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.learn.selectors.filters import RIDGE
from lufe_edge.model import Columns, Front, Model
from lufe_edge.model.fronts import AnyFront
from lufe_edge.training.examples import Examples, values_of
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import EFFORTS, Effort, Recipe
from lufe_edge.training.sources.sensors import Judge, Sensors, best_first, sensors_of
from lufe_edge.training.sources.specimens import Specimens, Spectrograms


class Needs(NamedTuple):
    """What a task wants of a source."""

    copies: bool = False  # whether a small change to a sensor leaves the answer as it is
    guard: bool = False
    fitting: bool = True  # whether `fitted_to` will be called, as some features need
    most_rows: int | None = None  # if a sample of the windows will do
    steady: bool = False  # only features that keep their value while a machine runs evenly


class Prices(NamedTuple):
    """What the features cost on the chip. A piece of work is paid for once, however many use it."""

    uses: csr_array  # features x pieces of work, with a 1 where the feature needs it
    costs: Floats  # pieces of work x (bytes of flash, bytes of RAM, cycles for each sample)


class Featured(NamedTuple):
    source: "FeatureSource"
    table: Table  # a row for each answer, and a column for each candidate feature
    readings: Table  # that it was made from, as the device would be given them


@dataclass(frozen=True, kw_only=True)
class FeatureSource:
    """A table's own columns. Other sources override what differs.

    It is sent to each worker with each fold, so it should hold no more than it needs.
    """

    names: tuple[str, ...]  # of the candidates
    privileged: frozenset[str]  # those that may not be selected
    bank: AnyFront = field(default_factory=Columns)  # the front that computes every candidate
    columns: tuple[str, ...] = ()  # of the readings, with any that were constant
    max_sensors: int | None = None
    seed: int = 0
    usual: Recipe | None = None  # a classifier with centres that is known to suit the features

    is_made: ClassVar[bool] = False  # whether the features were designed, and are whole numbers

    @staticmethod
    def of_columns(table: Table, options: Options) -> Featured:
        source = FeatureSource(
            names=table.names,
            privileged=table.privileged,
            columns=table.columns,
            max_sensors=options.max_sensors,
            seed=options.seed,
        )
        return Featured(source, table, table)

    @cached_property
    def selectable(self) -> Ints:
        return np.flatnonzero([name not in self.privileged for name in self.names])

    @cached_property
    def training_only(self) -> Ints:
        return np.flatnonzero([name in self.privileged for name in self.names])

    def including(self, readings: Table) -> Featured:
        """The same features of other readings, such as a test file, and a source that has them."""
        return Featured(self, readings, readings)

    def effort(self, name: str) -> Effort:
        return EFFORTS[name]

    def ridge(self, k: int) -> float:
        """With which forward selection picks k of the candidates."""
        return RIDGE

    def chosen_on(self, rows: Examples, judge: Judge) -> Self:
        """With whatever it chooses once for a whole search, from the rows that the search sees."""
        if self.max_sensors is None:
            return self
        return self.with_best(self.sensors, self.max_sensors, rows, judge)

    @property
    def choices(self) -> Hashable:
        """Equal for two that `chosen_on` made of one source, if they chose alike."""
        return self.privileged

    @property
    def sensors(self) -> Sensors:
        return sensors_of(self.columns, are_channels=self.bank.keeps_samples)

    def reads(self, column: int) -> frozenset[str]:
        """The columns of the readings that a feature is made from."""
        return frozenset([self.names[column]])

    @property
    def always_read(self) -> frozenset[str]:
        """Those that a model reads whatever its features are."""
        return frozenset()

    def best_first(self, sensors: Sensors, count: int, rows: Examples, judge: Judge) -> list[str]:
        reads = {column: self.reads(column) for column in self.selectable.tolist()}
        gap = self.bank.overlapping or 0
        return best_first(
            sensors, reads, self.always_read, rows, judge, count, seed=self.seed, overlap=gap
        )

    def with_best(self, sensors: Sensors, count: int, rows: Examples, judge: Judge) -> Self:
        if count >= len(sensors):
            return self
        best = self.best_first(sensors, count, rows, judge)
        return self.reading_only({column for name in best for column in sensors[name]})

    def reading_only(self, columns: set[str]) -> Self:
        """The features that need any other column of the readings become privileged."""
        others = (name for place, name in enumerate(self.names) if self.reads(place) - columns)
        return replace(self, privileged=self.privileged.union(others))

    def fitted_to(self, rows: Examples) -> tuple[Self, Examples]:
        """For one fold: with whatever it learns from these rows, and the rows with their copies."""
        return self, rows

    def values(self, table: Table, columns: Ints) -> Floats:
        """Of rows that it was not fitted to."""
        return values_of(table, columns)

    def changed(self, table: Table, columns: Ints) -> dict[str, Floats]:
        """Those values after each kind of change that a sensor meets in the field."""
        return {}

    def prices(self, *, guarded: bool) -> Prices | None:
        """None if all the features cost the same."""
        return None

    def front(self, columns: Ints) -> AnyFront:
        """That gives just these features."""
        return self.bank

    def level_of(self, name: str) -> int | None:
        """The feature that holds the plain value of a column of the readings."""
        return self.names.index(name)

    def strengths(self) -> Ints:
        """The features that tell how strongly a machine moves, which most faults change."""
        return np.empty(0, np.int64)

    def for_guard(self, readings: Table, front: Front) -> Table:
        """The readings that a guard should take as usual."""
        return readings

    def specimens(self, model: Model, table: Table) -> Specimens | Spectrograms | None:
        """Some rows of `table`, for a report to draw."""
        return None

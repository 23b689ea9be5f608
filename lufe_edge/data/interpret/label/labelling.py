"""What the label means. Classes are one meaning; a task with another brings its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

from lufe_edge.arrays import Bools, Strings
from lufe_edge.data.interpret.label import classes
from lufe_edge.data.interpret.label.column import likely_classes, likely_states
from lufe_edge.data.interpret.label.quantities import Quantities
from lufe_edge.data.read.cells import Column
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.errors import LufeError

EVERY_LABEL = "all"  # after --normal


class Labelling(Protocol):
    is_optional: ClassVar[bool]  # whether data with no labels can be trained and tested on
    names_sets: ClassVar[bool]  # whether rows with the same label belong together

    @property
    def known(self) -> tuple[str, ...]:
        """The labels that a trained model knows, by which names of files are understood."""

    def default_column(self, sheet: Sheet, free: Sequence[int]) -> int | None:
        """The label's place, where no flag or name gives it. None if no column need hold it."""

    def written(self, sheet: Sheet, place: int) -> Strings:
        """That column's labels as text, which is empty where a row has none."""

    def usable(
        self, written: Strings | None, origin: str, where: Callable[[int], str]
    ) -> Bools | None:
        """Which rows to train on, or None for all. Refuses labels that cannot be learnt."""

    def fits(self, column: Column) -> bool:
        """Whether a column with no name, in data for a trained model, holds the labels."""

    def attach(self, table: Table, written: Strings) -> Table:
        """The table with its labels, which are as they were written, and empty where absent."""


@dataclass(frozen=True)
class Classes:
    known: tuple[str, ...] = ()  # a trained model's

    is_optional: ClassVar[bool] = False
    names_sets: ClassVar[bool] = True

    def default_column(self, sheet: Sheet, free: Sequence[int]) -> int | None:
        return likely_classes(sheet, free)

    def written(self, sheet: Sheet, place: int) -> Strings:
        return classes.spell(sheet.columns[place], sheet.mark)

    def usable(self, written: Strings | None, origin: str, where: Callable[[int], str]) -> Bools:
        if written is None:
            raise LufeError(f"{origin} has no labels", "Give them as y")
        return classes.learnable(written, origin, where)

    def fits(self, column: Column) -> bool:
        return classes.are_among(column, self.known)

    def attach(self, table: Table, written: Strings) -> Table:
        spelt = classes.respell(written, self.known, table.source) if self.known else written
        return replace(table, labels=spelt)


@dataclass(frozen=True)
class States:
    """What a machine was doing. An anomaly detector needs no labels, and takes any."""

    known: tuple[str, ...] = ()  # those that are normal

    is_optional: ClassVar[bool] = True
    names_sets: ClassVar[bool] = True

    def default_column(self, sheet: Sheet, free: Sequence[int]) -> int | None:
        return likely_states(sheet, free, [name for name in self.known if name != EVERY_LABEL])

    def written(self, sheet: Sheet, place: int) -> Strings:
        return classes.spell(sheet.columns[place], sheet.mark)

    def usable(self, written: Strings | None, origin: str, where: Callable[[int], str]) -> None:
        return None

    def fits(self, column: Column) -> bool:
        return classes.are_among(column, self.known)

    def attach(self, table: Table, written: Strings) -> Table:
        return replace(table, labels=written if (written != "").any() else None)


CLASSES = Classes()

_BY_TASK: dict[str, Callable[[tuple[str, ...]], Labelling]] = {
    "classify": Classes,
    "anomaly": States,
    "regress": Quantities,
}


def labelling_for(task: str, known: tuple[str, ...] = ()) -> Labelling:
    return _BY_TASK[task](known)

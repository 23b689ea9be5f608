"""What the label means to each task: a class, a machine's state or a quantity."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import numpy as np

from lufe_edge.arrays import Bools, Floats, Strings
from lufe_edge.data.columns import LARGEST
from lufe_edge.data.labels import (
    are_among,
    labelled,
    last_column,
    learnable,
    likely_classes,
    likely_states,
    refuse_unclear_states,
    respell,
    spell,
)
from lufe_edge.data.read import cells
from lufe_edge.data.read.cells import Column
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_NAME_THE_TARGET = "Name the column to predict with --label"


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
    apart: Collection[str] = ()  # classes of their own, however like another they are spelt

    is_optional: ClassVar[bool] = False
    names_sets: ClassVar[bool] = True

    def default_column(self, sheet: Sheet, free: Sequence[int]) -> int | None:
        return likely_classes(sheet, free)

    def written(self, sheet: Sheet, place: int) -> Strings:
        return spell(sheet.distinct(place), sheet.mark)

    def usable(self, written: Strings | None, origin: str, where: Callable[[int], str]) -> Bools:
        if written is None:
            raise LufeError(f"{origin} has no labels", "Give them as y")
        return learnable(written, origin, where, self.apart)

    def fits(self, column: Column) -> bool:
        return are_among(column, self.known)

    def attach(self, table: Table, written: Strings) -> Table:
        spelt = respell(written, self.known, table.source) if self.known else written
        return replace(table, labels=spelt)


@dataclass(frozen=True)
class States:
    """What a machine was doing. An anomaly detector needs no labels, and takes any."""

    known: tuple[str, ...] = ()  # those that are normal

    is_optional: ClassVar[bool] = True
    names_sets: ClassVar[bool] = True

    def default_column(self, sheet: Sheet, free: Sequence[int]) -> int | None:
        place = likely_states(sheet, free, [name for name in self.known if name != EVERY_LABEL])
        if place is None and not self.known:
            refuse_unclear_states(sheet, free)
        return place

    def written(self, sheet: Sheet, place: int) -> Strings:
        return spell(sheet.distinct(place), sheet.mark)

    def usable(self, written: Strings | None, origin: str, where: Callable[[int], str]) -> None:
        return None

    def fits(self, column: Column) -> bool:
        return are_among(column, self.known)

    def attach(self, table: Table, written: Strings) -> Table:
        return replace(table, labels=written if (written != "").any() else None)


@dataclass(frozen=True)
class Quantities:
    """They become a table's `targets`, and it has no `labels`."""

    known: tuple[str, ...] = ()

    is_optional: ClassVar[bool] = False
    names_sets: ClassVar[bool] = False

    def default_column(self, sheet: Sheet, free: Sequence[int]) -> int | None:
        return last_column(sheet, free)

    def written(self, sheet: Sheet, place: int) -> Strings:
        """Read as any column of numbers is, so that a marker such as -200 is a gap here too."""
        values, words = sheet.values(place)
        plain = np.where(np.isnan(values), "", values.astype(np.str_))
        return np.where(words, cells.texts(sheet.columns[place]), plain) if words.any() else plain

    def usable(self, written: Strings | None, origin: str, where: Callable[[int], str]) -> Bools:
        if written is None:
            raise LufeError(f"{origin} has no target", "Give it as y")
        values, bad = _numbers(written)
        if bad.any():
            remedy = "Correct it, or give that text to --missing if it stands for no reading"
            if 2 * bad.sum() > len(bad):
                remedy = (
                    f"{_NAME_THE_TARGET}, or its place in the files' names with --path. "
                    "For classes, drop --task regress"
                )
            raise LufeError(_first_fault(written, bad, where), remedy)
        rows = labelled(np.where(np.isnan(values), "", written), where)
        distinct = np.unique(values[rows])
        if len(distinct) < 2:
            fault = f"is always {distinct[0]:g}" if len(distinct) else "is empty"
            raise LufeError(f"{origin} {fault}, which leaves nothing to learn", _NAME_THE_TARGET)
        if len(distinct) == 2:
            log.warning(f"{origin} has only two values. If they are classes, drop --task regress")
        return rows

    def fits(self, column: cells.Column) -> bool:
        return not cells.is_word(cells.first_filled(column))

    def attach(self, table: Table, written: Strings) -> Table:
        """A bad cell stops no prediction, so here it only counts as empty."""
        values, bad = _numbers(written)
        if bad.any():
            log.warning(f"{_first_fault(written, bad, table.where)}. Such rows have no truth")
        return replace(table, targets=values)


def _numbers(written: Strings) -> tuple[Floats, Bools]:
    """NaN where a cell is empty or bad, and which are bad."""
    values, words = cells.numbers(written.astype(cells.TEXT), ".")
    bad = words | (np.abs(values) > LARGEST)
    return np.where(bad, np.nan, values), bad


def _first_fault(written: Strings, bad: Bools, where: Callable[[int], str]) -> str:
    first = int(bad.argmax())
    return f"The target in {where(first)} is {quoted(str(written[first]))}, not a usable number"


CLASSES = Classes()

_BY_TASK: dict[str, Callable[[tuple[str, ...]], Labelling]] = {
    "classify": Classes,
    "anomaly": States,
    "regress": Quantities,
}


def labelling_for(task: str, known: tuple[str, ...] = ()) -> Labelling:
    return _BY_TASK[task](known)

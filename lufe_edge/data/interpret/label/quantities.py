"""A label that is a quantity: the target of a regressor."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from lufe_edge.arrays import Bools, Floats, Strings
from lufe_edge.data.interpret.columns.features import LARGEST
from lufe_edge.data.interpret.label.classes import labelled
from lufe_edge.data.interpret.label.column import last_column
from lufe_edge.data.read import cells
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_NAME_THE_TARGET = "Name the column to predict with --label"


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

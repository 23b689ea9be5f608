"""Cells in named columns, before anything is known of what they mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data.read import cells
from lufe_edge.data.read.cells import Column, Mark
from lufe_edge.data.table import Clock
from lufe_edge.data.words import fold, listed, nearest_first, position_name, quoted, tidy
from lufe_edge.errors import LufeError


@dataclass(frozen=True)
class Sheet:
    source: str
    header: tuple[str, ...] | None
    columns: Sequence[Column]
    lines: Ints  # where each row stands in its file, counted from 1 as an editor would
    blocks: Ints  # rises at a blank line, a repeated header or a new file
    mark: Mark = "."
    files: Column | None = None  # in a folder, each row's file
    labels: Strings | None = None  # when they come from outside the columns, as file names do
    units: tuple[str, ...] = ()  # from a row below the header
    times: Floats | None = None  # seconds, once they are known
    clock: Clock | None = None

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> tuple[str, ...]:
        header = self.header or [""] * len(self.columns)
        return tuple(tidy(name) or position_name(place) for place, name in enumerate(header))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(fold(name), []).append(place)
        return places

    def find(self, name: str) -> int | None:
        """The column of that name. Case matters only where it tells two columns apart."""
        places = self._places.get(fold(name), [])
        if len(places) > 1:
            places = [place for place in places if self.names[place] == tidy(name)] or places
        if len(places) > 1:
            raise LufeError(
                f"Columns {places[0] + 1} and {places[1] + 1} of {self.source} are both named "
                f"{quoted(name)}",
                "Rename one of them",
            )
        return places[0] if places else None

    def require(self, name: str, role: str) -> int:
        place = self.find(name)
        if place is None:
            raise LufeError(
                f"{self.source} has no column {quoted(name)} to take the {role} from",
                f"Choose among {listed(nearest_first(name, self.names))}",
            )
        return place

    def unit(self, place: int) -> str:
        return self.units[place] if place < len(self.units) else ""

    def where(self, row: int) -> str:
        return f"row {self.lines[row]} of {self.source if self.files is None else self.files[row]}"

    def numbers(self, place: int) -> Floats:
        """A column that must hold nothing but numbers and empty cells."""
        values, words = cells.numbers(self.columns[place], self.mark)
        if words.any():
            raise self.stray_word(place, words)
        return values

    def stray_word(self, place: int, words: Bools) -> LufeError:
        row = int(words.argmax())
        return not_a_number(self.columns[place][row], self.names[place], self.where(row))

    def take(self, rows: Bools) -> Self:
        if rows.all():
            return self
        return replace(
            self,
            columns=[column[rows] for column in self.columns],
            lines=self.lines[rows],
            blocks=self.blocks[rows],
            files=None if self.files is None else self.files[rows],
            labels=None if self.labels is None else self.labels[rows],
            times=None if self.times is None else self.times[rows],
        )


def typed_sheet(source: str, header: Sequence[str] | None, columns: Sequence[Column]) -> Sheet:
    """A sheet from a format that needs no header found."""
    if not columns or not len(columns[0]):
        raise no_rows(source)
    lines = np.arange(1, len(columns[0]) + 1)
    return Sheet(source, tuple(header) if header else None, columns, lines, np.zeros_like(lines))


def no_rows(source: str) -> LufeError:
    return LufeError(f"{source} has no rows of data", "Check that it was saved in full")


def not_a_number(cell: str, column: str, where: str) -> LufeError:
    cause = f"Column {quoted(column)} holds {quoted(cell.strip())} in {where}"
    if cells.looks_numeric(cell):
        return LufeError(
            f"{cause}, which could be read as more than one number",
            "Write numbers like -1234.5, with one kind of decimal mark and no thousands separator",
        )
    return LufeError(f"{cause}, which is not a number", "Correct that cell, or empty it")

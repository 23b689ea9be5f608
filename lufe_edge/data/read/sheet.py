"""Cells in named columns, before anything is known of what they mean."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.cells import TEXT, Column, Mark, Numbered
from lufe_edge.data.read.clean import CleanColumns
from lufe_edge.data.read.limits import no_rows
from lufe_edge.data.table import Clock
from lufe_edge.data.units import Units, stated_in
from lufe_edge.data.words import (
    argument,
    counted,
    fold,
    listed,
    nearest_first,
    position_name,
    quoted,
    tidy,
)
from lufe_edge.errors import LufeError


@dataclass(frozen=True)
class Naming:
    """What the paths in a folder, or a file of labels, say besides the labels themselves."""

    origin: str | None = None  # the file of labels
    columns: frozenset[str] = frozenset()  # the folded names in its header
    is_asked: bool = False  # the labels come by a flag, so no column is preferred to them
    doubt: LufeError | None = None  # why the labels cannot be used until a flag settles them
    groups: Mapping[str, str] = field(default_factory=dict)  # each file's person
    groups_are_asked: bool = False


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
    units_of_parts: Units | None = None  # where several files or sheets make up this one
    pages: Column | None = None  # in a workbook of several, each row's sheet
    wav_bits: Literal[16] | None = None  # the scale that WAV samples were put on
    times: Floats | None = None  # seconds, once they are known
    clock: Clock | None = None
    gap_markers: tuple[str, ...] = ()  # cells that count as empty, among numbers
    window: int | None = None  # the shortest recording's samples, where each is one example
    has_test_half: bool = False
    naming: Naming = Naming()
    skips_bad_rows: bool = False  # so that no refusal advises the flag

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
            places.setdefault(_loosely(name), []).append(place)
        return places

    def find(self, name: str) -> int | None:
        """The column of that name. Case and underscores matter only to tell two columns apart."""
        places = self._places.get(_loosely(name), [])
        for form in fold, tidy:
            if len(places) > 1:
                places = [p for p in places if form(self.names[p]) == form(name)] or places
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
            names = [*sorted(self.naming.columns), *self.names]
            raise LufeError(
                f"{self.source} has no column {quoted(name)} to take the {role} from",
                f"Choose among {listed(nearest_first(name, names))}",
            )
        return place

    def unit(self, place: int) -> str:
        return self.units[place] if place < len(self.units) else ""

    @property
    def stated_units(self) -> Units:
        return self.units_of_parts or stated_in(self.names, self.units, self.source)

    def where(self, row: int) -> str:
        places = self.pages if self.files is None else self.files
        return f"row {self.lines[row]} of {self.source if places is None else places[row]}"

    def values(self, place: int) -> tuple[Floats, Bools]:
        """A column's numbers, and which of its cells are words."""
        parsed = self.columns.numbers if isinstance(self.columns, CleanColumns) else {}
        if place in parsed and not self.gap_markers:
            values = parsed[place]
            return values, cells.grouped_thousands(lambda: self.columns[place], values, ".")
        return cells.numbers(self.columns[place], self.mark, self.gap_markers)

    def distinct(self, place: int) -> Numbered:
        """A column's different cells, as they were written."""
        known = self.columns.numbered if isinstance(self.columns, CleanColumns) else {}
        return known.get(place) or cells.numbered(self.columns[place], str)

    def numbered(self, place: int) -> Numbered:
        """The same, but for the spaces round them."""
        places, written = self.distinct(place)
        numbers, names = cells.numbered(np.array(written, TEXT))
        return Numbered(numbers[places], names)

    def numbers(self, place: int) -> Floats:
        """A column that must hold nothing but numbers and empty cells."""
        values, words = self.values(place)
        if words.any():
            raise self.stray_word(place, words)
        return values

    def stray_word(self, place: int, words: Bools) -> LufeError:
        row = int(words.argmax())
        column = self.columns[place]
        name, others = self.names[place], set(column.tolist())
        return not_a_number(column[row], name, self.where(row), others, self.skips_bad_rows)

    def at_rate(self, rate: float) -> Self:
        """With the times that its format states, in samples a second."""
        if not 1e-9 < rate < 1e12:
            return self
        starts = np.searchsorted(self.blocks, self.blocks)
        return replace(self, times=(np.arange(len(self)) - starts) / rate, clock=Clock())

    def take(self, kept: Bools) -> Self:
        return self if kept.all() else self.rows(np.flatnonzero(kept))

    def rows(self, rows: Ints) -> Self:
        columns = self.columns
        return replace(
            self,
            columns=columns.rows(rows)
            if isinstance(columns, CleanColumns)
            else [column[rows] for column in columns],
            lines=self.lines[rows],
            blocks=self.blocks[rows],
            files=None if self.files is None else self.files[rows],
            pages=None if self.pages is None else self.pages[rows],
            labels=None if self.labels is None else self.labels[rows],
            times=None if self.times is None else self.times[rows],
        )


def _loosely(name: str) -> str:
    return re.sub(r"(?<=[^\W_])_(?=[^\W_])", " ", fold(name))


def typed_sheet(source: str, header: Sequence[str] | None, columns: Sequence[Column]) -> Sheet:
    """A sheet from a format that needs no header found."""
    if not columns or not len(columns[0]):
        raise no_rows(source)
    lines = np.arange(1, len(columns[0]) + 1)
    return Sheet(source, tuple(header) if header else None, columns, lines, np.zeros_like(lines))


def matrix_sheet(source: str, header: Sequence[str] | None, matrix: Column) -> Sheet:
    limits.check_shape(len(matrix), matrix.shape[1], source)
    return typed_sheet(source, header, list(matrix.T))


def recordings_sheet(
    source: str, recordings: Sequence[Column], lines: Sequence[int], labels: Sequence[str] | None
) -> Sheet:
    """From a matrix of samples x channels for each line of a file."""
    if not len(recordings):
        raise no_rows(source)
    for recording, line in zip(recordings, lines, strict=True):
        if recording.shape[1] != recordings[0].shape[1]:
            raise LufeError(
                f"Row {line} of {source} has {counted(recording.shape[1], 'channel')}, and the "
                f"first has {recordings[0].shape[1]}",
                "Correct or delete that row",
            )
    lengths = list(map(len, recordings))
    limits.check_shape(sum(lengths), recordings[0].shape[1], source)
    return replace(
        matrix_sheet(source, None, np.concatenate(recordings)),
        lines=np.repeat(lines, lengths),
        blocks=np.repeat(np.arange(len(lengths)), lengths),
        labels=None if labels is None else np.repeat(np.array(labels, dtype=TEXT), lengths),
        window=min(lengths),
    )


def not_a_number(
    cell: str, column: str, where: str, others: Collection[str] = (), skipping: bool = False
) -> LufeError:
    cause = f"Column {quoted(column)} holds {quoted(cell.strip())} in {where}"
    if cells.look_hexadecimal({cell, *others}):
        return LufeError(
            f"{cause}, and its values look hexadecimal",
            "Log them in decimal, since hexadecimal does not say which are negative",
        )
    if cells.looks_numeric(cell):
        return LufeError(
            f"{cause}, which could be read as more than one number",
            "Write numbers like -1234.5, with one kind of decimal mark and no thousands separator",
        )
    or_skip = "" if skipping else ", or skip such rows with --skip-bad-rows"
    return LufeError(
        f"{cause}, which is not a number",
        f"Correct that cell, add --missing {argument(cell.strip())} if it marks a gap{or_skip}",
    )

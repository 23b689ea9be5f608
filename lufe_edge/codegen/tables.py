"""The one description of a model's tables, from which come both their C, their bytes and an update.

Each part's shape lists its tables. All of a table but its values is known before training, so two
models have equal lists if one's values fit the other's tables. Every number that training decides
belongs in one, even a single threshold, or an update could not change it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from lufe_edge.codegen.rendering import c_comment, c_list
from lufe_edge.model import Conversion, Model


@dataclass(frozen=True)
class Element:
    """What a table is an array of."""

    c_type: str
    size: int  # bytes, in the portable C and in an update
    code: str = ""  # for `struct`; none if an update never holds one
    macro: str = ""  # makes one from `fields`, in the layout that suits the chip
    fields: tuple[str, ...] = ()


_CODES = {8: "b", 16: "h", 32: "i"}


def signed(bits: int) -> Element:
    return Element(f"int{bits}_t", bits // 8, _CODES[bits])


def unsigned(bits: int) -> Element:
    return Element(f"uint{bits}_t", bits // 8, _CODES[bits].upper())


CONVERSION = Element(
    "lufe_conversion_t",
    12,
    "bBhiHH",
    "LUFE_CONVERSION",
    ("exponent", "curved", "fill", "offset", "span", "gain"),
)


@dataclass(frozen=True)
class Table:
    name: str  # in C
    noun: str  # a plural, for messages
    element: Element
    dimensions: tuple[int, ...]  # one or two; none for a single number, which is a macro in C
    source: Callable[[Model], ArrayLike] = field(compare=False)
    notes: Callable[[Model], Sequence[str]] | None = field(default=None, compare=False)  # by row
    # A chip refuses an update with a value beyond these. Within them, the C must be safe.
    limits: tuple[int, int] | None = None
    trained: bool = True  # if not, it follows from the recipe, and stays in flash
    writable: bool = False  # it lives in RAM, where the chip changes it

    @property
    def count(self) -> int:
        return math.prod(self.dimensions)

    @property
    def size(self) -> int:
        """A single number is part of the code, and counts as that."""
        return self.element.size * self.count * bool(self.dimensions)

    @property
    def range(self) -> tuple[int, int]:
        """`limits`, or all that an element can hold."""
        values = 256**self.element.size
        lowest = -values // 2 if self.element.code.islower() else 0
        return self.limits or (lowest, lowest + values - 1)

    @property
    def member(self) -> str:
        """Its name in the struct of an updatable build."""
        return "its_" + self.name.lower().removeprefix("lufe_")

    @property
    def brackets(self) -> str:
        return "".join(f"[{length}]" for length in self.dimensions)

    def values(self, model: Model) -> np.ndarray:
        """With one more dimension if an element has fields. Raises if they do not fill it."""
        n_fields = [len(self.element.fields)] if self.element.fields else []
        return np.reshape(self.source(model), (*self.dimensions, *n_fields))

    def in_c(self, model: Model) -> str:
        if not self.dimensions:
            return f"#define {self.name} {self.initialiser(model)}"
        variable = f"{self.element.c_type} {self.name}{self.brackets}"
        if not self.writable:
            return f"static const {variable} LUFE_FLASH =\n    {self.initialiser(model)};"
        start = f" =\n    {self.initialiser(model)}" if self.values(model).any() else ""
        return f"static {variable}{start};"

    def initialiser(self, model: Model) -> str:
        element, values = self.element, self.values(model)
        if values.ndim == 0:
            return f"(({element.c_type}){values})"
        if values.ndim == 1 and self.notes is None:
            return c_list(values)
        if element.fields:
            rows = [f"{element.macro}({', '.join(map(str, row))})," for row in values]
        else:
            rows = [f"{c_list(row) if row.ndim else row}," for row in values]
        if self.notes is not None:
            notes = map(c_comment, self.notes(model))
            rows = [f"{row} /* {note} */" for row, note in zip(rows, notes, strict=True)]
        heading = [f"/* {', '.join(element.fields)} */"] if element.fields else []
        return "\n     ".join(["{", *heading, *rows]) + "\n    }"


def scalar(
    name: str,
    element: Element,
    source: str | Callable[[Model], int],
    limits: tuple[int, int] | None = None,
) -> Table:
    """A single number. `source` may be its path in a model."""
    find = attrgetter(source) if isinstance(source, str) else source
    return Table(name, name, element, (), find, limits=limits)


def total_size(tables: Iterable[Table]) -> int:
    return sum(table.size for table in tables)


def conversion_table(
    name: str,
    noun: str,
    length: int,
    path: str,
    names: Callable[[Model], Sequence[str]],
    largest: int = 2**15 - 1,
) -> Table:
    """Of the conversion at this path in a model, whose results have these names and sizes."""
    find: Callable[[Model], Conversion] = attrgetter(path)

    def source(model: Model) -> ArrayLike:
        return np.column_stack([getattr(find(model), each) for each in CONVERSION.fields])

    def notes(model: Model) -> list[str]:
        ranges = ((name, *find(model).range(i)) for i, name in enumerate(names(model)))
        return [f"{name}: {low:.6g} to {high:.6g}" for name, low, high in ranges]

    return Table(name, noun, CONVERSION, (length,), source, notes, (-largest, largest))

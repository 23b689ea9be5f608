"""The one description of a model's tables, from which come both their C and their bytes.

Each part's shape lists its tables. All of a table but its values is known before training, so two
models have equal lists if one's values fit the other's tables. Single numbers, such as a threshold,
are macros in the parts' templates, and so are names.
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
    size: int  # bytes, in the portable C
    macro: str = ""  # makes one from `fields`, in the layout that suits the chip
    fields: tuple[str, ...] = ()


def signed(bits: int) -> Element:
    return Element(f"int{bits}_t", bits // 8)


def unsigned(bits: int) -> Element:
    return Element(f"uint{bits}_t", bits // 8)


CONVERSION = Element(
    "lufe_conversion_t",
    12,
    "LUFE_CONVERSION",
    ("exponent", "curved", "fill", "offset", "span", "gain"),
)


@dataclass(frozen=True)
class Table:
    name: str  # in C
    noun: str  # a plural, for messages
    element: Element
    dimensions: tuple[int, ...]  # one or two
    source: Callable[[Model], ArrayLike] = field(compare=False)
    notes: Callable[[Model], Sequence[str]] | None = field(default=None, compare=False)  # by row

    @property
    def size(self) -> int:
        return self.element.size * math.prod(self.dimensions)

    def values(self, model: Model) -> np.ndarray:
        """With one more dimension if an element has fields. Raises if they do not fill it."""
        n_fields = [len(self.element.fields)] if self.element.fields else []
        return np.reshape(self.source(model), (*self.dimensions, *n_fields))

    def in_c(self, model: Model) -> str:
        element, values = self.element, self.values(model)
        widths = "".join(f"[{width}]" for width in self.dimensions[1:])
        start = f"static const {element.c_type} {self.name}[]{widths} LUFE_FLASH ="
        if values.ndim == 1 and self.notes is None:
            return f"{start}\n    {c_list(values)};"
        if element.fields:
            rows = [f"{element.macro}({', '.join(map(str, row))})," for row in values]
        else:
            rows = [f"{c_list(row) if row.ndim else row}," for row in values]
        if self.notes is not None:
            notes = map(c_comment, self.notes(model))
            rows = [f"{row} /* {note} */" for row, note in zip(rows, notes, strict=True)]
        heading = [f"/* {', '.join(element.fields)} */"] if element.fields else []
        return "\n    ".join([f"{start} {{", *heading, *rows]) + "\n};"


def total_size(tables: Iterable[Table]) -> int:
    return sum(table.size for table in tables)


def conversion_table(
    name: str, noun: str, length: int, path: str, names: Callable[[Model], Sequence[str]]
) -> Table:
    """Of the conversion at this path in a model, whose inputs have these names."""
    find: Callable[[Model], Conversion] = attrgetter(path)

    def source(model: Model) -> ArrayLike:
        return np.column_stack([getattr(find(model), each) for each in CONVERSION.fields])

    def notes(model: Model) -> list[str]:
        ranges = ((name, *find(model).range(i)) for i, name in enumerate(names(model)))
        return [f"{name}: {low:.6g} to {high:.6g}" for name, low, high in ranges]

    return Table(name, noun, CONVERSION, (length,), source, notes)

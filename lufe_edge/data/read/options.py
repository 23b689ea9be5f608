"""What a reader is told besides the bytes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

from lufe_edge.data.table import Table
from lufe_edge.data.words import fold
from lufe_edge.model import Model

Markers = str | float | Iterable[str | float] | None
"""What stands for a gap: one text or number, or several."""


class ReadFlags(TypedDict, total=False):
    """The flags for reading a trained model's data, as keyword arguments."""

    missing: Markers
    skip_bad_rows: bool
    channels: int | None


@dataclass(frozen=True)
class ReadOptions:
    """The user's flags, and the names that the caller will look for."""

    missing: tuple[str, ...] = ()  # cells that stand for a gap
    skip_bad_rows: bool = False
    channels: int | None = None  # each line is a window, with this many values for each sample
    keep_numbers: bool = False  # jog_1 and jog_2 are two classes, not two takes of one
    expected: frozenset[str] = frozenset()  # folded names of columns, which help to find the header

    @classmethod
    def of(
        cls,
        missing: Markers = None,
        skip_bad_rows: bool = False,
        channels: int | None = None,
        keep_numbers: bool = False,
    ) -> Self:
        """From a command's flags, or from Python's arguments."""
        several = isinstance(missing, Iterable) and not isinstance(missing, str)
        markers: Any = missing if several else () if missing is None else [missing]
        return cls(tuple(map(str, markers)), skip_bad_rows, channels, keep_numbers)

    def as_for(self, trained: Model | Table | None) -> Self:
        """With the markers and the channels that training's data was read with."""
        if trained is None:
            return self
        missing = tuple(dict.fromkeys((*trained.gap_markers, *self.missing)))
        return replace(self, missing=missing, channels=self.channels or trained.line_channels)

    def expecting(self, names: Iterable[str | None]) -> Self:
        return replace(self, expected=frozenset(fold(name) for name in names if name))


PLAIN = ReadOptions()

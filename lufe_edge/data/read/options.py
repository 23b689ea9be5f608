"""What a reader is told besides the bytes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from lufe_edge.data.words import fold


@dataclass(frozen=True)
class ReadOptions:
    """The user's flags, and the names that the caller will look for."""

    missing: tuple[str, ...] = ()  # cells that stand for a gap
    skip_bad_rows: bool = False
    channels: int | None = None  # each line is a window, with this many values for each sample
    keep_numbers: bool = False  # jog_1 and jog_2 are two classes, not two takes of one
    expected: frozenset[str] = frozenset()  # folded names of columns, which help to find the header

    def expecting(self, names: Iterable[str | None]) -> Self:
        return replace(self, expected=frozenset(fold(name) for name in names if name))


PLAIN = ReadOptions()

"""Decoded text, known to be within the limits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from bs4.dammit import UnicodeDammit

from lufe_edge.data import limits

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


@dataclass(frozen=True)
class Text:
    source: str
    content: str
    n_lines: int

    @classmethod
    def decode(cls, data: bytes, source: str) -> Self:
        content = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        ends = content.count("\n") + content.count("\r") - content.count("\r\n")
        n_lines = ends + (not content.endswith(("\n", "\r")))
        limits.ROWS.check(n_lines - 1, source)
        _check_line_lengths(content, source)
        return cls(source, content, n_lines)

    def lines(self) -> Iterator[str]:
        """One at a time, with their ends."""
        return (match[0] for match in _LINE.finditer(self.content))


def _check_line_lengths(content: str, source: str) -> None:
    """Leaps from one line end to the last within reach, so a huge file takes a moment."""
    start, reach = 0, limits.LINE.most + 1
    while start + reach <= len(content):
        end = max(content.rfind(character, start, start + reach) for character in "\r\n")
        if end < 0:
            limits.LINE.check(reach, source)
        start = end + 1

"""Decoded text, known to be within the limits."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
from bs4.dammit import UnicodeDammit

from lufe_edge.data.read import limits

log = logging.getLogger(__name__)

_LINES_JUDGED = 200
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


@dataclass(frozen=True)
class Text:
    source: str
    content: str
    n_lines: int

    @classmethod
    def decode(cls, data: bytes, source: str) -> Self:
        # Checked first, since decoded text can take four times the memory of its bytes.
        n_lines = _most_of(b"\n\r", data)
        limits.ROWS.check(n_lines - 1, source)
        limits.CELLS.check(n_lines + _most_of(b",;\t", data), source)
        _check_line_lengths(data, source)
        if not data:  # which the decoder would complain of
            return cls(source, "", 0)
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        if decoded.original_encoding == "windows-1252":
            log.info(f"{source} is not UTF-8 throughout, so it is read as Windows-1252")
        return cls(source, decoded.unicode_markup or "", n_lines)

    def first_lines(self) -> list[str]:
        """Of those that are not blank, enough to tell the format by."""
        filled = filter(str.strip, self.lines())
        return list(islice(filled, _LINES_JUDGED))

    def lines(self) -> Iterator[str]:
        """One at a time, with their ends."""
        return (match[0] for match in _LINE.finditer(self.content))


def _most_of(marks: bytes, data: bytes) -> int:
    """The count of the commonest. NumPy counts several times quicker than `bytes` does."""
    codes = np.frombuffer(data, np.uint8)
    parts = np.array_split(codes, len(codes) // 2**18 + 1)
    present = (mark for mark in marks if mark in data)
    return max(
        (sum(int(np.count_nonzero(p == mark)) for p in parts) for mark in present), default=0
    )


def _check_line_lengths(data: bytes, source: str) -> None:
    """Leaps from one line end to the last within reach, so a huge file takes a moment."""
    start, reach = 0, limits.LINE.most + 1
    while start + reach <= len(data):
        end = max(data.rfind(byte, start, start + reach) for byte in b"\r\n")
        if end < 0:
            limits.LINE.check(reach, source)
        start = end + 1

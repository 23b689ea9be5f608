"""Answers as CSV or JSON lines. `predict` and `stream` print through here, so they print alike."""

import json
import re
from functools import lru_cache
from typing import TextIO

from lufe_edge.model import Model, flag_names
from lufe_edge.model.heads import Cell, Fields
from lufe_edge.terminal import visible

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# A spreadsheet may split at a semicolon or a tab, whichever separator was meant.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def spreadsheet_safe(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula. -1 stays -1."""
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and len(text) > 1
    return f"'{text}" if formula and not _NUMBER.fullmatch(text) else text


class AnswerWriter:
    """Writes one line for each answer: the head's cells, the flags, then any more columns."""

    def __init__(
        self,
        model: Model,
        file: TextIO,
        *,
        json_lines: bool = False,
        more_headings: tuple[str, ...] = (),
    ) -> None:
        self._head, self._file = model.head, file
        self._headings = (*model.head.headings, "flags", *more_headings)
        self._line = self._json_line if json_lines else _csv_line
        if not json_lines:
            file.write(",".join(self._headings) + "\n")

    def write(self, fields: Fields, *more_columns: list[Cell]) -> None:
        cells = self._head.cells(fields)
        columns = [cells[heading] for heading in self._head.headings]
        flags = map(flag_names, fields["flags"].tolist())
        for row in zip(*columns, flags, *more_columns, strict=True):
            self._file.write(visible(self._line(row)) + "\n")

    def _json_line(self, row: tuple[Cell | list[str], ...]) -> str:
        return json.dumps(dict(zip(self._headings, row, strict=True)), ensure_ascii=False)


def _csv_line(row: tuple[Cell | list[str], ...]) -> str:
    return ",".join(" ".join(cell) if isinstance(cell, list) else _csv_cell(cell) for cell in row)


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _csv_text(cell)
    return "" if cell is None else str(cell)


@lru_cache(maxsize=1024)
def _csv_text(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

"""Answers as `predict` and `stream` print them, and the recordings that got none or several."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import compress, islice
from typing import TextIO

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.data.timing import Run, names_of, runs_of
from lufe_edge.data.words import counted
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Model, flag_names
from lufe_edge.model.heads import Cell, Fields
from lufe_edge.terminal import visible

_LINES_AT_ONCE = 4096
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
        self._unanswered = model.front.unanswered_class
        headings = (*model.head.headings, "flags", *more_headings)
        self._cell = _json_cell if json_lines else _csv_cell
        if json_lines:
            keys = (_json_cell(heading).replace("%", "%%") for heading in headings)
            self._line = "{" + ", ".join(f"{key}: %s" for key in keys) + "}\n"
        else:
            self._line = ",".join(["%s"] * len(headings)) + "\n"
            file.write(",".join(headings) + "\n")

    def write(self, fields: Fields, *more_columns: list[Cell]) -> None:
        cells = self._head.cells(fields)
        columns = [cells[heading] for heading in self._head.headings]
        flags = fields["flags"].tolist()
        spelt = {value: self._cell(flag_names(value)) for value in set(flags)}
        written = [
            *map(self._written, columns),
            map(spelt.__getitem__, flags),
            *map(self._written, more_columns),
        ]
        lines: Iterator[str] = (self._line % row for row in zip(*written, strict=True))
        if self._unanswered is not None:
            lines = compress(lines, (label != self._unanswered for label in columns[0]))
        while batch := "".join(islice(lines, _LINES_AT_ONCE)):
            self._file.write(batch)

    def _written(self, column: Iterable[Cell]) -> Iterator[str]:
        """Labels and percentages repeat, so each is spelt once. Not floats, as -0.0 equals 0.0."""
        spelt = lru_cache(maxsize=1024, typed=True)(self._cell)
        return (self._cell(cell) if isinstance(cell, float) else spelt(cell) for cell in column)


class LiveWriter(AnswerWriter):
    """Sends each answer on at once. As JSON, each also has the time at which it was written."""

    def __init__(self, model: Model, file: TextIO, *, json_lines: bool = False) -> None:
        super().__init__(model, file, json_lines=json_lines, more_headings=("time",) * json_lines)
        self._has_time = json_lines
        file.flush()

    def write(self, fields: Fields, *more_columns: list[Cell]) -> None:
        now: list[Cell] = [datetime.now(UTC).isoformat(timespec="milliseconds")]
        super().write(fields, *[now * len(fields["flags"])] * self._has_time, *more_columns)
        self._file.flush()


def _json_cell(cell: Cell | list[str]) -> str:
    return visible(json.dumps(cell, ensure_ascii=False))


def _csv_cell(cell: Cell | list[str]) -> str:
    if isinstance(cell, list):
        return " ".join(cell)
    if isinstance(cell, str):
        return visible(_csv_text(cell))
    return "" if cell is None else str(cell)


def _csv_text(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def trigger_sentences(answered: Answered, samples: Table) -> list[str]:
    """Of recordings with no event or several. None for one long stream, which may have any."""
    if not answered.model.front.is_triggered or samples.starts().sum() < 2:
        return []
    runs, counts = _events_in_each(answered, samples)
    sentences = []
    for is_odd, how_many in (counts == 0, "no event"), (counts > 1, "more than one event"):
        if odd := [runs[place] for place in np.flatnonzero(is_odd)]:
            sentences.append(
                f"{len(odd):,} of {counted(len(runs), 'recording')} started {how_many}: "
                f"{names_of(odd, samples)}."
            )
    return sentences


def trigger_facts(answered: Answered, samples: Table) -> dict[str, int]:
    if not answered.model.front.is_triggered:
        return {}
    _, counts = _events_in_each(answered, samples)
    return {"missed": int(np.sum(counts == 0)), "extra": int((counts - 1).clip(min=0).sum())}


def _events_in_each(answered: Answered, samples: Table) -> tuple[list[Run], Ints]:
    """Without those that need not have one: other sounds, and the gaps between labelled ones."""
    assert answered.table.stretches is not None
    runs = runs_of(samples)
    counts = np.bincount(answered.table.stretches - 1, minlength=len(runs))
    if answered.seconds is None or samples.labels is None:
        return runs, counts
    wanted = ~np.isin(
        samples.labels[samples.starts()], ["", answered.model.front.unanswered_class or ""]
    )
    return [*compress(runs, wanted)], counts[wanted]

"""Answers as CSV or JSON lines. `predict` and `stream` print through here, so they print alike."""

import json
import re
from typing import TextIO

from lufe_edge.model import Answers, Model, flag_names

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# A spreadsheet may split at a semicolon or a tab, whichever separator was meant.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def spreadsheet_safe(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula. -1 stays -1."""
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and len(text) > 1
    return f"'{text}" if formula and not _NUMBER.fullmatch(text) else text


class AnswerWriter:
    """Writes one line for each answer: its label, its confidence in percent, and its flags."""

    def __init__(self, model: Model, file: TextIO, *, json_lines: bool = False) -> None:
        self._file = file
        self._classes = model.classes
        self._calibrated = model.integer.calibration is not None
        self._line = self._json_line if json_lines else self._csv_line
        self._cells = [_csv_cell(label) for label in model.classes]
        if not json_lines:
            file.write("label,confidence,flags\n")

    def write(self, class_index: int, confidence: int, flags: int) -> None:
        known = int(confidence) if self._calibrated else None
        self._file.write(self._line(class_index, known, flag_names(int(flags))) + "\n")

    def write_all(self, answers: Answers) -> None:
        for answer in zip(answers.classes, answers.confidence, answers.flags, strict=True):
            self.write(*answer)

    def _csv_line(self, class_index: int, confidence: int | None, flags: list[str]) -> str:
        percent = "" if confidence is None else confidence
        return f"{self._cells[class_index]},{percent},{' '.join(flags)}"

    def _json_line(self, class_index: int, confidence: int | None, flags: list[str]) -> str:
        answer = {"label": self._classes[class_index], "confidence": confidence, "flags": flags}
        return json.dumps(answer, ensure_ascii=False)


def _csv_cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

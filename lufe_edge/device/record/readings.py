"""Picking a sketch's readings out of everything that it prints."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LONGEST_LINE = 2**16
_AGREEING_LINES = 3  # before their form is trusted; boot text can hold a number or two
# The port may be opened in the middle of a line, so the first is trusted only after a silence.
_SILENT_READS = 3

_NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf))|ovf"
_NAME = r"[^\W\d][^,:=\t\"\ufffd\x00-\x1f]{0,63}?"
_FIELD = re.compile(rf"(?:({_NAME}) *[:=][ \t]*)?({_NUMBER})(?:[ \t]*,[ \t]*|[ \t]+|$)")


@dataclass(frozen=True)
class Reading:
    names: tuple[str, ...]  # "" where the sketch gives none
    values: tuple[str, ...]  # as they were printed, so that no digit changes


def parse(line: str) -> Reading | None:
    """Numbers, or name:number pairs, split by commas, tabs or spaces."""
    fields, place = [], 0
    while field := _FIELD.match(line, place):
        # Arduino prints "ovf" for a float past 32 bits, of either sign.
        fields.append((field[1] or "", "nan" if field[2] == "ovf" else field[2]))
        place = field.end()
    return Reading(*zip(*fields, strict=True)) if fields and place == len(line) else None


class Sifter:
    """Bytes in; out come the readings that share one form, and None at each gap in the signal."""

    def __init__(self) -> None:
        self.skipped = 0  # lines
        self.last_skipped = ""
        self.names: tuple[str, ...] = ()  # from the readings or from a header; "" where unknown
        self._form: tuple[str, ...] | None = None
        self._candidates: dict[tuple[str, ...], list[Reading]] = {}
        self._headers: dict[int, tuple[str, ...]] = {}  # the latest of each width
        self._run = 0  # readings since the last other line
        self._unfinished = b""
        self._silences_wanted = _SILENT_READS

    def sift(self, data: bytes) -> Iterator[Reading | None]:
        """Takes what one read gave, even if that is nothing."""
        if not data and not self._unfinished:
            self._silences_wanted -= 1
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for raw in lines:
            line = raw.decode(errors="replace").strip()
            is_whole = self._silences_wanted <= 0 and len(raw) < _LONGEST_LINE
            self._silences_wanted = 0
            reading = parse(line) if is_whole else None
            if reading is None or self._form not in (None, reading.names):
                # Text after every single reading is the sketch's habit, and no gap.
                if self._run > 1:
                    yield None
                self._skip(line)
                continue
            self._run += 1
            if self._form is None:
                yield from self._consider(reading)
            else:
                yield reading

    def finish(self) -> Iterator[Reading]:
        """Readings that were too few to be sure of, for when the recording stops that early."""
        if self._form is None and self._candidates:
            yield from self._settle(max(reversed(self._candidates.values()), key=len))

    def _skip(self, line: str) -> None:
        self._run = 0
        if line:
            self.skipped += 1
            self.last_skipped = line
            if self._form is None and (names := _header(line)):
                self._headers[len(names)] = names

    def _consider(self, reading: Reading) -> list[Reading]:
        alike = self._candidates.setdefault(reading.names, [])
        alike.append(reading)
        return self._settle(alike) if len(alike) == _AGREEING_LINES else []

    def _settle(self, readings: list[Reading]) -> list[Reading]:
        self.skipped += sum(map(len, self._candidates.values())) - len(readings)
        self._form = form = readings[0].names
        self.names = form if any(form) else self._headers.get(len(form), form)
        return readings


def _header(line: str) -> tuple[str, ...] | None:
    """Column names, if the line is a list of them. "IMU is ready" is not, though it has three."""
    names = tuple(name.strip() for name in re.split("[,\t]", line.rstrip(",")))
    return names if len(names) > 1 and all(re.fullmatch(_NAME, name) for name in names) else None

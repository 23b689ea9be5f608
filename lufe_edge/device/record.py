"""Recording labelled samples from a sketch that prints its readings."""

import csv
import io
import logging
import os
import time
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import portalocker

from lufe_edge.arrays import Floats
from lufe_edge.data.read.printed import Reading, ReadingFinder
from lufe_edge.data.words import ENOUGH_TO_JUDGE, counted, quoted
from lufe_edge.device.link.transport import DEFAULT_TIMEOUT, Transport
from lufe_edge.device.listening import Listener, column_names
from lufe_edge.errors import LufeError

# Readings far outside the rest: a sensor's error code, or a digit lost on the wire.


_SPANS_AWAY = 10
_SMALLEST_SPAN = 0.02  # of the usual value, since a steady sensor still moves by a step


def describe_outliers(samples: Floats, names: Sequence[str]) -> Iterator[str]:
    """A sentence for each column that has some. `samples` has a row for each sample."""
    for name, column in zip(names, samples.T, strict=True):
        ordered = np.sort(column[np.isfinite(column)])
        if len(ordered) < ENOUGH_TO_JUDGE:
            continue
        few = max(2, len(ordered) // 100)
        low, high = ordered[few], ordered[-1 - few]
        reach = _SPANS_AWAY * (max(high - low, _SMALLEST_SPAN * abs(high)) or 1)
        if len(far := np.flatnonzero((column < low - reach) | (column > high + reach))):
            yield (
                f"{quoted(name)} has {counted(len(far), 'reading')} far outside the rest, such as "
                f"{column[far[0]]:g} in sample {far[0] + 1:,}, where most lie between {low:g} and "
                f"{high:g}. Check the sensor and its wiring"
            )


# The CSV file that `record` appends to: one writer at a time, and whole rows only.


LABEL_COLUMN = "label"


class SampleFile:
    def __init__(self, path: Path, file: io.FileIO) -> None:
        self.path, self._file = path, file
        file.seek(0)
        try:
            content = file.readall().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise _cannot_use(path, "it is not UTF-8 text") from error
        self.header: list[str] | None = None
        self.lead_in = ""  # the line ends that would leave a blank line at its end
        if content.strip():
            first = content.lstrip().splitlines()[0][: 2**16]
            self.header = [name.strip() for name in next(csv.reader([first]))]
            self.lead_in = "\n" if content.endswith("\n") else "\n\n"
            if self.header[-1].casefold() != LABEL_COLUMN:
                raise _cannot_use(path, f"it is not a CSV file whose last column is {LABEL_COLUMN}")

    def append(self, text: str) -> None:
        """All of it or none, even when the disk fills."""
        end, rest = self._file.seek(0, os.SEEK_END), text.encode()
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(end)
            raise _cannot_use(self.path, error.strerror) from error


@contextmanager
def open_samples(path: Path) -> Iterator[SampleFile]:
    """Locked until the block ends. A new file to which nothing was added is removed again."""
    is_new = not path.exists()
    if not is_new and not path.is_file():
        raise _cannot_use(path, "it is not a regular file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = io.FileIO(path, "a+")
    except OSError as error:
        raise _cannot_use(path, error.strerror) from error
    with file:
        _lock(file, path)
        try:
            yield SampleFile(path, file)
        finally:
            if is_new and not file.seek(0, os.SEEK_END):
                file.close()
                path.resolve().unlink(missing_ok=True)


def _lock(file: io.FileIO, path: Path) -> None:
    """The system lets go of the lock however the process ends."""
    try:
        portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked as error:
        raise LufeError(
            f"Another recording is writing to {path}", "Stop it first, or record to another file"
        ) from error
    except portalocker.LockException:  # some network drives have no locks, which is no fault
        return


def csv_line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cannot_use(path: Path, reason: str | None) -> LufeError:
    return LufeError(f"Cannot append to {path}: {reason}", "Record to another file")


# Labelled samples from a sketch's printed readings, appended to a CSV file as they come.


log = logging.getLogger(__name__)

_MOST_VALUES_KEPT = 10_000_000  # to look for outliers among


@dataclass(frozen=True)
class Recorded:
    samples: int
    skipped: int  # lines that were no whole reading
    rate: float  # samples a second, on average


class Recorder:
    """Appends to `file`. A blank line, which ends a recording, goes before each unbroken run."""

    def __init__(self, file: SampleFile, label: str, columns: Sequence[str] = ()) -> None:
        if not label.strip():
            raise LufeError("The label is empty", "Name what you are recording, as in --label wave")
        self._file, self._label, self._columns = file, label, list(columns)
        self._finder = ReadingFinder(first_name=file.header[0] if file.header else "")
        self._listener = Listener(self._finder)
        self._lead_in = file.lead_in
        self._values = array("d")
        self._samples = 0
        self._rate = 0.0
        self._began_at, self._began_with = 0.0, 0  # the time and the count at the first write
        self._heard_at = 0.0  # the time of the last write

    @property
    def so_far(self) -> Recorded:
        return Recorded(self._samples, self._finder.skipped, self._rate)

    def run(
        self,
        transport: Transport,
        should_stop: Callable[[], bool],
        *,
        samples: int | None = None,
        seconds: float | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        """Record until told to stop, or for so many samples, or seconds from the first one.

        `timeout` bounds the wait for the first, and for each of a number of `samples`.
        """
        self._heard_at = time.monotonic()

        def is_overdue() -> bool:
            return time.monotonic() - self._heard_at > timeout

        def is_over() -> bool:
            if self._samples == 0:
                return is_overdue()
            elapsed = time.monotonic() - self._began_at
            return self._samples == samples or (seconds is not None and elapsed >= seconds)

        try:
            while not is_over():
                if should_stop():
                    self._append(self._finder.finish(), samples)
                    break
                self._append(self._listener.readings_in(transport.read()), samples)
                if self._samples and samples and is_overdue():
                    raise LufeError(
                        f"No reading has come from {transport.name} for {timeout:g} s",
                        "Check the board and its sensors, or raise --timeout",
                    )
        except LufeError as error:
            if self._samples == 0:
                raise
            kept = f"{self._samples:,} samples are safe in {self._file.path}"
            raise LufeError(f"{error.cause}; {kept}", error.remedy) from error
        if self._samples == 0:
            raise self._listener.no_readings(transport.name)
        names = self._file.header[:-1] if self._file.header else self._names()
        for warning in describe_outliers(np.reshape(self._values, (-1, len(names))), names):
            log.warning(warning)

    def _names(self) -> list[str]:
        return column_names(self._columns or self._finder.names)

    def _append(self, readings: Iterable[Reading | None], most: int | None) -> None:
        text, count = "", self._samples
        for reading in readings:
            if reading is None:
                self._lead_in = self._lead_in or "\n" * (count > 0)
            elif count != most:
                text += self._lead_in if count else self._opening()
                text += csv_line([*reading.values, self._label])
                count, self._lead_in = count + 1, ""
                if len(self._values) < _MOST_VALUES_KEPT:
                    self._values.extend(map(float, reading.values))
        if not text:
            return
        self._file.append(text)
        if self._samples == 0:
            self._began_at, self._began_with = time.monotonic(), count
        elif elapsed := time.monotonic() - self._began_at:
            self._rate = (count - self._began_with) / elapsed
        self._samples, self._heard_at = count, time.monotonic()

    def _opening(self) -> str:
        """What goes before the first sample, once the columns are known to suit the file."""
        printed = self._finder.names
        names = self._columns or printed
        if len(names) != len(printed):
            raise LufeError(
                f"The sketch prints {len(printed)} values, but --columns names {len(names)}",
                "Give one name for each value",
            )
        if self._file.header is None:
            header = [*self._names(), LABEL_COLUMN]
            if len({name.casefold() for name in header}) < len(header):
                raise LufeError(
                    f"The columns {', '.join(header)} repeat a name", "Name them with --columns"
                )
            return self._lead_in + csv_line(header)
        known = self._file.header[:-1]
        if len(names) != len(known) or any(
            name and name.casefold() != column.casefold()
            for name, column in zip(names, known, strict=True)
        ):
            given = ", ".join(names) if all(names) else f"{len(names)} values"
            raise LufeError(
                f"{self._file.path} has the columns {', '.join(known)}, but the sketch prints "
                f"{given}",
                "Record to another file, or give the same names with --columns",
            )
        return self._lead_in

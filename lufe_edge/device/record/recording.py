"""Labelled samples from a sketch's printed readings, appended to a CSV file as they come."""

import logging
import time
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lufe_edge.data.read.printed import Reading, ReadingFinder
from lufe_edge.device.link.transport import DEFAULT_TIMEOUT, Transport
from lufe_edge.device.record.listener import Listener
from lufe_edge.device.record.outliers import describe_outliers
from lufe_edge.device.record.sample_file import LABEL_COLUMN, SampleFile, csv_line
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged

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
            raise self._no_readings(transport.name)
        names = self._file.header[:-1] if self._file.header else self._names()
        for warning in describe_outliers(np.reshape(self._values, (-1, len(names))), names):
            log.warning(warning)

    def _names(self) -> list[str]:
        given = self._columns or self._finder.names
        return [name or f"channel{number}" for number, name in enumerate(given, 1)]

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

    def _no_readings(self, port: str) -> LufeError:
        sketch = packaged("firmware").resolve() / "examples" / "logger"
        heard = self._finder.last_skipped
        return LufeError(
            f"No readings came from {port}" + (heard and f"; it printed {heard[:60]!r}"),
            f"Check --baud, and that the sketch prints lines of numbers, as {sketch} does",
        )

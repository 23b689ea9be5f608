"""Labelled samples from a sketch's printed readings, appended to a CSV file as they come."""

import csv
import io
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lufe_edge.device.link.transport import DEFAULT_TIMEOUT, Transport
from lufe_edge.device.record.readings import Reading, Sifter
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged

_LABEL_COLUMN = "label"


@dataclass(frozen=True)
class Recorded:
    samples: int
    skipped: int  # lines that were no whole reading
    rate: float  # samples a second, on average


class Recorder:
    """Appends to `path`. A blank line, which ends a recording, goes before each unbroken run."""

    def __init__(self, path: Path, label: str, columns: Sequence[str] = ()) -> None:
        if not label.strip():
            raise LufeError("The label is empty", "Name what you are recording, as in --label wave")
        self._path, self._label, self._columns = path, label, list(columns)
        self._sifter = Sifter()
        self._header, self._lead_in = _existing_header(path)
        self._samples = 0
        self._rate = 0.0
        self._began_at, self._began_with = 0.0, 0  # the time and the count at the first write
        self._heard_at = 0.0  # the time of the last write

    @property
    def so_far(self) -> Recorded:
        return Recorded(self._samples, self._sifter.skipped, self._rate)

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
                    self._append(self._sifter.finish(), samples)
                    break
                self._append(self._sifter.sift(transport.read()), samples)
                if self._samples and samples and is_overdue():
                    raise LufeError(
                        f"No reading has come from {transport.name} for {timeout:g} s",
                        "Check the board and its sensors, or raise --timeout",
                    )
        except LufeError as error:
            if self._samples == 0:
                raise
            kept = f"{self._samples:,} samples are safe in {self._path}"
            raise LufeError(f"{error.cause}; {kept}", error.remedy) from error
        if self._samples == 0:
            raise self._no_readings(transport.name)

    def _append(self, readings: Iterable[Reading | None], most: int | None) -> None:
        text, count = "", self._samples
        for reading in readings:
            if reading is None:
                self._lead_in = self._lead_in or "\n" * (count > 0)
            elif count != most:
                text += self._lead_in if count else self._opening()
                text += _csv_line([*reading.values, self._label])
                count, self._lead_in = count + 1, ""
        if not text:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8", newline="") as file:
                file.write(text)
        except OSError as error:
            raise _cannot_use(self._path, error.strerror) from error
        if self._samples == 0:
            self._began_at, self._began_with = time.monotonic(), count
        elif elapsed := time.monotonic() - self._began_at:
            self._rate = (count - self._began_with) / elapsed
        self._samples, self._heard_at = count, time.monotonic()

    def _opening(self) -> str:
        """What goes before the first sample, once the columns are known to suit the file."""
        printed = self._sifter.names
        names = self._columns or printed
        if len(names) != len(printed):
            raise LufeError(
                f"The sketch prints {len(printed)} values, but --columns names {len(names)}",
                "Give one name for each value",
            )
        if self._header is None:
            header = [name or f"channel{n}" for n, name in enumerate(names, 1)] + [_LABEL_COLUMN]
            if len({name.casefold() for name in header}) < len(header):
                raise LufeError(
                    f"The columns {', '.join(header)} repeat a name", "Name them with --columns"
                )
            return self._lead_in + _csv_line(header)
        known = self._header[:-1]
        if len(names) != len(known) or any(
            name and name.casefold() != column.casefold()
            for name, column in zip(names, known, strict=True)
        ):
            given = ", ".join(names) if all(names) else f"{len(names)} values"
            raise LufeError(
                f"{self._path} has the columns {', '.join(known)}, but the sketch prints {given}",
                "Record to another file, or give the same names with --columns",
            )
        return self._lead_in

    def _no_readings(self, port: str) -> LufeError:
        sketch = packaged("firmware").resolve() / "examples" / "logger"
        heard = self._sifter.last_skipped
        return LufeError(
            f"No readings came from {port}" + (heard and f"; it printed {heard[:60]!r}"),
            f"Check --baud, and that the sketch prints lines of numbers, as {sketch} does",
        )


def _existing_header(path: Path) -> tuple[list[str] | None, str]:
    """The file's columns, if it has any, and the line ends that leave a blank line at its end."""
    try:
        content = path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return None, ""
    except OSError as error:
        raise _cannot_use(path, error.strerror) from error
    except UnicodeDecodeError as error:
        raise _cannot_use(path, "it is not UTF-8 text") from error
    if not content.strip():
        return None, ""
    header = [
        name.strip() for name in next(csv.reader([content.lstrip().splitlines()[0][: 2**16]]))
    ]
    if header[-1].casefold() != _LABEL_COLUMN:
        raise _cannot_use(path, f"it is not a CSV file whose last column is {_LABEL_COLUMN}")
    return header, "\n" if content.endswith("\n") else "\n\n"


def _csv_line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cannot_use(path: Path, reason: str | None) -> LufeError:
    return LufeError(f"Cannot append to {path}: {reason}", "Record to another file")

"""The CSV file that `record` appends to: one writer at a time, and whole rows only."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import portalocker

from lufe_edge.errors import LufeError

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

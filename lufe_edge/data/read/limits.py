"""What is refused: data that is too large, damaged, or in a format that is not read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lufe_edge.errors import LufeError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, count: int, source: str) -> None:
        if count > self.most:
            raise LufeError(f"{source} is past the limit of {self.most:,} {self.unit}", self.remedy)


BYTES = Limit(500_000_000, "bytes, once decompressed", "Use a sample of its rows")
ROWS = Limit(5_000_000, "rows", "Use a sample of them")
COLUMNS = Limit(200_000, "columns", "Check that each row is on a line of its own")
CELLS = Limit(50_000_000, "cells", "Use a sample of its rows, or fewer columns")
FILES = Limit(100_000, "files", "Use a sample of them")
LINE = Limit(5_000_000, "bytes on one line", "Check that each row is on a line of its own")


def check_shape(rows: int, columns: int, source: str) -> None:
    ROWS.check(rows, source)
    COLUMNS.check(columns, source)
    CELLS.check(rows * columns, source)


SAVE_AS = "Save it as CSV, xlsx, Parquet, WAV, NumPy or MATLAB"
_UNPACK = "Unpack it, and give the folder"
_NOT_READ = {  # by a pattern for their first bytes
    rb"\xd0\xcf\x11\xe0": ("an old Excel workbook (xls)", SAVE_AS),
    rb"PK\x03\x04.{26}mimetypeapplication/vnd.oasis": ("an OpenDocument file", SAVE_AS),
    rb"\x89HDF": ("an HDF5 file", SAVE_AS),
    rb"\x80[\x04\x05]\x95": ("a pickle, which could run code", SAVE_AS),
    rb"[\xa3\xbf]\x69protected": (
        "in CBOR, and only Edge Impulse's JSON is read",
        "Convert it to JSON, or to CSV with a column for each sensor",
    ),
    rb"SQLite format": ("an SQLite database", SAVE_AS),
    rb"fLaC[\0\x80]|OggS\0|ID3[\2-\4]|\0\0\0.ftyp": ("compressed sound", "Convert it to WAV"),
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0|  \0)": ("an archive that is not a zip", _UNPACK),
}


def refuse_known_others(data: bytes, source: str) -> None:
    for start, (what, remedy) in _NOT_READ.items():
        if re.match(start, data, re.DOTALL):
            raise LufeError(f"{source} is {what}", remedy)


class NoReadings(LufeError):
    """A file that a folder may hold among its data, and that is no use alone."""


def no_rows(source: str) -> LufeError:
    return NoReadings(f"{source} has no rows of data", "Check that it was saved in full")


class Damaged(LufeError):
    """A file that its format's parser cannot read, as when it is cut off."""


@contextmanager
def parsing(source: str, form: str) -> Iterator[None]:
    """Parsers fail on a damaged file with errors of every type, and all mean the same."""
    try:
        yield
    except (LufeError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")[:200]
        raise Damaged(
            f"Cannot read {source} as {form}: {reason!r}",
            "Check that it is whole, or save it again as CSV",
        ) from error

"""Bytes from a file, a gzip, a folder or a zip; and text from those bytes."""

import gzip
import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Self

import numpy as np
from bs4.dammit import UnicodeDammit

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import Column
from lufe_edge.data.read.limits import parsing
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_DEEPEST = 6  # folders within folders


@dataclass(frozen=True)
class Member:
    """A file among others."""

    path: PurePosixPath  # from the top of the folder or the zip
    source: str  # how messages name it
    size: int
    content: Callable[[], bytes]


def content_of(file: IO[bytes] | gzip.GzipFile, source: str) -> bytes:
    data = _read_all(file, source)
    if not data.startswith(b"\x1f\x8b"):
        return data
    with parsing(source, "gzip"):
        return _read_all(gzip.GzipFile(fileobj=io.BytesIO(data)), source)


def content_at(path: Path) -> bytes:
    with path.open("rb") as file:
        limits.BYTES.check(path.stat().st_size, str(path))
        return content_of(file, str(path))


def _read_all(file: IO[bytes] | gzip.GzipFile, source: str) -> bytes:
    parts, size = [], 0
    while part := file.read(1 << 26):
        limits.BYTES.check(size := size + len(part), source)
        parts.append(part)
    return b"".join(parts)


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def open_zip(data: bytes, source: str) -> zipfile.ZipFile:
    """Its members are within the limits, since zipfile reads no more than each one declares."""
    with parsing(source, "an xlsx workbook or a zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    limits.FILES.check(len(members), source)
    limits.BYTES.check(sum(member.file_size for member in members), source)
    for member in members:
        plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & 1 or not plain:
            raise LufeError(
                f"{source} has a password, or an unusual compression",
                "Unpack it, and give the folder",
            )
    return archive


def members_of_zip(archive: zipfile.ZipFile, source: str) -> list[Member]:
    """Nothing is unpacked to the disk, so a member's name can lead nowhere."""

    def content(member: zipfile.ZipInfo, name: str) -> bytes:
        with parsing(name, "part of a zip archive"), archive.open(member) as file:
            return content_of(file, name)

    members = []
    for member in archive.infolist():
        parts = [part for part in member.filename.replace("\\", "/").split("/") if part.strip(".")]
        if parts and not member.is_dir() and not any(map(_is_hidden, parts)):
            name = f"{source}/{'/'.join(parts)}"
            read = partial(content, member, name)
            members.append(Member(PurePosixPath(*parts), name, member.file_size, read))
    return sorted(members, key=lambda member: member.path.parts)


def members_of_folder(folder: Path) -> list[Member]:
    paths = list(islice(_files_in(folder, _DEEPEST), limits.FILES.most + 1))
    limits.FILES.check(len(paths), str(folder))
    return [
        Member(
            PurePosixPath(path.relative_to(folder).as_posix()),
            str(path),
            path.stat().st_size,
            partial(content_at, path),
        )
        for path in sorted(paths)
    ]


def members_beside(path: Path) -> list[Member]:
    """Where Audacity saves a recording's labels: under the same name, ending in .txt."""
    other = path.with_suffix(".txt")
    if other == path or not other.is_file():
        return []
    size = other.stat().st_size
    return [Member(PurePosixPath(other.name), str(other), size, partial(content_at, other))]


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    for path in folder.iterdir():
        if _is_hidden(path.name):
            continue
        if path.is_file():
            yield path
        elif depth and path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            yield from _files_in(path, depth - 1)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


# Decoded text, known to be within the limits.

_LINES_JUDGED = 200
_PIECE = 1 << 18  # bytes
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


@dataclass(frozen=True)
class Text:
    source: str
    content: str
    n_lines: int

    @classmethod
    def decode(cls, data: bytes, source: str) -> Self:
        # Checked first, since decoded text can take four times the memory of its bytes.
        n_lines = max(count_of(byte, data) for byte in b"\n\r")
        limits.ROWS.check(n_lines - 1, source)
        if len(data) > limits.CELLS.most:
            limits.CELLS.check(n_lines + max(count_of(byte, data) for byte in b",;\t"), source)
        _check_line_lengths(data, source)
        if not data:  # which the decoder would complain of
            return cls(source, "", 0)
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        if decoded.original_encoding == "windows-1252":
            log.info(f"{source} is not UTF-8 throughout, so it is read as Windows-1252")
        return cls(source, decoded.unicode_markup or "", n_lines)

    @cached_property
    def first_lines(self) -> list[str]:
        """Of those that are not blank, enough to tell the format by."""
        filled = filter(str.strip, self.lines())
        return list(islice(filled, _LINES_JUDGED))

    def lines(self) -> Iterator[str]:
        """One at a time, with their ends."""
        return (match[0] for match in _LINE.finditer(self.content))


def pieces(data: bytes) -> Iterator[Column]:
    """Small enough that work on them stays in the processor's cache."""
    codes = np.frombuffer(data, np.uint8)
    return (codes[start : start + _PIECE] for start in range(0, len(codes), _PIECE))


def count_of(byte: int, data: bytes) -> int:
    """NumPy counts several times quicker than `bytes` does."""
    return sum(int(np.count_nonzero(p == byte)) for p in pieces(data)) if byte in data else 0


def _check_line_lengths(data: bytes, source: str) -> None:
    """Leaps from one line end to the last within reach, so a huge file takes a moment."""
    start, reach = 0, limits.LINE.most + 1
    while start + reach <= len(data):
        end = max(data.rfind(byte, start, start + reach) for byte in b"\r\n")
        if end < 0:
            limits.LINE.check(reach, source)
        start = end + 1

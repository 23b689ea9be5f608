"""Bytes from a file or a gzip, and the files in a folder or a zip."""

import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from lufe_edge.data.read import limits
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.errors import LufeError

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
    content = io.BytesIO()
    while part := file.read(1 << 22):
        limits.BYTES.check(content.tell() + len(part), source)
        content.write(part)
    return content.getvalue()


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

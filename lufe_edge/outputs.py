"""What a command may write over: nothing, an empty file, or its own earlier output."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from lufe_edge.errors import LufeError
from lufe_edge.files import is_read_only, new_file

log = logging.getLogger(__name__)

Draft = TypeVar("Draft")

_BYTES_JUDGED = 64 * 2**20


@dataclass(frozen=True)
class FileType:
    noun: str
    signature: bytes  # a pattern that the start of such a file matches, from any version
    could_be_data: bool = False  # so that in an input folder it would be read

    @classmethod
    def exactly(cls, noun: str, text: str) -> Self:
        return cls(noun, re.escape(text.encode()) + rb"\Z")


MODEL = FileType("a model", rb'(\xef\xbb\xbf)?\s*\{.*?"format"\s*:\s*"lufe-edge model"')
UPDATE = FileType("an update", rb"U\x01.{4}[0-9a-f]{16}")
PAGE = FileType("a report", rb"<!doctype html>.{,400}default-src 'none'; img-src data:; style-src ")
SCORES = FileType(
    "a table of scores", rb"dataset,[^\n]*\blearner\b[^\n]*\bfold\b", could_be_data=True
)
PLOT = FileType(
    "a plot", rb"\x89PNG.{,200}Software\x00Matplotlib.{,200}pHYs\x00\x00\x17\x12"
)  # 150 dpi


def check_outputs(
    outputs: Iterable[tuple[Path | None, FileType]],
    inputs: Iterable[object] = (),
    *,
    force: bool = False,
) -> None:
    """Refuse to destroy anything. Call it before the work, so that no work is lost either.

    Inputs that are not paths, such as data frames, are passed over.
    """
    sources = [Path(each) for each in inputs if isinstance(each, str | os.PathLike) and each != "-"]
    taken: set[Path] = set()
    for path, file_type in outputs:
        if path is None:
            continue
        if path.is_symlink() and not path.exists() and _loops(path):
            raise LufeError(f"{path} is a link that leads to itself", "Choose another name")
        if path.resolve() in taken:
            raise LufeError(
                f"Writing {path} would overwrite a file of this run", "Choose another name"
            )
        taken.add(path.resolve())
        _check_writable(path)
        if not force and path.exists() and (what := _worth_keeping(path, file_type, sources)):
            raise LufeError(
                f"Writing {path} would overwrite {what}", "Choose another name, or add --force"
            )


@contextmanager
def drafts_beside(
    path: Path, save: Callable[[Draft, Path], None]
) -> Iterator[Callable[[Draft], None]]:
    """Gives a function that keeps the latest draft in a new file, until the block ends well.

    It is on the disk at once, so that it outlasts a process that the system kills.
    """
    kept: list[Path] = []

    def keep(draft: Draft) -> None:
        if path.exists() and not path.is_file():  # nothing belongs beside a pipe or a device
            return
        with suppress(OSError, LufeError):  # the work may still succeed without one
            path.parent.mkdir(parents=True, exist_ok=True)
            kept[:] = kept or [new_file(path.parent, f"{path.stem}.draft", path.suffix)]
            save(draft, kept[0])

    try:
        yield keep
    except BaseException:
        if kept and kept[0].is_file() and kept[0].stat().st_size:
            log.warning(
                "%s was not written. A draft, which may lack its guard and its measured "
                "accuracy, is in %s",
                path,
                kept.pop(),
            )
        raise
    finally:
        for unwanted in kept:
            unwanted.unlink(missing_ok=True)


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise LufeError(f"Cannot write {path}: it is a folder", "Give the name of a file to write")
    if path.exists() and not path.is_file():
        return
    folder = next(folder for folder in path.resolve().parents if folder.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise LufeError(
            f"Cannot write {path}: {folder} is no folder that you can write to",
            "Choose another path",
        )


def _loops(link: Path) -> bool:
    try:
        return link.resolve().is_symlink()
    except RuntimeError:  # before Python 3.13
        return True


def _worth_keeping(path: Path, file_type: FileType, sources: list[Path]) -> str | None:
    if not path.is_file():
        return "something that is not a regular file"
    if any(source.exists() and path.samefile(source) for source in sources):
        return "the data or another file of this run"
    if is_read_only(path):
        return "a read-only file"
    with path.open("rb") as file:
        content = file.read(_BYTES_JUDGED)
    is_ours = bool(re.match(file_type.signature, content, re.DOTALL))
    places = path.resolve(), path.parent.resolve() / path.name
    for folder in filter(Path.is_dir, sources):
        inside = any(place.is_relative_to(folder.resolve()) for place in places)
        if inside and (file_type.could_be_data or not is_ours):
            return f"a file in {folder}, which holds the data"
    if is_ours or not content:
        return None
    return f"a file that is not {file_type.noun} as lufe-edge writes it"

"""The package's own folders, and writing that never leaves half a file."""

import os
import shutil
import stat
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

from lufe_edge.errors import LufeError


def packaged(name: Literal["boards", "firmware", "templates"]) -> Path:
    """A folder shipped with the package. Copy it before building in it."""
    package = Path(__file__).parent
    # A wheel has it inside the package, and a checkout beside it.
    return package / name if (package / name).is_dir() else package.parent / name


def is_read_only(path: Path) -> bool:
    """By its mode too, since the system lets root write to anything."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def new_file(folder: Path, stem: str, suffix: str) -> Path:
    """Create an empty file, with a number after `stem` if that name is taken."""
    for number in count(1):
        path = folder / f"{stem}{f'-{number}' * (number > 1)}{suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, creating its folder. Text is written as UTF-8.

    A link is followed, and a pipe or a device is written to: neither is ever replaced.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise LufeError(
            f"Cannot write {path}: {error.strerror}", "Choose a path that you can write to"
        ) from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent / f".{path.name}.{os.getpid()}.tmp"
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

"""Wherever data comes from: a file, a folder, standard input or memory."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lufe_edge.data.read import limits
from lufe_edge.data.read.file import read_file
from lufe_edge.data.read.folder import read_folder
from lufe_edge.data.read.formats.frames import in_memory
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import fold
from lufe_edge.errors import LufeError

Source = str | os.PathLike[str] | Any
"""A file, a folder, "-" for standard input, a data frame, an array or a sparse matrix."""

STANDARD_INPUT = "standard input"
IN_MEMORY = "<data>"


def is_standard_input(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source) == "-"


def open_source(source: Source, expected: Iterable[str | None] = ()) -> Sheet | Table:
    """`expected` names columns that the caller will ask for, which helps to find the header."""
    if isinstance(source, Table):
        return source
    known = {fold(name) for name in expected if name}
    if not isinstance(source, str | os.PathLike):
        return in_memory(source, IN_MEMORY, known)

    def read(path: Path) -> Sheet | Table:
        with path.open("rb") as file:
            limits.BYTES.check(path.stat().st_size, str(path))
            return read_file(file, str(path), known)

    path = Path(source)
    try:
        if is_standard_input(source):
            return read_file(sys.stdin.buffer, STANDARD_INPUT, known)
        return read_folder(path, read) if path.is_dir() else read(path)
    except OSError as error:
        raise LufeError(
            f"Cannot read {error.filename or path}: {error.strerror}", "Check the path"
        ) from error
    except MemoryError as error:
        raise LufeError(f"{path} does not fit in memory", "Use a sample of its rows") from error

"""Wherever data comes from: a file, a folder, a zip, standard input or memory."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lufe_edge.data.interpret.folder import (
    Known,
    as_sensors_file,
    read_folder,
    with_listed_labels,
    with_rows_joined,
)
from lufe_edge.data.read.archive import content_at, content_of, members_beside, members_of_folder
from lufe_edge.data.read.cells import marked_values
from lufe_edge.data.read.file import read_file
from lufe_edge.data.read.formats.frames import in_memory
from lufe_edge.data.read.options import ReadOptions
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.errors import LufeError

Source = str | os.PathLike[str] | Any
"""A file, a folder, "-" for standard input, a data frame, an array or a sparse matrix."""

STANDARD_INPUT = "standard input"
IN_MEMORY = "<data>"


def is_standard_input(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source) == "-"


def open_source(source: Source, options: ReadOptions, known: Known | None = None) -> Sheet | Table:
    """`known` is None for training data."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        opened = _open_path(source, options, known)
    else:
        if known is None and (options.path or options.labels):
            raise LufeError("--path and --labels apply to files", "Give the labels as y")
        opened = in_memory(source, IN_MEMORY, options.expected)
    if isinstance(opened, Table) and options.missing:
        values = opened.values.copy()
        values.data[np.isin(values.data, marked_values(options.missing))] = np.nan
        opened = replace(opened, values=values)
    if isinstance(opened, Sheet):
        opened = replace(opened, skips_bad_rows=options.skip_bad_rows)
    return replace(opened, gap_markers=options.missing)


def _open_path(source: Source, options: ReadOptions, known: Known | None) -> Sheet | Table:
    path, piped = Path(source), is_standard_input(source)
    name = STANDARD_INPUT if piped else str(path)
    try:
        if not piped and path.is_dir():
            return read_folder(members_of_folder(path), name, options, known, zipped=False)
        found = read_file(
            content_of(sys.stdin.buffer, name) if piped else content_at(path), name, options
        )
        if isinstance(found, Sheet):
            found = as_sensors_file(found, path.stem, options.expected)
            if known is None and options.path is not None:
                raise LufeError(f"--path applies to a folder, and {name} is one file", "Drop it")
            found = with_rows_joined(found, options.expected, for_training=known is None)
            return with_listed_labels(found, [] if piped else members_beside(path), options)
        if isinstance(found, Table):
            return found
        whole = read_folder(found, name, options, known, zipped=True)
        return replace(whole, has_test_half=False) if piped else whole  # a pipe is read only once
    except OSError as error:
        raise LufeError(
            f"Cannot read {error.filename or path}: {error.strerror}", "Check the path"
        ) from error
    except MemoryError as error:
        raise LufeError(f"{path} does not fit in memory", "Use a sample of its rows") from error

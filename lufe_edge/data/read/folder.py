"""A folder with one file or one subfolder for each class."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Column, holds, number, texts
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import counted, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_DATA_NAME = re.compile(r"(.+?)(\.(csv|tsv|tab|txt|log|dat|data|xlsx|parquet|arff))(\.gz)?", re.I)
_NOT_DATA = re.compile(r"readme|licen[cs]e|notes|~\$.*", re.I)
_SPLITS = {"train", "training", "test", "testing", "val", "validation"}


def read_folder(folder: Path, read: Callable[[Path], Sheet | Table]) -> Sheet:
    classes = _classes_of_files(folder)
    limits.BYTES.check(sum(path.stat().st_size for path in classes), str(folder))
    sheets: list[Sheet] = []
    n_rows = 0
    for path in classes:
        sheet = read(path)
        if not isinstance(sheet, Sheet):
            raise LufeError(f"{path} is svmlight, which has labels of its own", "Give it alone")
        sheets.append(_aligned(sheet, sheets[0]) if sheets else sheet)
        n_rows += len(sheet)
        limits.check_shape(n_rows, len(sheet.columns), str(folder))

    lengths = [len(sheet) for sheet in sheets]
    first_blocks = np.cumsum([0] + [sheet.blocks[-1] + 1 for sheet in sheets[:-1]])
    parts = zip(*(_with_points(sheet) for sheet in sheets), strict=True)
    return Sheet(
        str(folder),
        sheets[0].header,
        [_joined(part) for part in parts],
        np.concatenate([sheet.lines for sheet in sheets]),
        np.concatenate([sheet.blocks for sheet in sheets]) + np.repeat(first_blocks, lengths),
        files=np.repeat(np.array([sheet.source for sheet in sheets], dtype=object), lengths),
        labels=np.repeat(list(classes.values()), lengths),
        units=sheets[0].units,
    )


def _classes_of_files(folder: Path) -> dict[Path, str]:
    classes, skipped = {}, []
    for path in sorted(_files_in(folder, depth=3)):
        inside = path.relative_to(folder)
        name = _DATA_NAME.fullmatch(path.name)
        if name is None or _NOT_DATA.fullmatch(name[1]):
            skipped.append(str(inside))
        else:
            classes[path] = inside.parts[0] if len(inside.parts) > 1 else _class_in(name[1])
    if not classes:
        raise LufeError(
            f"{folder} holds no data files",
            "Give each class one .csv, .tsv, .txt or .xlsx file in it, or a subfolder of them",
        )
    if {label.lower() for label in classes.values()} <= _SPLITS:
        raise LufeError(
            f"{folder} is divided into {listed(sorted(set(classes.values())))}, not into classes",
            "Give its training part as the data, and its test part with --test",
        )
    if skipped:
        log.info(f"Skipped {counted(len(skipped), 'other file')} in {folder}: {listed(skipped)}")
    return classes


def _files_in(folder: Path, depth: int) -> list[Path]:
    files = []
    for path in folder.iterdir():
        if path.name.startswith((".", "__MACOSX")):
            continue
        files += _files_in(path, depth - 1) if path.is_dir() and depth else [path]
    return files


def _class_in(stem: str) -> str:
    """Edge Impulse names its files label.id, but 0.5 is a class of its own."""
    return stem if re.fullmatch(r"-?\d+\.\d{1,3}\D*", stem) else stem.partition(".")[0]


def _aligned(sheet: Sheet, first: Sheet) -> Sheet:
    """With its columns in the order of the folder's first file."""
    if sheet.names == first.names:
        return sheet
    found = [sheet.find(name) for name in first.names]
    places = [place for place in found if place is not None]
    if len(places) == len(first.names) == len(sheet.names):
        return replace(sheet, columns=[sheet.columns[place] for place in places])
    has, lacks = (first, sheet) if None in found else (sheet, first)
    name = next(name for name in has.names if lacks.find(name) is None)
    raise LufeError(
        f"{has.source} has a column {quoted(name)}, and {lacks.source} has not",
        "Give every file in the folder the same header",
    )


def _with_points(sheet: Sheet) -> list[Column]:
    """Files may differ in their decimal marks."""
    if sheet.mark == ".":
        return list(sheet.columns)
    for place, column in enumerate(sheet.columns):
        points = holds(column, ".")
        points[points] = [number(cell) is not None for cell in column[points].tolist()]
        if points.any():
            raise sheet.stray_word(place, points)
    return [np.strings.replace(column, ",", ".") for column in sheet.columns]


def _joined(parts: tuple[Column, ...]) -> Column:
    if any(part.dtype == TEXT for part in parts):
        parts = tuple(p if p.dtype == TEXT else np.array(texts(p), dtype=TEXT) for p in parts)
    return np.concatenate(parts)

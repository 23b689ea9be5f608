"""NumPy's `.npy` and `.npz`, and the named arrays that MATLAB files hold too."""

import io
import logging
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import Column, texts
from lufe_edge.data.read.formats.frames import to_column
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet, matrix_sheet, no_rows, recordings_sheet, typed_sheet
from lufe_edge.data.words import LABEL_NAMES, fold, listed
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_RATE = re.compile(r"fs|sr|(sampl(e|ing)[ _]?)?(rate|freq(uency)?)")
_LABELS = *LABEL_NAMES, "labels", "classes", "y"
_NAMES = re.compile(r"((channel|ch|column|col|feature|sensor)_?)?names|channels|columns|axes", re.I)
_SERIAL_NUMBER = re.compile(r"^[A-Za-z]\d{2,}_")  # X097_DE and X105_DE are one channel
_MOST_CHANNELS_ACROSS = 9  # an array of so few rows, and much wider, has a channel on each


def is_npy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY")


def read_npy(data: bytes, source: str) -> Sheet:
    return arrays_sheet({"": _load(data, source)}, source)


def read_npz(archive: zipfile.ZipFile, source: str) -> Sheet:
    with parsing(source, "NumPy arrays"):
        members = {}
        for member in archive.infolist():
            with archive.open(member) as file:
                members[member.filename.removesuffix(".npy")] = file.read(member.file_size)
    return arrays_sheet({name: _load(data, source) for name, data in members.items()}, source)


def _load(data: bytes, source: str) -> Any:
    if re.search(rb"'\|O\d*'", data[:10_000].partition(b"\n")[0]):
        raise LufeError(
            f"{source} holds pickled objects, which could run code and are never read",
            "Save arrays of plain numbers or strings",
        )
    with parsing(source, "a NumPy array"):
        return np.load(io.BytesIO(data), allow_pickle=False)


def arrays_sheet(arrays: dict[str, Any], source: str) -> Sheet:
    """Arrays of one length side by side. Others may give the rate, the labels and the names."""
    limits.CELLS.check(sum(array.size for array in arrays.values()), source)
    rates = [a.item() for name, a in arrays.items() if a.size == 1 and _RATE.fullmatch(fold(name))]
    arrays = {name: array for name, array in arrays.items() if array.size > 1}
    if not arrays:
        raise no_rows(source)
    if any(array.dtype.kind == "c" for array in arrays.values()):
        raise LufeError(f"{source} holds complex numbers", "Save their parts as real columns")
    labels, header = None, None
    lists = [name for name, array in arrays.items() if array.dtype.kind in "USO"]
    if len(arrays) > 1 and (name := next(filter(_NAMES.fullmatch, lists), None)):
        header = tuple(texts(to_column(arrays.pop(name).ravel())))
    if any(array.squeeze().ndim > 1 for array in arrays.values()):  # else y is an axis
        named = (name for name in arrays if fold(name) in _LABELS)
        if name := next((name for name in named if arrays[name].squeeze().ndim == 1), None):
            labels = texts(to_column(arrays.pop(name).ravel()))
    sheet = _sheet_of(arrays, labels, source)
    if header and len(header) == len(sheet.columns):
        sheet = replace(sheet, header=header)
    return sheet.at_rate(rates[0]) if rates and isinstance(rates[0], int | float) else sheet


def _sheet_of(arrays: dict[str, Any], labels: list[str] | None, source: str) -> Sheet:
    first = next(iter(arrays.values()))
    if len(arrays) == 1 and first.ndim == 3 and (labels is None or len(labels) == len(first)):
        recordings = first if first.shape[1] >= first.shape[2] else first.swapaxes(1, 2)
        return recordings_sheet(source, recordings, range(1, len(first) + 1), labels)
    if len(arrays) == 1 and first.dtype.names and first.ndim == 1:
        arrays = {name: first[name] for name in first.dtype.names}
    upright = {name: _upright(array, labels, source) for name, array in arrays.items()}
    lengths = {len(array) for array in upright.values()} | ({len(labels)} if labels else set())
    if len(lengths) > 1 or any(array.ndim > 2 for array in upright.values()):
        shapes = listed(f"{name} {array.shape}".strip() for name, array in arrays.items())
        raise LufeError(
            f"{source} holds arrays that do not make one table: {shapes}",
            "Save one array with a row for each sample, and any labels as y, one for each row",
        )
    if len(upright) == 1:
        sheet = matrix_sheet(source, None, _cells(*upright.values()))
    else:
        limits.check_shape(min(lengths), sum(array.shape[1] for array in upright.values()), source)
        names = [
            _SERIAL_NUMBER.sub("", name) + (f"_{place + 1}" if array.shape[1] > 1 else "")
            for name, array in upright.items()
            for place in range(array.shape[1])
        ]
        sheet = typed_sheet(source, names, [c for a in upright.values() for c in _cells(a).T])
    return sheet if labels is None else replace(sheet, labels=np.array(labels))


def _upright(array: Any, labels: list[str] | None, source: str) -> Any:
    """With a row for each sample."""
    if array.ndim != 2:
        return array[:, None] if array.ndim == 1 else array
    rows, columns = array.shape
    if labels is not None:
        return array.T if rows != len(labels) == columns else array
    if rows <= _MOST_CHANNELS_ACROSS and columns > 8 * rows:
        log.info(f"Taking the {rows} rows of {source} as channels, of {columns:,} samples each")
        return array.T
    return array


def _cells(array: Any) -> Column:
    return to_column(array.ravel()).reshape(array.shape)

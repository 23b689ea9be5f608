"""Arrays and data frames: in memory, or saved as Parquet, by NumPy or by MATLAB."""

import io
import logging
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Column, texts
from lufe_edge.data.read.limits import no_rows, parsing
from lufe_edge.data.read.sheet import Sheet, matrix_sheet, recordings_sheet, typed_sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import LABEL_NAMES, fold, listed, position_name
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_GIVE_A_TABLE = "Give a table of equally long rows, one for each sample"


def in_memory(data: Any, source: str, known: Collection[str]) -> Sheet | Table:
    """A data frame, an array or a list of rows; a sparse matrix becomes a table at once."""
    if hasattr(data, "tocsr"):
        return _sparse_table(data, source)
    if hasattr(data, "to_pandas"):  # Arrow and Polars
        data = data.to_pandas()
    if hasattr(data, "iloc") and data.ndim == 2:
        return frame_sheet(data, source, known)
    if np.ma.isMaskedArray(data):
        data = data.tolist()  # with None, a gap, under the mask
    try:
        array = np.asarray(data, dtype=None if isinstance(data, np.ndarray) else object)
    except ValueError as error:
        raise LufeError(f"{source} holds parts of different shapes", _GIVE_A_TABLE) from error
    if array.ndim != 2:
        raise LufeError(f"{source} has the shape {array.shape}", _GIVE_A_TABLE)
    limits.check_shape(len(array), array.shape[1], source)
    return typed_sheet(source, None, [to_column(column) for column in array.T])


def frame_sheet(frame: Any, source: str, known: Collection[str]) -> Sheet:
    """The index is left alone, unless it is a column that the caller will ask for."""
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    if asked := [name for name in levels if fold(str(name)) in (*known, *LABEL_NAMES)]:
        frame = frame.reset_index(asked)
    limits.check_shape(len(frame), len(frame.columns), source)
    unnamed = list(frame.columns) == list(range(len(frame.columns)))
    columns, size = [], 0
    for _, series in frame.items():
        if series.dtype == "category":
            lengths = np.array([len(str(value)) for value in series.cat.categories] + [0])
            size += int(lengths[series.cat.codes].sum())
            limits.BYTES.check(size, source)
        columns.append(to_column(series))
    return typed_sheet(source, None if unnamed else list(map(str, frame.columns)), columns)


def to_column(values: Any) -> Column:
    """Numbers stay numbers; everything else is written out, with nothing where it is missing."""
    if isinstance(getattr(values, "dtype", None), np.dtype) and values.dtype.kind in "biuf":
        return np.asarray(values)
    import pandas as pd

    series = pd.Series(values, dtype=object)
    written = [
        "" if missing else value.decode(errors="replace") if type(value) is bytes else str(value)
        for value, missing in zip(series, series.isna(), strict=True)
    ]
    return np.array(written, dtype=TEXT)


def _sparse_table(matrix: Any, source: str) -> Table:
    from scipy.sparse import csr_array

    limits.ROWS.check(matrix.shape[0], source)
    limits.COLUMNS.check(matrix.shape[1], source)
    names = tuple(map(position_name, range(matrix.shape[1])))
    return Table(source, names, csr_array(matrix, dtype=np.float64))


# Parquet.


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and b"\0" in data


def read_parquet(data: bytes, source: str, known: Collection[str]) -> Sheet:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise LufeError(
            f"{source} is Parquet, which needs the package pyarrow",
            "Install it with pip install 'lufe-edge[parquet]', or save the data as CSV",
        ) from error

    with parsing(source, "Parquet"):
        about = ParquetFile(io.BytesIO(data)).metadata
        limits.check_shape(about.num_rows, about.num_columns, source)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.BYTES.check(sum(group.total_byte_size for group in groups), source)
        # As dictionaries, a long text that every row repeats is held once.
        file = ParquetFile(io.BytesIO(data), read_dictionary=about.schema.names)
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    return frame_sheet(frame, source, known)


# NumPy's `.npy` and `.npz`, and the named arrays that MATLAB files hold too.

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


# MATLAB's `.mat`, up to version 7.

_HEADER_BYTES = 128
_COMPRESSED = 15  # the type of an element


def is_matlab(data: bytes) -> bool:
    is_later = data.startswith(b"MATLAB ") and data[126:_HEADER_BYTES] in (b"IM", b"MI")
    return is_later or _is_version_4(data)


def _is_version_4(data: bytes) -> bool:
    """It has no signature. It starts with a variable's type, its shape and its name."""
    for order, first_type in ("<", 0), (">", 1000):
        kind, _, _, is_complex, length = struct.unpack(f"{order}5I", data[:20].ljust(20))
        if 0 <= kind - first_type <= 52 and is_complex <= 1 and 1 < length <= 256:
            return bool(re.fullmatch(rb"[!-~]+\0+", data[20 : 20 + length]))
    return False


def read_matlab(data: bytes, source: str) -> Sheet:
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise LufeError(f"{source} is in MATLAB's format 7.3", "Save it again with save -v7")
    with parsing(source, "a MATLAB file"), warnings.catch_warnings(action="ignore"):
        if not _is_version_4(data):  # which has no compression
            _check_size(data, source)
        arrays = dict(_arrays_in(loadmat(io.BytesIO(data), simplify_cells=True)))
    if not arrays:
        raise LufeError(
            f"{source} holds no plain array of numbers",
            "Save a table or a timetable as CSV with writetable, or convert it with table2array",
        )
    return arrays_sheet(arrays, source)


def _check_size(data: bytes, source: str) -> None:
    """scipy inflates whatever it is given, so each variable is measured first."""
    tag = struct.Struct("<II" if data[126:_HEADER_BYTES] == b"IM" else ">II")
    place, size = _HEADER_BYTES, 0
    while place + tag.size <= len(data):
        kind, length = tag.unpack_from(data, place)
        start, place = place + tag.size, place + tag.size + length
        if kind == _COMPRESSED:
            inflater, rest = zlib.decompressobj(), data[start:place]
            while part := inflater.decompress(rest, 1 << 24):
                size, rest = size + len(part), inflater.unconsumed_tail
                limits.BYTES.check(size, source)


def _arrays_in(variables: dict[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields count as variables, and keep its name only if there is more than it."""
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays_in(value, within if len(variables) == 1 else f"{within}{name}_")
            continue
        array = np.asarray(value)
        if array.dtype.kind in "biufcU" or all(isinstance(cell, str) for cell in array.flat):
            yield within + name, array

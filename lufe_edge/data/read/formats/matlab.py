"""MATLAB's `.mat`, up to version 7."""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.formats.arrays import arrays_sheet
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.errors import LufeError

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

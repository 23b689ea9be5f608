"""Arrays and data frames as sheets, so that they mean what files mean."""

from collections.abc import Collection
from typing import Any

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Column
from lufe_edge.data.read.sheet import Sheet, typed_sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import LABEL_NAMES, fold, position_name
from lufe_edge.errors import LufeError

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

"""Parquet."""

import io
from collections.abc import Collection

from lufe_edge.data.read import limits
from lufe_edge.data.read.formats.frames import frame_sheet
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.errors import LufeError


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

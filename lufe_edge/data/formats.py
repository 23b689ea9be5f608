"""One file's bytes, parsed by the library for its format. The content decides, not the name."""

import gzip
import io
import logging
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from lufe_edge.data import limits
from lufe_edge.data.cells import TEXT
from lufe_edge.data.delimited import read_delimited
from lufe_edge.data.frames import frame_sheet
from lufe_edge.data.header import Row
from lufe_edge.data.rows import to_sheet
from lufe_edge.data.sheet import Sheet, typed_sheet
from lufe_edge.data.svmlight import is_svmlight, read_svmlight
from lufe_edge.data.table import Table
from lufe_edge.data.text import Text
from lufe_edge.data.words import quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_SAVE_AS = "Save it as CSV, TSV, xlsx, Parquet, ARFF or svmlight"
_ARFF = re.compile(r"\s*(%.*\s+)*+@relation\b", re.IGNORECASE)
# Read as strings, cells keep their spelling. The parser has no dates, and cuts 1.5 to an integer.
_ARFF_TYPE = re.compile(
    r"""^(@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(?:date|integer|numeric|real)\b.*""", re.I
)


def read_file(file: BinaryIO, source: str, known: Collection[str]) -> Sheet | Table:
    """A sheet, or a finished table for svmlight, whose columns have no names to interpret."""
    data = _read_all(file, source)
    if data.startswith(b"\x1f\x8b"):
        with _parsing(source, "gzip"):
            data = _read_all(gzip.GzipFile(fileobj=io.BytesIO(data)), source)
    if data.startswith(b"PK\x03\x04"):
        return _read_workbook(data, source, known)
    if data.startswith(b"PAR1") and b"\0" in data:
        return _read_parquet(data, source, known)
    text = Text.decode(data, source)
    del data
    start = text.content[:4096]
    if 20 * start.count("\0") > len(start):
        raise LufeError(f"{source} is not text, or is UTF-16 with no byte-order mark", _SAVE_AS)
    if re.match(r'\s*(\{\s*"|\[\s*[\[{]|<[?!a-zA-Z][^,;\t]*>\s*<)', start):
        raise LufeError(f"{source} holds JSON, XML or HTML, not a table", _SAVE_AS)
    if _ARFF.match(text.content):
        return _read_arff(text)
    return read_svmlight(text) if is_svmlight(text) else read_delimited(text, known)


def _read_all(file: BinaryIO | gzip.GzipFile, source: str) -> bytes:
    content = io.BytesIO()
    while part := file.read(1 << 22):
        limits.BYTES.check(content.tell() + len(part), source)
        content.write(part)
    return content.getvalue()


@contextmanager
def _parsing(source: str, form: str) -> Iterator[None]:
    """Parsers fail on a damaged file with errors of every type, and all mean the same."""
    try:
        yield
    except (LufeError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")[:200]
        raise LufeError(
            f"Cannot read {source} as {form}: {reason!r}",
            "Check that it is whole, or save it again as CSV",
        ) from error


def _read_workbook(data: bytes, source: str, known: Collection[str]) -> Sheet:
    import openpyxl

    with _parsing(source, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.BYTES.check(sum(member.file_size for member in archive.infolist()), source)
        if "[Content_Types].xml" not in archive.namelist():
            raise LufeError(f"{source} is a zip archive", f"Unpack it. {_SAVE_AS}")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        rows: list[list[str]] = []
        for page in book.worksheets:
            if page.sheet_state == "visible" and any(rows := _cells_of(page, source)):
                if len(book.worksheets) > 1:
                    log.info(f"Reading the sheet {quoted(page.title)} of {source}")
                break
    width = max(map(len, rows), default=0)
    padded = (Row(line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1))
    return to_sheet(padded, source, known, at_most=len(rows))


def _cells_of(page: Any, source: str) -> list[list[str]]:
    page.reset_dimensions()  # some programs state them wrongly, which would lose rows
    rows: list[list[str]] = []
    width = size = 0
    for values in page.iter_rows(values_only=True):
        rows.append(["" if value is None else str(value) for value in values])
        width = max(width, len(values))
        size += sum(map(len, rows[-1]))  # a workbook stores a repeated text only once
        limits.check_shape(len(rows), width, source)
        limits.BYTES.check(size, source)
    return rows


def _read_parquet(data: bytes, source: str, known: Collection[str]) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with _parsing(source, "Parquet"):
        about = ParquetFile(io.BytesIO(data)).metadata
        limits.check_shape(about.num_rows, about.num_columns, source)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.BYTES.check(sum(group.total_byte_size for group in groups), source)
        # As dictionaries, a long text that every row repeats is held once.
        file = ParquetFile(io.BytesIO(data), read_dictionary=about.schema.names)
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    return frame_sheet(frame, source, known)


def _read_arff(text: Text) -> Sheet:
    import arff

    with _parsing(text.source, "ARFF"):
        lines = (line.strip().replace("\t", " ") for line in text.lines())
        lines = (_ARFF_TYPE.sub(r"\1string", line) for line in lines)
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        names = [name for name, _ in content["attributes"]]
        limits.check_shape(text.n_lines - len(names), len(names), text.source)
        rows = []
        try:
            for row in content["data"]:
                rows.append(np.array(["" if cell is None else cell for cell in row], dtype=TEXT))
        except arff.ArffException as error:
            error.line = len(rows) + 1
            raise ValueError(f"after @data, {error}") from error
    return typed_sheet(text.source, names, list(np.array(rows, dtype=TEXT).T))

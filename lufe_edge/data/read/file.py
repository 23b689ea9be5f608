"""One file's bytes, parsed by the library for its format. The content decides, not the name."""

import gzip
import io
import re
from collections.abc import Collection
from typing import BinaryIO

from lufe_edge.data.read import limits
from lufe_edge.data.read.formats.arff import is_arff, read_arff
from lufe_edge.data.read.formats.delimited import read_delimited
from lufe_edge.data.read.formats.parquet import read_parquet
from lufe_edge.data.read.formats.refusals import SAVE_AS, parsing
from lufe_edge.data.read.formats.svmlight import is_svmlight, read_svmlight
from lufe_edge.data.read.formats.workbook import read_workbook
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.read.text import Text
from lufe_edge.data.table import Table
from lufe_edge.errors import LufeError


def read_file(file: BinaryIO, source: str, known: Collection[str]) -> Sheet | Table:
    """A sheet, or a finished table for svmlight, whose columns have no names to interpret."""
    data = _read_all(file, source)
    if data.startswith(b"\x1f\x8b"):
        with parsing(source, "gzip"):
            data = _read_all(gzip.GzipFile(fileobj=io.BytesIO(data)), source)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, source, known)
    if data.startswith(b"PAR1") and b"\0" in data:
        return read_parquet(data, source, known)
    text = Text.decode(data, source)
    del data
    start = text.content[:4096]
    if 20 * start.count("\0") > len(start):
        raise LufeError(f"{source} is not text, or is UTF-16 with no byte-order mark", SAVE_AS)
    if re.match(r'\s*(\{\s*"|\[\s*[\[{]|<[?!a-zA-Z][^,;\t]*>\s*<)', start):
        raise LufeError(f"{source} holds JSON, XML or HTML, not a table", SAVE_AS)
    if is_arff(text):
        return read_arff(text)
    return read_svmlight(text) if is_svmlight(text) else read_delimited(text, known)


def _read_all(file: BinaryIO | gzip.GzipFile, source: str) -> bytes:
    content = io.BytesIO()
    while part := file.read(1 << 22):
        limits.BYTES.check(content.tell() + len(part), source)
        content.write(part)
    return content.getvalue()

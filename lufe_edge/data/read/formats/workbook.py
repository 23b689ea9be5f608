"""Excel's xlsx."""

import io
import logging
import warnings
import zipfile
from typing import Any

from lufe_edge.data.read import limits
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.header import Row
from lufe_edge.data.read.options import ReadOptions
from lufe_edge.data.read.rows import to_sheet
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import listed, quoted

log = logging.getLogger(__name__)


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "[Content_Types].xml" in archive.namelist()


def read_workbook(data: bytes, source: str, options: ReadOptions) -> Sheet:
    import openpyxl

    with parsing(source, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        rows: list[list[str]] = []
        for page in book.worksheets:
            if page.sheet_state == "visible" and any(rows := _cells_of(page, source)):
                if others := [other.title for other in book.worksheets if other is not page]:
                    log.info(
                        f"Reading the sheet {quoted(page.title)} of {source}, and not "
                        f"{listed(others)}"
                    )
                break
    width = max(map(len, rows), default=0)
    padded = (Row(line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1))
    return to_sheet(padded, source, options, at_most=len(rows))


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

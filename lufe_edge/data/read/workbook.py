"""Excel's xlsx."""

import io
import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from lufe_edge.data import units
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import decimal_mark
from lufe_edge.data.read.layout import Row
from lufe_edge.data.read.limits import NoReadings, no_rows, parsing
from lufe_edge.data.read.rows import SAMPLE_ROWS, to_sheet
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import fold, listed, quoted

log = logging.getLogger(__name__)


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "[Content_Types].xml" in archive.namelist()


def read_workbook(data: bytes, source: str, options: ReadOptions) -> Sheet:
    """The first visible sheet with numbers in it, and below it each that has the same header."""
    import openpyxl

    with parsing(source, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        pages = _Pages(source, options)
        visible = [page for page in book.worksheets if page.sheet_state == "visible"]
        first = next(filter(pages.has_numbers, visible), None) or next(iter(visible), None)
        if first is None:
            raise no_rows(source)
        sheets = {first.title: pages.read(first, source)}
        names = _names(sheets[first.title].header or ())
        for page in visible:
            if names and page is not first and names in (_names(r.cells) for r in pages.top(page)):
                with suppress(NoReadings):
                    sheets[page.title] = pages.read(page, _place(page.title, source))
    others = [page.title for page in book.worksheets if page.title not in sheets]
    if others or len(sheets) > 1:
        log.info(
            f"Reading the sheet{'s' * (len(sheets) > 1)} {listed(sheets)} of {source}"
            + (f", and not {listed(others)}" if others else "")
        )
    return _one_below_another(sheets, source) if len(sheets) > 1 else sheets[first.title]


class _Pages:
    """Reads a workbook's sheets, and holds them to the limits together."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._n_rows = self._size = 0

    def top(self, page: Any) -> Iterator[Row]:
        return islice((row for row in self._rows(page) if row.width), SAMPLE_ROWS)

    def has_numbers(self, page: Any) -> bool:
        return any(row.has_number for row in self.top(page))

    def read(self, page: Any, source: str) -> Sheet:
        rows = list(self._rows(page))
        self._n_rows += len(rows)
        width = max((len(row.cells) for row in rows), default=0)
        padded = (Row(line, cells + [""] * (width - len(cells))) for line, cells in rows)
        return to_sheet(padded, source, self._options, at_most=len(rows))

    def _rows(self, page: Any) -> Iterator[Row]:
        page.reset_dimensions()  # some programs state them wrongly, which would lose rows
        width = 0
        for line, values in enumerate(page.iter_rows(values_only=True), 1):
            cells = ["" if value is None else str(value) for value in values]
            width = max(width, len(cells))
            self._size += sum(map(len, cells))  # a workbook stores a repeated text only once
            limits.check_shape(self._n_rows + line, width, self._source)
            limits.BYTES.check(self._size, self._source)
            yield Row(line, cells)


def _names(header: list[str] | tuple[str, ...]) -> list[str]:
    return sorted(filter(None, map(fold, header)))


def _place(title: str, source: str) -> str:
    return f"the sheet {quoted(title)} of {source}"


def _one_below_another(by_title: dict[str, Sheet], source: str) -> Sheet:
    sheets = [replace(sheet, source=_place(title, source)) for title, sheet in by_title.items()]
    first, lengths = sheets[0], list(map(len, sheets))

    def in_order(sheet: Sheet) -> list[Any]:
        if sheet.names == first.names:
            return list(sheet.columns)
        places = map(sheet.find, first.names)  # only a column with no name can be absent
        empty = np.full_like(sheet.columns[0], "")
        return [empty if place is None else sheet.columns[place] for place in places]

    columns = [np.concatenate(parts) for parts in zip(*map(in_order, sheets), strict=True)]
    first_blocks = np.cumsum([0] + [sheet.blocks[-1] + 1 for sheet in sheets[:-1]])
    return replace(
        first,
        source=source,
        columns=columns,
        lines=np.concatenate([sheet.lines for sheet in sheets]),
        blocks=np.concatenate([sheet.blocks for sheet in sheets]) + first_blocks.repeat(lengths),
        mark=decimal_mark(columns, None) or ".",
        pages=np.array([sheet.source for sheet in sheets], dtype=object).repeat(lengths),
        units_of_parts=units.merged(sheet.stated_units for sheet in sheets),
    )

"""From rows of cells to a sheet, past titles, units, board resets and a cut-off end."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Column, Mark, decimal_mark, is_word
from lufe_edge.data.read.clean import CleanColumns
from lufe_edge.data.read.layout import Row, SheetLayout, find_layout
from lufe_edge.data.read.limits import no_rows
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import counted, fold, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


SAMPLE_ROWS = 200  # the header is looked for among these
_CELLS_AT_ONCE = 200_000  # bounds the memory that Python strings take
_MOST_SKIPPED = 100  # rows of boot text or of a footer, in one run
_TOO_MANY_CELLS = (
    ". Decimal commas need semicolons between the cells, and a cell that holds the separator "
    "needs quotes"
)


def to_sheet(
    rows: Iterator[Row],
    source: str,
    options: ReadOptions,
    *,
    at_most: int,
    separator: str | None = None,
    short_cut: Callable[[SheetLayout], tuple[Sequence[Column], Ints, Ints] | None] | None = None,
) -> Sheet:
    """`at_most` bounds the number of rows, so that too large a table is refused unread.

    `short_cut` may give the columns, with each row's line and block, once the layout is known.
    """
    rows = (Row(row.line, []) if _is_rule(row, options) else row for row in rows)
    sample = _sample(rows)
    filled = [_with_gaps_as_nan(row, options) for row in sample if row.width]
    layout = find_layout(filled, source, options.expected)
    limits.check_shape(at_most - len(layout.preamble), layout.width, source)
    if short_cut and (found := short_cut(layout)):
        _report_titles(layout, source)
        limits.check_shape(len(found[1]), layout.width, source)
        return _sheet(source, layout, *found, ".")
    return laid_out(chain(sample, rows), layout, source, options, separator)


def laid_out(
    rows: Iterator[Row],
    layout: SheetLayout,
    source: str,
    options: ReadOptions,
    separator: str | None = None,
) -> Sheet:
    row_filter = RowFilter(layout, source, options.skip_bad_rows)
    data = ((row, row_filter.block) for row in map(row_filter.data_in, rows) if row)
    parts, places, n_rows = [], [], 0
    while batch := list(islice(data, _CELLS_AT_ONCE // layout.width + 1)):
        n_rows += len(batch)
        limits.check_shape(n_rows, layout.width, source)
        parts.append(np.array([row.cells for row, _ in batch], dtype=TEXT))
        places.append(np.array([(row.line, block) for row, block in batch]))
    row_filter.finish()
    if not parts:
        raise no_rows(source)
    columns = [np.concatenate([part[:, place] for part in parts]) for place in range(layout.width)]
    lines, blocks = np.concatenate(places).T
    return _sheet(source, layout, columns, lines, blocks, decimal_mark(columns, separator) or ".")


def _sheet(
    source: str,
    layout: SheetLayout,
    columns: Sequence[Column],
    lines: Ints,
    blocks: Ints,
    mark: Mark,
) -> Sheet:
    if len(blocks) > 10 and np.diff(blocks).all():  # a double-spaced file
        blocks = blocks - np.arange(len(blocks))
    header = None if layout.header is None else tuple(layout.header.cells[: layout.width])
    return _without_total(Sheet(source, header, columns, lines, blocks, mark, units=layout.units))


def _is_rule(row: Row, options: ReadOptions) -> bool:
    """Dashes between recordings or below a header, as in -,-,- or =====, count as a blank line."""
    first = row.cell(0).strip()
    if not first.startswith(("-", "=")) or first.strip("-=") or first in options.missing:
        return False
    marks = "".join(row.cells).replace(" ", "")
    return len(marks) > 2 and not marks.strip("-=")


def _with_gaps_as_nan(row: Row, options: ReadOptions) -> Row:
    """So that a column that is mostly - does not pass for text, nor its first row for names."""
    markers = set(filter(is_word, map(fold, options.missing)))
    if not markers:
        return row
    return Row(row.line, ["nan" if fold(cell) in markers else cell for cell in row.cells])


def _sample(rows: Iterator[Row]) -> list[Row]:
    """The first rows, and fewer of them where they are wide."""
    sample = []
    n_filled = n_cells = 0
    for row in rows:
        sample.append(row)
        n_filled += row.width > 0
        n_cells += row.width
        if n_filled == SAMPLE_ROWS or (n_cells > 10 * _CELLS_AT_ONCE and n_filled > 3):
            break
    return sample


class RowFilter:
    """Lets the rows of data through, cut to the table's width.

    Rows that do not fit are forgiven only where their cause is plain: just before the header
    comes again, and at the very end. With `skip_bad_rows` they are all skipped, and counted.
    """

    def __init__(self, layout: SheetLayout, source: str, skip_bad_rows: bool) -> None:
        self.block = 0  # rises at each blank line and repeated header
        self._source = source
        self._width = layout.width
        self._top = layout.preamble[-1].line if layout.preamble else 0
        header = layout.header
        self._names = [fold(cell) for cell in header.cells[: header.width]] if header else []
        self._titles = {tuple(row.cells) for row in layout.preamble if row != header}
        self._misfits: list[Row] = []
        self._skips = skip_bad_rows
        self._n_bad, self._first_bad = 0, Row(0, [])
        _report_titles(layout, source)

    def data_in(self, row: Row) -> Row | None:
        width, filled = self._width, row.width
        if row.line <= self._top or (self._titles and tuple(row.cells) in self._titles):
            return None
        if not filled:
            self.block += 1
        elif self._names and _ends_in_header(row.cells[:filled], self._names):
            _report_skipped(self._misfits, self._source, "before a repeated header")
            self._misfits.clear()
            self.block += 1
        elif self._skips and not filled <= width <= len(row.cells):
            self._first_bad = self._first_bad if self._n_bad else row
            self._n_bad += 1
        elif not filled <= width <= len(row.cells) or (self._misfits and not row.has_number):
            self._misfits.append(row)
            if len(self._misfits) > _MOST_SKIPPED:
                raise self._ragged()
        elif self._misfits:
            raise self._ragged()
        else:
            return row if len(row.cells) == width else Row(row.line, row.cells[:width])
        return None

    def finish(self) -> None:
        if self._n_bad:
            line, text = self._first_bad.line, " ".join(self._first_bad.cells)
            report_bad_rows(self._n_bad, f"row {line} of {self._source}", text)
        readings = [row for row in self._misfits if row.has_number]
        if len(readings) > 1 or any(row.width > self._width for row in readings):
            raise self._ragged()
        _report_skipped(self._misfits, self._source, "cut off, or below the data", logging.WARNING)

    def _ragged(self) -> LufeError:
        row = self._misfits[0]
        count = row.width if row.width > self._width else len(row.cells)
        return LufeError(
            f"Row {row.line} of {self._source} has {counted(count, 'cell')} where the table has "
            f"{self._width}, and starts with {quoted(row.cells[0])}",
            "Correct that row, or skip such rows with --skip-bad-rows"
            + (_TOO_MANY_CELLS if count > self._width else ""),
        )


def _report_titles(layout: SheetLayout, source: str) -> None:
    titles = [row for row in layout.preamble if row != layout.header]
    _report_skipped(titles, source, "above the data")


def _report_skipped(rows: list[Row], source: str, why: str, level: int = logging.INFO) -> None:
    if rows:
        line, text = rows[0].line, " ".join(rows[0].cells).strip()
        span = f"row {line}" if len(rows) == 1 else f"{len(rows)} rows from row {line}"
        log.log(level, f"Skipped {span} of {source} ({why}): {quoted(text)}")


def report_bad_rows(count: int, first: str, text: str) -> None:
    log.warning(
        f"Skipped {counted(count, 'row')} with no whole reading, the first being {first}: "
        f"{quoted(text.strip())}"
    )


def _ends_in_header(cells: list[str], names: list[str]) -> bool:
    """A board that resets in mid-line prints its header straight after half a row."""
    if not fold(cells[-1]).endswith(names[-1]) or len(cells) < len(names):
        return False
    first, *rest = map(fold, cells[-len(names) :])
    return rest == names[1:] and (first.endswith(names[0]) if rest else first == names[0])


def _without_total(sheet: Sheet) -> Sheet:
    if isinstance(sheet.columns, CleanColumns) and 0 in sheet.columns.numbers:
        return sheet
    first = sheet.columns[0]
    if fold(first[-1]) not in ("total", "totals", "grand total", "sum") or first[-1] in first[:-1]:
        return sheet
    log.warning(f"Skipped {sheet.where(-1)}, which holds totals")
    return sheet.take(np.arange(len(sheet)) < len(sheet) - 1)

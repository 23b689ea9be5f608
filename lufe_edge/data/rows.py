"""From rows of cells to a sheet, past blank lines, board resets and a cut-off end."""

import logging
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import numpy as np

from lufe_edge.data import limits
from lufe_edge.data.cells import TEXT, decimal_mark
from lufe_edge.data.header import Layout, Row, find_layout
from lufe_edge.data.sheet import Sheet, no_rows
from lufe_edge.data.words import counted, fold, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

SAMPLE_ROWS = 200  # the header is looked for among these
_CELLS_AT_ONCE = 200_000  # bounds the memory that Python strings take
_MOST_SKIPPED = 100  # rows of boot text or of a footer, in one run


def to_sheet(
    rows: Iterator[Row],
    source: str,
    known: Collection[str],
    *,
    at_most: int,
    separator: str | None = None,
) -> Sheet:
    """`at_most` bounds the number of rows, so that too large a table is refused unread."""
    sample = list(islice((row for row in rows if row.width), 1))
    room = _CELLS_AT_ONCE // len(sample[0].cells) if sample else 0
    sample += islice(rows, min(SAMPLE_ROWS, max(room, 8)))
    layout = find_layout([row for row in sample if row.width], source, known)
    limits.check_shape(at_most - len(layout.preamble), layout.width, source)

    data = data_rows(chain(sample, rows), layout, source)
    parts, places = [], []
    while batch := list(islice(data, _CELLS_AT_ONCE // layout.width + 1)):
        parts.append(np.array([row.cells for row, _ in batch], dtype=TEXT))
        places.append(np.array([(row.line, block) for row, block in batch]))
    if not parts:
        raise no_rows(source)
    columns = [np.concatenate([part[:, place] for part in parts]) for place in range(layout.width)]
    lines, blocks = np.concatenate(places).T
    if len(blocks) > 1 and np.diff(blocks).all():  # a double-spaced file
        blocks = np.zeros_like(blocks)
    header = None if layout.header is None else tuple(layout.header.cells[: layout.width])
    sheet = Sheet(source, header, columns, lines, blocks, decimal_mark(columns, separator) or ".")
    return _without_total(sheet)


def data_rows(rows: Iterable[Row], layout: Layout, source: str) -> Iterator[tuple[Row, int]]:
    """Each row of data, cut to the table's width, with the number of its block.

    Rows that do not fit are forgiven only where their cause is plain: just before the header
    comes again, and at the very end.
    """
    width, header = layout.width, layout.header
    top = layout.preamble[-1].line if layout.preamble else 0
    others = [row for row in layout.preamble if row is not header]
    _report_skipped(others, "above the data", source)
    repeats = {tuple(row.cells) for row in others}
    names = [fold(cell) for cell in header.cells[: header.width]] if header else []
    block = 0
    misfits: list[Row] = []
    for row in rows:
        filled = row.width
        if row.line <= top or (repeats and tuple(row.cells) in repeats):
            continue
        if not filled:
            block += 1
        elif names and _ends_in_header(row.cells[:filled], names):
            _report_skipped(misfits, "before a repeated header", source)
            misfits.clear()
            block += 1
        elif not filled <= width <= len(row.cells) or (misfits and not row.has_number):
            misfits.append(row)
            if len(misfits) > _MOST_SKIPPED:
                raise _ragged(misfits[0], width, source)
        elif misfits:
            raise _ragged(misfits[0], width, source)
        else:
            yield (row if len(row.cells) == width else Row(row.line, row.cells[:width])), block
    readings = [row for row in misfits if row.has_number]
    if len(readings) > 1 or any(row.width > width for row in readings):
        raise _ragged(misfits[0], width, source)
    _report_skipped(misfits, "cut off, or below the data", source, logging.WARNING)


def _ends_in_header(cells: list[str], names: list[str]) -> bool:
    """A board that resets in mid-line prints its header straight after half a row."""
    if not fold(cells[-1]).endswith(names[-1]) or len(cells) < len(names):
        return False
    first, *rest = map(fold, cells[-len(names) :])
    return rest == names[1:] and (first.endswith(names[0]) if rest else first == names[0])


def _ragged(row: Row, width: int, source: str) -> LufeError:
    count = row.width if row.width > width else len(row.cells)
    return LufeError(
        f"Row {row.line} of {source} has {counted(count, 'cell')} where the table has {width}, "
        f"and starts with {quoted(row.cells[0])}",
        "Correct or delete that row; a cell that holds the separator needs quotes round it",
    )


def _report_skipped(rows: list[Row], why: str, source: str, level: int = logging.INFO) -> None:
    if rows:
        first, last = rows[0].line, rows[-1].line
        span = f"row {first}" if first == last else f"{len(rows)} rows from row {first}"
        log.log(level, f"Skipped {span} of {source} ({why}): {quoted(' '.join(rows[0].cells))}")


def _without_total(sheet: Sheet) -> Sheet:
    first = sheet.columns[0]
    if fold(first[-1]) not in ("total", "totals", "grand total", "sum") or first[-1] in first[:-1]:
        return sheet
    log.warning(f"Skipped {sheet.where(-1)}, which holds totals")
    return sheet.take(np.arange(len(sheet)) < len(sheet) - 1)

"""The svmlight format, and sparse matrices in general."""

import io
import logging
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.text import Text
from lufe_edge.data.table import Table
from lufe_edge.data.words import quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_ROW = re.compile(r"\s*([^\s,;:]+|[-+.\d]+([,;][-+.\d]+)+)(\s+qid:\d+)?\s+\d+:[-+.\w]+(\s|$)")


def is_svmlight(text: Text) -> bool:
    """A row of zeros is a bare label, so the first row with a space in it decides."""
    rows = (line.partition("#")[0].strip() for line in islice(text.lines(), 200))
    first = next((row for row in rows if len(row.split(maxsplit=1)) > 1), "")
    return bool(_ROW.match(first)) and all(":" in pair for pair in first.split()[1:])


def read_svmlight(text: Text) -> Table:
    """Index 7 becomes the column x7, whether the file counts from 0 or from 1."""
    limits.CELLS.check(text.content.count(":"), text.source)
    lines, labels, rows = [], [], []
    for line, content in enumerate(text.lines(), 1):
        if parts := content.partition("#")[0].split(maxsplit=1):
            lines.append(line)
            labels.append(parts[0])
            rows.append(f"0 {''.join(parts[1:]).strip()}\n".encode())  # labels may be words
    labels = _classes(labels, lines, text.source)
    try:
        values = _parse(rows)
    except (ValueError, OverflowError) as error:
        raise LufeError(
            f"Cannot read row {lines[_first_bad(rows)]} of {text.source}: {quoted(str(error))}",
            f"Write it as a label, then index:value pairs with indices that rise and stay below "
            f"{limits.COLUMNS.most:,}",
        ) from error
    first = 0 if (values.indices == 0).any() else 1
    limits.COLUMNS.check(values.shape[1] - first, text.source)
    names = tuple(f"x{index}" for index in range(first, values.shape[1]))
    return Table(
        text.source, names, values[:, first:], np.array(labels), row_numbers=np.array(lines)
    )


def _classes(labels: list[str], lines: list[int], source: str) -> list[str]:
    """In 1;50.0 an amount follows the class. In 1,2 a row has two classes."""
    for label, line in zip(labels, lines, strict=True):
        if "," in label:
            raise LufeError(
                f"Row {line} of {source} has several labels, {quoted(label)}", "Give each row one"
            )
    if example := next((label for label in labels if ";" in label), None):
        log.info(f"In labels such as {quoted(example)}, only the part before the ; is read")
    return [label.partition(";")[0] for label in labels]


def compact(table: Table) -> Table:
    """Sparse only where that saves memory: a stored value takes 12 bytes, against 8."""
    rows, columns = table.values.shape
    if 12 * table.values.nnz < 8 * rows * columns:
        return table
    return replace(table, values=table.dense())


def _parse(rows: list[bytes]) -> Any:
    from scipy.sparse import csr_array
    from sklearn.datasets import load_svmlight_file

    return csr_array(load_svmlight_file(io.BytesIO(b"".join(rows)), zero_based=True)[0])


def _first_bad(rows: list[bytes]) -> int:
    """The parser does not say where it stopped, so bisect."""
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse(rows[low:middle])
            low = middle
        except (ValueError, OverflowError):
            high = middle
    return low

"""The formats of public data sets: the UEA archive's .ts, Weka's ARFF and svmlight."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Column
from lufe_edge.data.read.content import Text
from lufe_edge.data.read.limits import parsing
from lufe_edge.data.read.sheet import Sheet, recordings_sheet, typed_sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_TS_START = re.compile(
    r"\s*([#%].*\s+)*+@(problemname|timestamps|univariate|classlabel|targetlabel)\b", re.I
)


def is_ts(text: Text) -> bool:
    return bool(_TS_START.match(text.content))


def read_ts(text: Text) -> Sheet:
    stated: set[str] = set()  # the settings that are true
    recordings, labels, numbers = [], [], []
    for number, line in enumerate(map(str.strip, text.lines()), 1):
        if setting := re.match(r"@(\w+)\s+true", line, re.I):
            stated.add(setting[1].lower())
        if not line or line.startswith(("#", "%", "@")):
            continue
        if "timestamps" in stated:
            raise LufeError(
                f"{text.source} gives each value a time of its own (@timeStamps true)",
                "Save it at a steady rate, with no times",
            )
        channels = line.split(":")
        if stated & {"classlabel", "targetlabel"}:
            labels.append(channels.pop())
        recordings.append(samples_of(channels, f"Row {number} of {text.source}"))
        numbers.append(number)
    return recordings_sheet(text.source, recordings, numbers, labels or None)


def samples_of(channels: list[str], where: str) -> Column:
    """Samples x channels, from each channel's values with commas between them."""
    if len({channel.count(",") for channel in channels}) != 1:
        raise LufeError(
            f"{where} is cut off, or its channels differ in length",
            "Correct or delete that row, or fill the shorter channels with ?",
        )
    return np.array([channel.split(",") for channel in channels], dtype=TEXT).T


# Weka's ARFF.

_ARFF = re.compile(r"\s*(%.*\s+)*+@relation\b", re.IGNORECASE)
# Read as strings, cells keep their spelling. The parser has no dates, and cuts 1.5 to an integer.
_ARFF_TYPE = re.compile(
    r"""^(@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(?:date|integer|numeric|real|relational)\b.*""",
    re.I,
)
_RELATIONAL = re.compile(
    r"""^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|\S+)\s+relational\b""", re.I | re.M
)


def is_arff(text: Text) -> bool:
    return bool(_ARFF.match(text.content))


def read_arff(text: Text) -> Sheet:
    import arff

    with parsing(text.source, "ARFF"):
        content = arff.load(_simplified(text), return_type=arff.DENSE_GEN)
        names = [name for name, _ in content["attributes"]]
        limits.check_shape(text.n_lines - len(names), len(names), text.source)
        rows = []
        try:
            for row in content["data"]:
                rows.append(np.array(["" if cell is None else cell for cell in row], dtype=TEXT))
        except arff.ArffException as error:
            error.line = len(rows) + 1
            raise ValueError(f"after @data, {error}") from error
        if relational := _RELATIONAL.search(text.content):
            return _recordings(text.source, rows, names.index(relational[1].strip("'\"")))
    return typed_sheet(text.source, names, list(np.array(rows, dtype=TEXT).T))


def _simplified(text: Text) -> Iterator[str]:
    """The lines, with every value a string. A relational attribute loses those within it."""
    within = False
    for line in text.lines():
        line = line.strip().replace("\t", " ")
        yield "" if within else _ARFF_TYPE.sub(r"\1string", line)
        within = bool(_RELATIONAL.match(line)) or (within and not line.lower().startswith("@end"))


def _recordings(source: str, rows: list[Column], place: int) -> Sheet:
    """The UEA archive's form: the relational value has a line for each channel."""
    recordings = [
        samples_of(row[place].split("\n"), f"Row {number} of {source}")
        for number, row in enumerate(rows, 1)
    ]
    labelled = bool(rows) and place < len(rows[0]) - 1
    labels = [row[-1] for row in rows] if labelled else None
    return recordings_sheet(source, recordings, range(1, len(rows) + 1), labels)


# The svmlight format, and sparse matrices in general.

_ROW = re.compile(r"\s*([^\s,;:]+|[-+.\d]+([,;][-+.\d]+)+)(\s+qid:\d+)?\s+\d+:[-+.\w]+(\s|$)")


def is_svmlight(text: Text) -> bool:
    """A row of zeros is a bare label, so the first row with a space in it decides."""
    rows = (line.partition("#")[0].strip() for line in text.first_lines)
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

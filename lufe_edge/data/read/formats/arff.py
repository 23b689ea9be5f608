"""Weka's ARFF."""

import re
from collections.abc import Iterator

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, Column
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.formats.uea import samples_of
from lufe_edge.data.read.sheet import Sheet, recordings_sheet, typed_sheet
from lufe_edge.data.read.text import Text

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
